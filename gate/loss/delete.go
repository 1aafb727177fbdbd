package loss

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"assent/gate/shell"
)

func (l *inspector) effect(e shell.FileChange) {
	switch e.Action {
	case shell.Delete:
		l.delete(e.Target, removal{})
	case shell.DeleteTree:
		l.delete(e.Target, removal{tree: true})
	case shell.Shred:
		l.delete(e.Target, removal{shreds: true})
	case shell.Overwrite:
		l.write(e.Target, overwrite)
	case shell.Truncate:
		l.write(e.Target, truncation)
	case shell.Edit:
		l.write(e.Target, edit)
	case shell.Append:
		l.write(e.Target, addition)
	case shell.Make:
		if p, sure := l.resolve(e.Target.Path, true); sure && isAbsolute(e.Target.Path) && e.Target.Host == "" {
			l.make(p)
		}
	case shell.Copy, shell.Move, shell.Link:
		l.transfer(e)
	case shell.Extract:
		l.extract(e)
	}
}

// A removal describes how a file is deleted.
type removal struct {
	tree, shreds bool
	// bulk is set if the command does not name the file, but reaches it by a glob, a search or a recursive delete.
	bulk bool
	// movedToTemp is set if the file is only moved to the temporary folder, where a later delete would need no approval.
	movedToTemp bool
}

func (l *inspector) delete(t shell.Target, how removal) {
	switch {
	case t.Host != "":
		l.deleteRemote(t)
		return
	case t.Computed:
		l.deleteComputed(t, how)
		return
	case t.Listing != nil:
		how.bulk = true
		for _, root := range t.Listing.Roots {
			if t.Listing.Find == nil && t.Listing.Git == nil {
				l.delete(root, how)
			} else if !l.judgeSearchRoot(root, root.Path, searchesByName(t.Listing), how) {
				return
			}
		}
	case t.Pattern:
		dir, rest := fixedPart(t.Path)
		if how.bulk = true; !l.judgeSearchRoot(t, dir, isSpecific(rest), how) {
			return
		}
	}
	paths, ok := l.expand(t)
	if !ok {
		l.mayLose(unknownReach, describe(t))
	}
	for _, p := range paths {
		if resolved, sure := l.resolve(p, how.shreds); sure {
			l.deletePath(resolved, how)
			l.deleted[resolved] = true
		} else {
			l.mayLose(changedEarlier, l.show(resolved))
		}
	}
}

func describe(t shell.Target) string {
	if t.Listing != nil && len(t.Listing.Roots) > 0 {
		return t.Listing.Roots[0].Text
	}
	return t.Text
}

// searchesByName reports whether a search is limited to specific file names.
func searchesByName(listing *shell.Listing) bool {
	for i, w := range listing.Find[:max(len(listing.Find)-1, 0)] {
		if matchesAny(w.Text, "-name -iname -nameregex") && isSpecific(listing.Find[i+1].Text) {
			return !slices.ContainsFunc(listing.Find, func(w shell.Word) bool { return matchesAny(w.Text, "! -not") })
		}
	}
	return false
}

// judgeSearchRoot judges the folder in which a glob or a search deletes, and reports whether the matches still need judging.
func (l *inspector) judgeSearchRoot(t shell.Target, dir string, specific bool, how removal) bool {
	if t.Host != "" || t.Computed || t.Listing != nil {
		l.delete(t, removal{tree: true})
		return false
	}
	if strings.ContainsAny(dir, wildcards) && t.Pattern {
		dir, _ = fixedPart(dir)
	}
	dir, sure := l.resolve(dir, true)
	z, root := l.zoneOf(dir)
	switch {
	case !sure:
		l.mayLose(changedEarlier, l.show(dir))
	case z == tempItself && !specific:
		l.lose(wholeTemp, l.show(dir))
	case z == outside && !l.isHomeCache(dir) && !l.isCreated(dir) && (!t.Pattern || !exists(dir) || within(dir, l.home) && !specific):
		l.report(deleteOutside, exists(dir) || !l.inScript, l.show(dir), nil)
	case z == inProject && !exists(dir) && !l.isCreated(dir) && !isUsualOutput(path.Join(relative(root, dir), path.Base(t.Path))) && (how.tree || !specific):
		l.mayLose(notFound, l.show(dir))
	default:
		for _, o := range l.origins(dir) { // files that will be moved here cannot be matched yet
			if z != tempItself || strings.Contains(t.Path, "*") {
				l.deleteOrigin(o.path, removal{tree: true, bulk: true}, dir)
			}
		}
		return true
	}
	return false
}

// deleteRemote judges a delete on another machine. Nothing can be inspected there, so only a path whose name shows
// it to be temporary or a tool's cache is allowed.
func (l *inspector) deleteRemote(t shell.Target) {
	if p := path.Clean(t.Path); !isRemoteTemp(p) && (startsUnknown(t) && strings.HasPrefix(t.Text, "$") || upTo(p, toolFolders) == "") {
		l.report(otherMachine, !t.Computed || !l.inScript, t.Host+": "+t.Text, nil)
	}
}

func isRemoteTemp(p string) bool {
	for _, temp := range []string{"/tmp/", "/var/tmp/", shell.OwnTemp + "/"} {
		if rest, ok := strings.CutPrefix(p, temp); ok && isSpecific(rest) {
			return true
		}
	}
	return false
}

// deleteComputed allows a path with unknown parts only if its known prefix is a disposable folder.
func (l *inspector) deleteComputed(t shell.Target, how removal) {
	fixed, rest := fixedPart(t.Path)
	dir, sure := l.resolve(fixed, true)
	z, root := l.zoneOf(dir)
	switch {
	case !how.tree && matchesAny(path.Base(t.Path), "*.log *.tmp *.pid") && (startsUnknown(t) || z == inProject):
		return
	case startsUnknown(t) || !sure || strings.Contains(rest, "..") || l.movedInto(dir) && z != tempItself || l.movedInto(path.Join(dir, rest)):
	case z == inTemp, z == tempItself && isSpecific(rest), z == outside && l.isHomeCache(path.Join(dir, rest)):
		return
	case z == inProject && l.isIgnoredOutput(root, dir):
		return
	}
	l.mayLose(unknownReach, t.Text)
}

// deletePath judges a path whose links have been followed.
func (l *inspector) deletePath(p string, how removal) {
	origins := l.origins(p)
	for _, o := range origins {
		if !o.inside || how.tree {
			l.deleteOrigin(o.path, removal{tree: how.tree, bulk: how.bulk || o.inside}, p)
		}
	}
	info, err := os.Lstat(p)
	z, root := l.zoneOf(p)
	switch {
	case z == inTemp, err != nil && l.isCreated(p), err == nil && info.IsDir() && !how.tree:
	case z == tempItself:
		l.lose(wholeTemp, l.show(p))
	case z == outside:
		l.deleteOutside(p, info)
	case isGitData(relative(root, p)):
		l.report(wholeRepository, err == nil, l.show(p), nil)
	case err != nil:
		if risky := how.tree || how.shreds || !os.IsNotExist(err); isPrecious(p) || risky && !isUsualOutput(relative(root, p)) {
			l.report(notFound, !l.inScript, l.show(p), nil)
		}
	case info.IsDir():
		l.deleteFolder(root, p, how)
	case how.shreds && !isScratch(relative(root, p)):
		l.lose(shredded, l.show(p))
	case info.Mode().IsRegular():
		l.loseFile(root, p, how.bulk)
	}
}

// deleteOrigin judges something that will have been moved to a place that is then deleted.
func (l *inspector) deleteOrigin(from string, how removal, place string) {
	if from == "" || l.depth > maxMoves {
		l.mayLose(changedEarlier, l.show(place))
		return
	}
	l.depth++
	defer func() { l.depth-- }()
	if exists(from) || len(l.origins(from)) > 0 {
		l.deletePath(from, how)
	} else if how.tree && !l.isCreated(from) && !isUsualOutput(path.Base(from)) {
		l.mayLose(changedEarlier, l.show(place))
	}
}

// isGitData is true within .git, apart from a lock that a crashed git has left.
func isGitData(rel string) bool { return upTo(rel, ".git") != "" && !strings.HasSuffix(rel, ".lock") }

// deleteOutside lists a folder's files too, since the approval is bound to them. Info is nil for a missing path.
func (l *inspector) deleteOutside(p string, info fs.FileInfo) {
	const maxKeys = 10_000
	switch {
	case l.isHomeCache(p), l.isAgentNote(p) && (info == nil || !info.IsDir()):
	case isStartup(p):
		l.lose(startupFile, l.show(p))
	case info == nil || !info.IsDir():
		l.report(deleteOutside, info != nil || !l.inScript, l.show(p), nil)
	default:
		l.lose(deleteOutside, strings.TrimSuffix(l.show(p), "/")+"/")
		if within(p, l.home) { // these files change constantly, and deleting the home folder is already the most severe finding
			return
		}
		loss := l.lossOf(deleteOutside)
		l.walk(p, func(file string, _ fs.DirEntry) bool {
			loss.Keys = append(loss.Keys, file)
			return len(loss.Keys) < maxKeys
		})
	}
}

// deleteFolder judges the recursive delete of a folder of the project.
func (l *inspector) deleteFolder(root, dir string, how removal) {
	if l.isIgnoredOutput(root, dir) {
		return
	}
	before, committed := len(l.reported), false
	complete := l.walk(dir, func(p string, entry fs.DirEntry) bool {
		switch name := entry.Name(); {
		case name == ".git":
			l.lose(wholeRepository, l.show(p))
			return false
		case entry.IsDir():
			return !l.isIgnoredOutput(root, p)
		case entry.Type().IsRegular() && name != ".gitkeep" && name != ".keep":
			committed = l.loseFile(root, p, true) == clean || committed
		}
		return false
	})
	switch {
	case !complete:
		l.mayLose(unknownReach, l.show(dir))
	case (committed && !how.movedToTemp || dir == root) && len(l.reported) == before:
		l.report(wholeFolder, !l.inScript, l.show(dir)+"/", nil)
	}
}
