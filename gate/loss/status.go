package loss

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"assent/gate/shell"
)

// A gitState is a file's state in git.
type gitState int

const (
	stateUnknown gitState = iota // git could not say
	clean
	changed
	untracked
	ignored
)

// A status is git's account of a work tree, or of part of one. Its paths are relative to the root.
type status struct {
	// codes has the two letters of git status --porcelain for each path that is not clean.
	codes map[string]string
	// index has each tracked path, in order, after a letter and a space as from git ls-files -v.
	index []string
	err   error
}

// status looks at the tracked files that some pathspecs match in a folder, and if all is set, at the others too.
func (r *repository) status(dir string, all bool, pathspecs ...string) *status {
	s := &status{codes: map[string]string{}}
	if s.err = r.disableFilters(); s.err != nil {
		return s
	}
	// Git would run a submodule's own filters, so submodules are inspected separately.
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "--untracked-files=no"}
	if all {
		args = append(args, "--untracked-files=all", "--ignored=matching")
	}
	var listing sync.WaitGroup
	var listErr error
	listing.Go(func() {
		s.index, listErr = r.fields(dir, slices.Concat([]string{"ls-files", "-z", "-v", "--full-name", "--"}, pathspecs)...)
	})
	entries, err := r.fields(dir, slices.Concat(args, []string{"--"}, pathspecs)...)
	listing.Wait()
	for _, entry := range entries {
		if file := strings.TrimSuffix(entry[3:], "/"); s.codes[file] == "" || s.codes[file] == "D " {
			s.codes[file] = entry[:2]
			if entry[:2] == "D " && exists(r.root+"/"+file) { // it has left the index, but not the disk
				s.codes[file] = "DM"
			}
		}
	}
	s.err = errors.Join(err, listErr, r.addHiddenChanges(s))
	return s
}

// addHiddenChanges adds the changes to files that are marked assume-unchanged or skip-worktree.
func (r *repository) addHiddenChanges(s *status) error {
	var files, blobs []string
	for _, entry := range s.index {
		if entry[0] != 'H' && entry[0] != 'M' && exists(r.root+"/"+entry[2:]) {
			files, blobs = append(files, entry[2:]), append(blobs, ":0:"+entry[2:])
		}
	}
	for from := 0; from < len(files); from += 200 {
		to := min(from+200, len(files))
		actual, err := r.git(r.root, slices.Concat([]string{"hash-object", "--no-filters", "--"}, files[from:to])...)
		staged, err2 := r.git(r.root, append([]string{"rev-parse"}, blobs[from:to]...)...)
		if err := errors.Join(err, err2); err != nil {
			return err
		}
		ids := strings.Fields(staged)
		for i, id := range strings.Fields(actual) {
			if id != ids[i] {
				s.codes[files[from+i]] = " M"
			}
		}
	}
	return nil
}

func (s *status) search(rel string) (int, bool) {
	return slices.BinarySearchFunc(s.index, rel, func(entry, rel string) int { return strings.Compare(entry[2:], rel) })
}

func (s *status) tracks(rel string) bool {
	_, found := s.search(rel)
	return found
}

func (s *status) tracksBelow(dir string) bool {
	i, _ := s.search(dir + "/")
	return i < len(s.index) && within(dir, s.index[i][2:])
}

func (r *repository) everything() *status {
	if r.whole == nil {
		r.whole = r.status(r.root, true)
	}
	return r.whole
}

func (r *repository) stateOf(p string) gitState {
	s, rel := r.everything(), relative(r.root, p)
	switch code := s.codes[rel]; {
	case s.err != nil:
		return stateUnknown
	case code == "!!":
		return ignored
	case code == "??":
		return untracked
	case code != "":
		return changed
	case s.tracks(rel):
		return clean
	}
	for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
		if s.codes[dir] == "!!" {
			return ignored
		}
	}
	return untracked
}

// gitListing gives at least the files that git ls-files or git diff would print in a folder.
func (l *inspector) gitListing(args []shell.Word, dir string) (paths []string, ok bool) {
	const onlyLists = `-o -i -m -c -d -z -oi -io -oz -zo -ci -- --others --ignored --modified --cached --deleted --exclude-standard
		--directory --no-empty-directory --exclude=* -x`
	dir, _ = l.resolve(dir, true)
	r := l.repositoryAt(dir)
	if r == nil || r.disableFilters() != nil {
		return nil, false
	}
	if args[0].Text == "diff" {
		for file, code := range r.everything().codes {
			if code != "??" && code != "!!" {
				paths = append(paths, path.Join(dir, file))
			}
		}
		slices.Sort(paths)
		return paths, r.whole.err == nil && dir == r.root && slices.Contains(args, shell.Word{Text: "--name-only", Literal: true})
	}
	texts, known := texts(args[1:])
	if !known || slices.ContainsFunc(texts, func(arg string) bool { return strings.HasPrefix(arg, "-") && !matchesAny(arg, onlyLists) }) {
		return nil, false
	}
	files, err := r.fields(dir, append([]string{"ls-files", "-z"}, texts...)...)
	for _, file := range files {
		paths = append(paths, path.Join(dir, file))
	}
	return paths, err == nil
}

// only keeps the paths whose code begins with a letter.
func (s *status) only(letter string) *status {
	maps.DeleteFunc(s.codes, func(_, code string) bool { return !strings.HasPrefix(code, letter) })
	return s
}
