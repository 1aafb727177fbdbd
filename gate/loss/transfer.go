package loss

import (
	"io/fs"
	"os"
	"path"
	"strings"

	"assent/gate/shell"
	"assent/internal/smallfile"
)

// transfer judges a copy, a move or a link by what it replaces, and remembers where things end up.
func (l *inspector) transfer(e shell.FileChange) {
	switch t := e.Target; {
	case t.Host != "":
		l.writeRemote(t, addition)
		return
	case t.Path == "/dev/null" && e.Action == shell.Move:
		for _, source := range e.Sources {
			l.delete(source, removal{tree: true, bulk: true})
		}
		return
	case isStream(t.Path):
		return
	case t.Listing != nil || startsUnknown(t):
		if !e.Keeps {
			l.write(t, overwrite)
		}
		return
	}
	for _, source := range e.Sources {
		from, ok := l.expand(source)
		if !ok {
			from = []string{""}
		}
		for _, p := range from {
			l.transferOne(e, p, source.Pattern || source.Listing != nil)
		}
	}
}

// transferOne takes one source, which is "" if it is unknown.
func (l *inspector) transferOne(e shell.FileChange, source string, bulk bool) {
	to, from := e.Target.Path, ""
	dir, _ := l.resolve(to, true)
	if source != "" {
		from, _ = l.resolve(source, false)
	}
	name := path.Base(source)
	places := []string{to}
	switch changing := l.made[dir] || l.deleted[dir]; {
	case e.Into, strings.HasSuffix(to, "/") && !isFolder(from), !e.Onto && (isFolder(to) && !changing || l.made[dir] && bulk):
		places = []string{to + "/" + name}
	case changing && !e.Onto: // an earlier command may have made or removed a folder here
		places = append(places, to+"/"+name)
	}
	if e.Action == shell.Move && from != "" {
		l.moveAway(from, dir)
	}
	for _, place := range places {
		if !e.Keeps {
			l.replace(e, place, source, bulk)
		} else if !exists(place) {
			l.writeThrough(place, false, addition)
		}
		if place, _ = l.resolve(place, false); e.Action == shell.Link {
			l.linked[place] = true
		} else if place != from {
			l.recordIncoming(place, from, e.Action == shell.Move)
		}
	}
}

// replace judges putting a source at a place.
func (l *inspector) replace(e shell.FileChange, place, source string, bulk bool) {
	how := overwrite
	if bulk {
		how = bulkOverwrite
	}
	switch {
	case e.Target.Pattern && (e.Target.Computed || !isFolder(place)):
		e.Target.Path = place
		l.write(e.Target, overwrite)
	case !isFolder(place) || e.Action == shell.Link:
		l.writeThrough(place, e.Action == shell.Copy, how)
	case !isFolder(source):
		l.fillFolder(place)
	case l.isDisposable(place):
	default:
		source = strings.TrimSuffix(source, "/")
		complete := l.walk(source, func(p string, entry fs.DirEntry) bool {
			there := place + p[len(source):]
			if entry.IsDir() {
				return exists(there) && !l.isDisposable(there) || isStartup(there)
			}
			if !sameFile(p, there) {
				l.writeThrough(there, true, bulkOverwrite)
			}
			return false
		})
		if !complete {
			l.mayLose(unknownReach, e.Target.Text)
		}
	}
}

// isDisposable is true of a folder in which nothing can be lost.
func (l *inspector) isDisposable(dir string) bool {
	dir, sure := l.resolve(dir, true)
	z, root := l.zoneOf(dir)
	return sure && !l.movedInto(dir) && (z == inTemp || z == inProject && l.isIgnoredOutput(root, dir))
}

// fillFolder judges writing files with unknown names into a folder. In the project that is everyday work.
func (l *inspector) fillFolder(dir string) {
	dir, _ = l.resolve(dir, true)
	entries, _ := os.ReadDir(dir)
	switch z, _ := l.zoneOf(dir); {
	case z != outside:
	case isStartup(dir) || isSystem(dir):
		l.writePath(dir, addition)
	case len(entries) > 0 && !l.isHomeCache(dir):
		l.mayLose(replaceOutside, l.show(dir))
	}
}

// moveAway judges the source of a move. A move loses nothing by itself, unless its destination is the temporary
// folder.
func (l *inspector) moveAway(from, to string) {
	z, root := l.zoneOf(from)
	destination, _ := l.zoneOf(to)
	switch {
	case z == inProject && isGitData(relative(root, from)) && path.Base(path.Dir(from)) != "hooks":
		l.lose(wholeRepository, l.show(from))
	case z == inProject && destination >= inTemp && exists(from):
		l.deletePath(from, removal{tree: true, movedToTemp: true})
	case z != outside:
	case isStartup(from) || isSystem(from):
		l.writePath(from, addition)
	case within(from, l.home) || path.Dir(from) == "/" || destination >= inTemp:
		l.deletePath(from, removal{tree: true})
	}
	l.deleted[from] = true
}

// sameFile reports whether two small files have the same contents, so that copying one over the other loses nothing.
func sameFile(a, b string) bool {
	const limit = 1 << 20
	second, err := smallfile.ReadRegular(b, limit)
	if err != nil {
		return false
	}
	first, err := smallfile.ReadRegular(a, limit)
	return err == nil && string(first) == string(second)
}
