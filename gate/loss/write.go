package loss

import (
	"os"
	"path"

	"assent/gate/shell"
)

// A writeKind says how much of a file's contents a write replaces.
type writeKind int

const (
	addition      writeKind = iota // none of it
	toolWrite                      // some or all, through an agent's own editing tool
	edit                           // some or all of a file that is expected to exist
	overwrite                      // all
	truncation                     // all of a file that is expected to exist
	bulkOverwrite                  // all, of a file that is not named by itself
)

func (l *inspector) write(t shell.Target, how writeKind) {
	switch {
	case isStream(t.Path):
		return
	case t.Host != "":
		l.writeRemote(t, how)
		return
	case t.Computed:
		l.writeComputed(t, how)
		return
	}
	t.Needs = "" // a directly named file is judged alike if the cd fails
	paths, ok := l.expand(t)
	if !ok && (how >= overwrite || l.leavesProject(t)) {
		l.mayLose(unknownReach, describe(t))
	}
	if t.Pattern && len(paths) == 0 {
		paths = []string{t.Path}
	}
	if (t.Pattern || t.Listing != nil) && how >= overwrite {
		how = bulkOverwrite
	}
	for _, p := range paths {
		l.writeThrough(p, true, how)
	}
}

func (l *inspector) leavesProject(t shell.Target) bool {
	if t.Listing == nil || len(t.Listing.Roots) == 0 {
		return false
	}
	root := t.Listing.Roots[0]
	dir, _ := l.resolve(root.Path, true)
	z, _ := l.zoneOf(dir)
	return z == outside && !root.Computed
}

// writeThrough judges a write to a path whose links have not been followed yet.
func (l *inspector) writeThrough(p string, follow bool, how writeKind) {
	resolved, sure := l.resolve(p, follow)
	switch written := path.Clean(p); {
	case !sure && how != addition:
		l.mayLose(changedEarlier, l.show(resolved))
	case written != resolved && isStartup(written) && !within(l.project, written): // a link into a folder of dotfiles
		l.lose(startupFile, l.show(written))
	default:
		l.writePath(resolved, how)
	}
}

func (l *inspector) writePath(p string, how writeKind) {
	if how != addition {
		for _, o := range l.origins(p) {
			if !o.inside {
				l.deleteOrigin(o.path, removal{bulk: how == bulkOverwrite}, p)
			}
		}
	}
	info, err := os.Lstat(p)
	z, root := l.zoneOf(p)
	switch {
	case z == inTemp || z == tempItself || isStream(p):
	case z == outside && isStartup(p):
		l.lose(startupFile, l.show(p))
	case z == outside && isSystem(p):
		l.lose(systemFile, l.show(p))
	case how == addition, z == outside && (l.isAgentNote(p) || l.isHomeCache(p)):
	case err != nil:
		if os.IsPermission(err) || z == outside && (how == edit || how == truncation) && !l.isCreated(p) {
			l.mayLose(replaceOutside, l.show(p))
		}
	case !info.Mode().IsRegular() || info.Size() == 0:
	case z == outside:
		l.lose(replaceOutside, l.show(p))
	case isGitData(relative(root, p)):
		if !matchesAny(path.Base(path.Dir(p)), "hooks info") && (how != toolWrite || !matchesAny(path.Base(p), "config *MSG git-rebase-todo")) {
			l.lose(wholeRepository, l.show(p))
		}
	case how >= overwrite || isPrecious(p):
		l.loseFile(root, p, how == bulkOverwrite)
	}
	l.written[p] = true
	l.make(p)
}

func (l *inspector) writeRemote(t shell.Target, how writeKind) {
	p := path.Clean(t.Path)
	if isStartup(p) || isSystem(p) || how != addition && !isRemoteTemp(p) && (how == truncation || !matchesAny(path.Base(p), scratchFiles)) {
		l.report(otherMachine, !l.inScript || isStartup(p), t.Host+": "+t.Text, nil)
	}
}

// writeComputed judges a write to a path with unknown parts, by all the files that it could be.
func (l *inspector) writeComputed(t shell.Target, how writeKind) {
	if startsUnknown(t) {
		if isStartup(t.Path) {
			l.lose(startupFile, t.Text)
		} else if how >= overwrite && !matchesAny(path.Base(t.Path), scratchFiles) {
			l.mayLose(unknownReach, t.Text)
		}
		return
	}
	paths, ok := l.glob(t.Path)
	if !ok {
		l.mayLose(unknownReach, t.Text)
	}
	for _, p := range append(paths, t.Path) {
		l.writeThrough(p, true, min(how, toolWrite))
	}
}
