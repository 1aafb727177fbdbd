package loss

import (
	"fmt"
	"io"
	"os"
	"path"
	"slices"
)

// loseFile judges the loss of the whole contents of a regular file in the project. A file that the command names
// directly is treated like an edit and allowed, unless it is ignored or precious and so has no copy in git.
func (l *inspector) loseFile(root, p string, bulk bool) gitState {
	rel := relative(root, p)
	r := l.repositoryAt(path.Dir(p))
	if !bulk && !isPrecious(p) {
		if r != nil && !isScratch(rel) && r.ignores(p) {
			l.loseIgnored(root, p)
		}
		return stateUnknown
	}
	s := untracked
	if r != nil {
		s = r.stateOf(p)
	}
	switch {
	case s == clean && (l.written[p] || l.dirty) && bulk:
		l.mayLose(changedEarlier, l.show(p))
	case s == clean, isScratch(rel), s == changed && !bulk, isEmpty(p):
	case s == stateUnknown:
		l.mayLose(unknownReach, l.show(r.root))
	case s == ignored:
		l.loseIgnored(root, p)
	default:
		l.lose(uncommittedWork, l.show(p), version(p))
	}
	return s
}

// loseIgnored reports a file that git ignores, unless it can be rebuilt. A project's script is trusted to delete what
// it builds, so inside one the loss is definite only if the name suggests data or secrets.
func (l *inspector) loseIgnored(root, p string) {
	rel := relative(root, p)
	if isScratch(rel) || l.isIgnoredOutput(root, path.Dir(p)) || !isPrecious(p) && (matchesAny(path.Base(p), outputFiles) || isProgram(p)) {
		return
	}
	l.report(irreplaceable, !l.inScript || isPrecious(p) || upTo(path.Dir(rel), preciousFolders) != "", l.show(p), nil)
}

// isIgnoredOutput reports whether a folder is, or is in, one with a usual name for build output that git ignores.
func (l *inspector) isIgnoredOutput(root, dir string) bool {
	if !within(root, dir) || dir == root {
		return false
	}
	if is, asked := l.output[dir]; asked {
		return is
	}
	is, name := l.isIgnoredOutput(root, path.Dir(dir)), path.Base(dir)
	if !is && (matchesAny(name, toolFolders) || matchesAny(name, outputFolders) || matchesAny(name, sometimesOutput)) {
		r := l.repositoryAt(path.Dir(dir))
		is = r == nil && matchesAny(name, toolFolders) || r != nil && r.ignores(dir) && !l.inIgnoredData(root, dir)
	}
	l.output[dir] = is
	return is
}

// inIgnoredData is true of uploads/public, which is ignored only because uploads is.
func (l *inspector) inIgnoredData(root, dir string) bool {
	above := upTo(relative(root, path.Dir(dir)), preciousFolders)
	if above == "" || matchesAny(path.Base(dir), toolFolders+" cache logs tmp") {
		return false
	}
	above = path.Join(root, above)
	r := l.repositoryAt(path.Dir(above))
	return r != nil && r.ignores(above)
}

// isProgram recognises a compiled program by how it begins: ELF, Mach-O or PE.
func isProgram(p string) bool {
	file, err := os.Open(p)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [4]byte
	if _, err := io.ReadFull(file, start[:]); err != nil {
		return false
	}
	return slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\x00"}, string(start[:]))
}

func isEmpty(p string) bool {
	info, err := os.Lstat(p)
	return err == nil && info.Size() == 0
}

// version returns a string that changes when a file is edited.
func version(p string) string {
	info, err := os.Lstat(p)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}
