package rule

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assent/approval/policy/pattern"
	"assent/gate/shell"
)

// pathTarget is throw-away if all of a command's files are in the project or in a named temporary folder.
func pathTarget(ctx context.Context, c *invocation) target {
	if c.Command.Host != "" || c.Command.Container != "" {
		return machineTarget(c)
	}
	paths := c.Command.Writes
	if len(paths) == 0 {
		for _, w := range c.operands() {
			if !w.Literal || c.Command.Dir == "" || strings.ContainsAny(w.Text, `:\`) { // a drive, even if this is not Windows
				return target{}
			}
			if !filepath.IsAbs(w.Text) {
				w.Text = filepath.Join(c.Command.Dir, w.Text)
			}
			paths = append(paths, w.Text)
		}
	}
	for _, path := range paths {
		matches, _ := filepath.Glob(path) // a malformed pattern is only a name
		if slices.ContainsFunc(append(matches, path), func(p string) bool { return ctx.Err() != nil || !c.inProject(p) && !isTemporaryFile(p, c.Subject) }) {
			return target{}
		}
	}
	return target{throwaway: len(paths) > 0}
}

// machineTarget is throw-away for a command in a container on this machine, unless the call shares the machine's
// files, devices or privileges with that container.
func machineTarget(c *invocation) target {
	const sharing = pattern.Choice("-v*|--volume*|--mount*|--privileged*|--device*|--pid*|--cap-add*")
	for _, earlier := range slices.Backward(c.Earlier) {
		if earlier.Container == "" && len(earlier.Args) > 0 { // it starts the container
			shares := slices.ContainsFunc(earlier.Args, func(w shell.Word) bool { return sharing.Matches(w.Text) })
			return target{throwaway: c.Command.Host == "" && c.Command.Container != "" && !shares}
		}
	}
	return target{}
}

// inProject is never true if the project is the home folder, or has that in it.
func (c *invocation) inProject(path string) bool {
	project := followLinks(c.Project)
	return c.Project != "" && !isWithin(followLinks(c.Home), project) && isWithin(followLinks(path), project)
}

// isTemporaryFile reports whether a path is, or is in, something named under the temporary folder.
func isTemporaryFile(path string, s Subject) bool {
	if strings.HasPrefix(filepath.ToSlash(path), shell.OwnTemp) {
		return true
	}
	path = followLinks(path)
	if isWithin(path, followLinks(s.Home)) || isWithin(followLinks(s.Home), path) || s.Project != "" && isWithin(path, followLinks(s.Project)) {
		return false
	}
	return slices.ContainsFunc([]string{os.TempDir(), "/tmp"}, func(temp string) bool {
		rest, err := filepath.Rel(followLinks(temp), path)
		return err == nil && filepath.IsLocal(rest) && rest != "." && !strings.ContainsAny(before(filepath.ToSlash(rest), "/"), "*?[")
	})
}

func isWithin(path, folder string) bool {
	rest, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rest)
}

// followLinks resolves as much of a path as exists.
func followLinks(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if parent := filepath.Dir(path); err != nil && parent != path {
		return filepath.Join(followLinks(parent), filepath.Base(path))
	}
	return cmp.Or(resolved, path)
}
