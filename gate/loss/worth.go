package loss

import (
	"fmt"
	"io"
	"os"
	"path"
	"slices"
)

// loseFile judges the loss of all that is in a regular file of the project. A file that is named by
// itself may be lost as it may be in an edit, unless it is something that git was never meant to keep.
func (l *look) loseFile(root, p string, swept bool) standing {
	rel := relative(root, p)
	r := l.repositoryAt(path.Dir(p))
	if !swept && !isPrecious(p) {
		if r != nil && !isScratch(rel) && r.ignores(p) {
			l.loseIgnored(root, p)
		}
		return unseen
	}
	s := untracked
	if r != nil {
		s = r.standingOf(p)
	}
	switch {
	case s == clean && (l.written[p] || l.unsettled) && swept:
		l.doubt(changedEarlier, l.show(p))
	case s == clean, isScratch(rel), s == changed && !swept, isEmpty(p):
	case s == unseen:
		l.doubt(unknownReach, l.show(r.root))
	case s == ignored:
		l.loseIgnored(root, p)
	default:
		l.lose(uncommittedWork, l.show(p), version(p))
	}
	return s
}

// loseIgnored reports a file that git ignores, unless it can be rebuilt. A project's own script is
// taken to know what it builds, so there only a name that suggests otherwise makes the loss definite.
func (l *look) loseIgnored(root, p string) {
	rel := relative(root, p)
	if isScratch(rel) || l.isIgnoredOutput(root, path.Dir(p)) || !isPrecious(p) && (among(path.Base(p), outputFiles) || isProgram(p)) {
		return
	}
	l.report(irreplaceable, !l.scripted || isPrecious(p) || upTo(path.Dir(rel), preciousFolders) != "", l.show(p), nil)
}

// isIgnoredOutput reports whether a folder is, or is in, one with a usual name for build output that git ignores.
func (l *look) isIgnoredOutput(root, dir string) bool {
	if !within(root, dir) || dir == root {
		return false
	}
	if is, asked := l.output[dir]; asked {
		return is
	}
	is, name := l.isIgnoredOutput(root, path.Dir(dir)), path.Base(dir)
	if !is && (among(name, toolFolders) || among(name, outputFolders) || among(name, sometimesOutput)) {
		r := l.repositoryAt(path.Dir(dir))
		is = r == nil && among(name, toolFolders) || r != nil && r.ignores(dir) && !l.inIgnoredData(root, dir)
	}
	l.output[dir] = is
	return is
}

// inIgnoredData is true of uploads/public, which is ignored only because uploads is.
func (l *look) inIgnoredData(root, dir string) bool {
	above := upTo(relative(root, path.Dir(dir)), preciousFolders)
	if above == "" || among(path.Base(dir), toolFolders+" cache logs tmp") {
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

// version changes when a file is edited.
func version(p string) string {
	info, err := os.Lstat(p)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}
