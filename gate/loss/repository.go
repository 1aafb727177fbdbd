package loss

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"assent/internal/smallfile"
)

// A repository is one work tree of a git repository.
type repository struct {
	ctx     context.Context
	root    string
	environ []string

	filtersOff bool
	recurses   bool // submodule.recurse is set
	lookups    int  // how many single paths git has been asked about
	whole      *status
}

// repositoryAt returns the repository that a folder is in, or nil.
func (l *inspector) repositoryAt(dir string) *repository {
	r, known := l.repositories[dir]
	switch {
	case known:
	case exists(dir + "/.git"):
		r = &repository{ctx: l.ctx, root: dir, environ: readOnlyEnviron(l.Environ)}
	case dir != path.Dir(dir):
		r = l.repositoryAt(path.Dir(dir))
	}
	l.repositories[dir] = r
	return r
}

// commonDir is the same for all work trees of a repository.
func (r *repository) commonDir() string {
	link, err := smallfile.ReadRegular(r.root+"/.git", 8<<10)
	if err != nil {
		return r.root + "/.git"
	}
	dir := filepath.ToSlash(strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
	if !isAbsolute(dir) {
		dir = path.Join(r.root, dir)
	}
	if path.Base(path.Dir(dir)) == "worktrees" {
		return path.Dir(path.Dir(dir))
	}
	return dir
}

// readOnlyEnviron returns an environment in which git takes no lock, fetches nothing, and uses the repository of its
// working folder.
func readOnlyEnviron(environ []string) []string {
	if environ == nil {
		environ = os.Environ()
	}
	environ = slices.DeleteFunc(slices.Clone(environ), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !matchesAny(v, "GIT_CONFIG_GLOBAL=* GIT_CONFIG_SYSTEM=* GIT_CONFIG_NOSYSTEM=* GIT_EXEC_PATH=*")
	})
	return append(environ, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
}

// git runs a command that only reads. Before one that compares files, call disableFilters.
func (r *repository) git(dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(r.ctx, "git", slices.Concat([]string{"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}, args)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, r.environ, time.Second
	out, err := cmd.Output()
	return string(out), err
}

// fields is git for output that is separated by NUL.
func (r *repository) fields(dir string, args ...string) ([]string, error) {
	out, err := r.git(dir, args...)
	if out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), err
}

// isNotFound reports whether git exited with status 1, which means "not found" and is not a failure.
func isNotFound(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// disableFilters turns off every filter, which git would run to compare a file. A file that needs one and has
// been touched then counts as changed.
func (r *repository) disableFilters() error {
	if r.filtersOff {
		return nil
	}
	settings, err := r.fields(r.root, "config", "-z", "--get-regexp", `^filter\.|^submodule\.recurse$`)
	if err != nil && !isNotFound(err) {
		return err
	}
	n := 0
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "\n")
		if key == "submodule.recurse" {
			r.recurses = !matchesAny(strings.ToLower(value), "false no off 0")
			continue
		}
		r.environ = append(r.environ, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", n))
		n++
	}
	r.environ, r.filtersOff = append(r.environ, fmt.Sprint("GIT_CONFIG_COUNT=", n)), true
	return nil
}

// ignores reports whether git ignores a path and tracks nothing in it. If git fails, it returns the answer that needs
// approval: false for a folder, and true for a file.
func (r *repository) ignores(p string) bool {
	const maxQuestions = 4 // beyond this, one git status is faster
	if r.lookups++; r.whole != nil || r.lookups > maxQuestions {
		s := r.stateOf(p)
		return s == ignored && !r.whole.tracksBelow(relative(r.root, p)) || s == stateUnknown && !isFolder(p)
	}
	_, err := r.git(r.root, "check-ignore", "-q", "--", "./"+relative(r.root, p))
	return err == nil || !isNotFound(err) && !isFolder(p)
}

// commit returns the id of a revision, or "" if there is none.
func (r *repository) commit(revision string) string {
	id, _ := r.git(r.root, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	return strings.TrimSpace(id)
}

// submodules lists those that are checked out.
func (l *inspector) submodules(r *repository) (found []*repository, err error) {
	if !exists(r.root + "/.gitmodules") {
		return nil, nil
	}
	settings, err := r.fields(r.root, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	if err != nil && !isNotFound(err) {
		return nil, err
	}
	for _, setting := range settings {
		_, dir, _ := strings.Cut(setting, "\n")
		if sub := l.repositoryAt(path.Join(r.root, dir)); sub != nil && sub != r && within(r.root, sub.root) {
			nested, err := l.submodules(sub)
			if err != nil {
				return nil, err
			}
			found = append(append(found, sub), nested...)
		}
	}
	return found, nil
}
