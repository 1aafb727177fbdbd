package loss

import (
	"os"
	"path"

	"assent/gate/shell"
)

// A writing is how much of a file a write takes.
type writing int

const (
	addition   writing = iota // none of it
	toolWrite                 // some or all, through an agent's own editing tool
	edit                      // some or all of a file that is expected to exist
	overwrite                 // all
	truncation                // all of a file that is expected to exist
	sweep                     // all, of a file that is not named by itself
)

func (l *look) write(t shell.Target, how writing) {
	switch {
	case isStream(t.Path):
		return
	case t.Host != "":
		l.writeElsewhere(t, how)
		return
	case t.Computed:
		l.writeComputed(t, how)
		return
	}
	t.Needs = "" // a file that is named by itself is judged much the same in the folder before
	paths, ok := l.expand(t)
	if !ok && (how >= overwrite || l.leavesProject(t)) {
		l.doubt(unknownReach, describe(t))
	}
	if t.Pattern && len(paths) == 0 {
		paths = []string{t.Path}
	}
	if (t.Pattern || t.Listing != nil) && how >= overwrite {
		how = sweep
	}
	for _, p := range paths {
		l.writeThrough(p, true, how)
	}
}

func (l *look) leavesProject(t shell.Target) bool {
	if t.Listing == nil || len(t.Listing.Roots) == 0 {
		return false
	}
	root := t.Listing.Roots[0]
	dir, _ := l.resolve(root.Path, true)
	z, _ := l.zoneOf(dir)
	return z == outside && !root.Computed
}

// writeThrough judges a write to a path whose links have not been followed yet.
func (l *look) writeThrough(p string, follow bool, how writing) {
	resolved, sure := l.resolve(p, follow)
	switch written := path.Clean(p); {
	case !sure && how != addition:
		l.doubt(changedEarlier, l.show(resolved))
	case written != resolved && isStartup(written) && !within(l.project, written): // a link into a folder of dotfiles
		l.lose(startupFile, l.show(written))
	default:
		l.writePath(resolved, how)
	}
}

func (l *look) writePath(p string, how writing) {
	if how != addition {
		for _, o := range l.origins(p) {
			if !o.inside {
				l.deleteOrigin(o.path, removal{swept: how == sweep}, p)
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
		if os.IsPermission(err) || z == outside && (how == edit || how == truncation) && !l.isOwn(p) {
			l.doubt(replaceOutside, l.show(p))
		}
	case !info.Mode().IsRegular() || info.Size() == 0:
	case z == outside:
		l.lose(replaceOutside, l.show(p))
	case isGitData(relative(root, p)):
		if !among(path.Base(path.Dir(p)), "hooks info") && (how != toolWrite || !among(path.Base(p), "config *MSG git-rebase-todo")) {
			l.lose(wholeRepository, l.show(p))
		}
	case how >= overwrite || isPrecious(p):
		l.loseFile(root, p, how == sweep)
	}
	l.written[p] = true
	l.make(p)
}

func (l *look) writeElsewhere(t shell.Target, how writing) {
	p := path.Clean(t.Path)
	if isStartup(p) || isSystem(p) || how != addition && !isRemoteTemp(p) && (how == truncation || !among(path.Base(p), scratchFiles)) {
		l.report(otherMachine, !l.scripted || isStartup(p), t.Host+": "+t.Text, nil)
	}
}

// writeComputed judges a write to a path with unknown parts, by all the files that it could be.
func (l *look) writeComputed(t shell.Target, how writing) {
	if startsUnknown(t) {
		if isStartup(t.Path) {
			l.lose(startupFile, t.Text)
		} else if how >= overwrite && !among(path.Base(t.Path), scratchFiles) {
			l.doubt(unknownReach, t.Text)
		}
		return
	}
	paths, ok := l.glob(t.Path)
	if !ok {
		l.doubt(unknownReach, t.Text)
	}
	for _, p := range append(paths, t.Path) {
		l.writeThrough(p, true, min(how, toolWrite))
	}
}
