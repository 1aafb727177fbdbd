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

	configured bool
	recurses   bool // submodule.recurse is set
	questions  int  // about single paths
	whole      *status
}

// repositoryAt returns the repository that a folder is in, or nil.
func (l *look) repositoryAt(dir string) *repository {
	r, known := l.repositories[dir]
	switch {
	case known:
	case exists(dir + "/.git"):
		r = &repository{ctx: l.ctx, root: dir, environ: lookingEnviron(l.Environ)}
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

// lookingEnviron keeps git from locking, fetching, and going by another repository than the folder's.
func lookingEnviron(environ []string) []string {
	if environ == nil {
		environ = os.Environ()
	}
	environ = slices.DeleteFunc(slices.Clone(environ), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !among(v, "GIT_CONFIG_GLOBAL=* GIT_CONFIG_SYSTEM=* GIT_CONFIG_NOSYSTEM=* GIT_EXEC_PATH=*")
	})
	return append(environ, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
}

// git runs a command that only reads. Before one that compares files, call disarm.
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

// saysNo is true of the exit status with which git answers that there is no such thing.
func saysNo(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() == 1
}

// disarm turns off every filter, which git would run to compare a file. A file that needs one and has
// been touched then counts as changed.
func (r *repository) disarm() error {
	if r.configured {
		return nil
	}
	settings, err := r.fields(r.root, "config", "-z", "--get-regexp", `^filter\.|^submodule\.recurse$`)
	if err != nil && !saysNo(err) {
		return err
	}
	n := 0
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "\n")
		if key == "submodule.recurse" {
			r.recurses = !among(strings.ToLower(value), "false no off 0")
			continue
		}
		r.environ = append(r.environ, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", n))
		n++
	}
	r.environ, r.configured = append(r.environ, fmt.Sprint("GIT_CONFIG_COUNT=", n)), true
	return nil
}

// ignores reports whether git ignores a path and tracks nothing in it. If git cannot say, a folder is
// not ignored and a file is, since that is the answer that leads to a question.
func (r *repository) ignores(p string) bool {
	const maxQuestions = 4 // after which one look at everything is quicker
	if r.questions++; r.whole != nil || r.questions > maxQuestions {
		s := r.standingOf(p)
		return s == ignored && !r.whole.tracksBelow(relative(r.root, p)) || s == unseen && !isFolder(p)
	}
	_, err := r.git(r.root, "check-ignore", "-q", "--", "./"+relative(r.root, p))
	return err == nil || !saysNo(err) && !isFolder(p)
}

// commit returns the id of a revision, or "" if there is none.
func (r *repository) commit(revision string) string {
	id, _ := r.git(r.root, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	return strings.TrimSpace(id)
}

// submodules lists those that are checked out.
func (l *look) submodules(r *repository) (found []*repository, err error) {
	if !exists(r.root + "/.gitmodules") {
		return nil, nil
	}
	settings, err := r.fields(r.root, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	if err != nil && !saysNo(err) {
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
