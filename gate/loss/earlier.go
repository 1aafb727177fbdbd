package loss

import (
	"os"
	"path"
	"strings"
)

// earlier is what the commands so far may have changed. None of it has happened when the gate looks.
type earlier struct {
	made, written, deleted, linked map[string]bool
	// arrivals are copies and moves, by where they end up.
	arrivals map[string]arrival
	// moves has the keys of the arrivals that leave no original behind, in order.
	moves []string

	// unsettled is set once a work tree may have uncommitted changes that it has not now.
	unsettled bool
	// added and unstaged are set once files may have entered or left git's index, and stashed once there may be a new stash.
	added, unstaged, stashed bool
	// head is the branch that has been switched to. advanced has those that may have new commits, with "" for the first.
	head     string
	advanced map[string]bool
	// doomed has the refs that may have been deleted or moved, and so keep no commit safe.
	doomed []string
}

// An arrival says where something came from. There are several places if it was put there more than once.
type arrival struct {
	from  []string // "" if that is unknown
	moved bool
}

func newEarlier() earlier {
	set := func() map[string]bool { return map[string]bool{} }
	return earlier{made: set(), written: set(), deleted: set(), linked: set(), advanced: set(), arrivals: map[string]arrival{}}
}

// make notes a new file or folder, and the missing folders above it.
func (e *earlier) make(p string) {
	for ; !e.made[p] && !exists(p) && p != path.Dir(p); p = path.Dir(p) {
		e.made[p] = true
	}
}

func (e *earlier) arrive(to, from string, moved bool) {
	a := e.arrivals[to]
	if moved && !a.moved {
		e.moves = append(e.moves, to)
	}
	e.arrivals[to] = arrival{append(a.from, from), a.moved || moved}
	e.make(to)
}

// isOwn reports whether a missing path is, or is in, something that the call makes.
func (e *earlier) isOwn(p string) bool {
	for ; len(e.made) > 0 && p != path.Dir(p); p = path.Dir(p) {
		if e.made[p] {
			return true
		}
	}
	return false
}

func (e *earlier) mayBeNewLink(p string) bool {
	if e.linked[p] {
		return true
	}
	for dir := p; len(e.arrivals) > 0 && dir != path.Dir(dir); dir = path.Dir(dir) {
		for _, from := range e.arrivals[dir].from {
			if _, err := os.Readlink(from + p[len(dir):]); from != "" && (err == nil || e.linked[from+p[len(dir):]]) {
				return true
			}
		}
	}
	return false
}

// An origin is where something is now that the call will have moved.
type origin struct {
	path string // "" if that is unknown
	// inside is set if it ends up below the path that was asked about, rather than at it.
	inside bool
}

// origins says what will have been moved to p, to a folder above it or into it.
func (e *earlier) origins(p string) (origins []origin) {
	for _, to := range e.moves {
		if !within(to, p) && !within(p, to) {
			continue
		}
		for _, from := range e.arrivals[to].from {
			if from != "" && within(to, p) {
				from += p[len(to):]
			}
			origins = append(origins, origin{from, !within(to, p)})
		}
	}
	return origins
}

// movedInto reports whether anything other than scratch files will have been moved into a folder.
func (e *earlier) movedInto(dir string) bool {
	for _, o := range e.origins(dir) {
		if !among(path.Base(o.path), scratchFiles) {
			return true
		}
	}
	return false
}

// ignoresChanged reports whether what git ignores may be different by then.
func (e *earlier) ignoresChanged() bool {
	for _, paths := range []map[string]bool{e.written, e.deleted} {
		for p := range paths {
			if path.Base(p) == ".gitignore" || strings.HasSuffix(p, "/info/exclude") {
				return true
			}
		}
	}
	return false
}
