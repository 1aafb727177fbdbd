package loss

import (
	"os"
	"path"
	"strings"
)

// earlier records what the call's previous commands may have changed. None of it is on the disk yet, since the gate
// inspects before anything runs.
type earlier struct {
	made, written, deleted, linked map[string]bool
	// incoming are copies and moves, by where they end up.
	incoming map[string]incoming
	// moves has the keys of the arrivals that leave no original behind, in order.
	moves []string

	// dirty is set once a command may have created uncommitted changes.
	dirty bool
	// added and unstaged are set once files may have entered or left git's index, and stashed once there may be a new stash.
	added, unstaged, stashed bool
	// head is the branch that has been switched to. advanced has those that may have new commits, with "" for the first.
	head     string
	advanced map[string]bool
	// changedRefs lists the refs that may have been deleted or moved, and so no longer keep a commit reachable.
	changedRefs []string
}

// An incoming lists the sources of the copies and moves to one path.
type incoming struct {
	from  []string // "" if that is unknown
	moved bool
}

func newEarlier() earlier {
	set := func() map[string]bool { return map[string]bool{} }
	return earlier{made: set(), written: set(), deleted: set(), linked: set(), advanced: set(), incoming: map[string]incoming{}}
}

// make notes a new file or folder, and the missing folders above it.
func (e *earlier) make(p string) {
	for ; !e.made[p] && !exists(p) && p != path.Dir(p); p = path.Dir(p) {
		e.made[p] = true
	}
}

func (e *earlier) recordIncoming(to, from string, moved bool) {
	a := e.incoming[to]
	if moved && !a.moved {
		e.moves = append(e.moves, to)
	}
	e.incoming[to] = incoming{append(a.from, from), a.moved || moved}
	e.make(to)
}

// isCreated reports whether a missing path is, or is inside, something that an earlier command creates.
func (e *earlier) isCreated(p string) bool {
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
	for dir := p; len(e.incoming) > 0 && dir != path.Dir(dir); dir = path.Dir(dir) {
		for _, from := range e.incoming[dir].from {
			if _, err := os.Readlink(from + p[len(dir):]); from != "" && (err == nil || e.linked[from+p[len(dir):]]) {
				return true
			}
		}
	}
	return false
}

// An origin is the current location of something that an earlier command will move.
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
		for _, from := range e.incoming[to].from {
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
		if !matchesAny(path.Base(o.path), scratchFiles) {
			return true
		}
	}
	return false
}

// ignoresChanged reports whether an earlier command changes which files git ignores.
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
