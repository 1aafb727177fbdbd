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
func (l *look) transfer(e shell.Effect) {
	switch t := e.Target; {
	case t.Host != "":
		l.writeElsewhere(t, addition)
		return
	case t.Path == "/dev/null" && e.Action == shell.Move:
		for _, source := range e.Sources {
			l.delete(source, removal{tree: true, swept: true})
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
func (l *look) transferOne(e shell.Effect, source string, swept bool) {
	to, from := e.Target.Path, ""
	dir, _ := l.resolve(to, true)
	if source != "" {
		from, _ = l.resolve(source, false)
	}
	name := path.Base(source)
	places := []string{to}
	switch changing := l.made[dir] || l.deleted[dir]; {
	case e.Into, strings.HasSuffix(to, "/") && !isFolder(from), !e.Onto && (isFolder(to) && !changing || l.made[dir] && swept):
		places = []string{to + "/" + name}
	case changing && !e.Onto: // by then it may be a folder, or not
		places = append(places, to+"/"+name)
	}
	if e.Action == shell.Move && from != "" {
		l.moveAway(from, dir)
	}
	for _, place := range places {
		if !e.Keeps {
			l.replace(e, place, source, swept)
		} else if !exists(place) {
			l.writeThrough(place, false, addition)
		}
		if place, _ = l.resolve(place, false); e.Action == shell.Link {
			l.linked[place] = true
		} else if place != from {
			l.arrive(place, from, e.Action == shell.Move)
		}
	}
}

// replace judges putting a source at a place.
func (l *look) replace(e shell.Effect, place, source string, swept bool) {
	how := overwrite
	if swept {
		how = sweep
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
				l.writeThrough(there, true, sweep)
			}
			return false
		})
		if !complete {
			l.doubt(unknownReach, e.Target.Text)
		}
	}
}

// isDisposable is true of a folder in which nothing can be lost.
func (l *look) isDisposable(dir string) bool {
	dir, sure := l.resolve(dir, true)
	z, root := l.zoneOf(dir)
	return sure && !l.movedInto(dir) && (z == inTemp || z == inProject && l.isIgnoredOutput(root, dir))
}

// fillFolder judges writing files with unknown names into a folder. In the project that is everyday work.
func (l *look) fillFolder(dir string) {
	dir, _ = l.resolve(dir, true)
	entries, _ := os.ReadDir(dir)
	switch z, _ := l.zoneOf(dir); {
	case z != outside:
	case isStartup(dir) || isSystem(dir):
		l.writePath(dir, addition)
	case len(entries) > 0 && !l.isHomeCache(dir):
		l.doubt(replaceOutside, l.show(dir))
	}
}

// moveAway judges the place that a move leaves empty. A move as such loses nothing, unless it is to the temporary folder.
func (l *look) moveAway(from, to string) {
	z, root := l.zoneOf(from)
	destination, _ := l.zoneOf(to)
	switch {
	case z == inProject && isGitData(relative(root, from)) && path.Base(path.Dir(from)) != "hooks":
		l.lose(wholeRepository, l.show(from))
	case z == inProject && destination >= inTemp && exists(from):
		l.deletePath(from, removal{tree: true, parked: true})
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
