package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"assent/approval/client"
	"assent/internal/gate/shell"
)

func (g *Gate) absolute(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(g.cfg.Home, rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// expand returns a written path, and the files that it names if it is a pattern.
func expand(pattern string) []string {
	if strings.HasPrefix(pattern, "/*") || !strings.ContainsAny(pattern, "*?[") { // "/*" stands for an unknown folder
		return []string{pattern}
	}
	found, _ := filepath.Glob(pattern)
	// Unlike Glob, a shell matches a leading dot only if the pattern spells it out.
	wanted := strings.Split(pattern, string(filepath.Separator))
	found = slices.DeleteFunc(found, func(path string) bool {
		return !slices.EqualFunc(strings.Split(path, string(filepath.Separator)), wanted, func(name, want string) bool {
			return !strings.HasPrefix(name, ".") || strings.HasPrefix(want, ".")
		})
	})
	return append(found, pattern)
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolve(dir), filepath.Base(path))
	}
	return path
}

// below returns path relative to dir, with slashes, if it lies inside.
func below(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return filepath.ToSlash(rel), err == nil && rel != "." && filepath.IsLocal(rel)
}

func within(dir, path string) bool {
	_, inside := below(dir, path)
	return inside || dir == path
}

// pathMatches holds a file under either of its names, and allows it only under its real one.
func (g *Gate) pathMatches(rule client.Rule, root, path string) bool {
	named := func(root, path string) bool {
		fits := func(pattern string) bool { return g.fits(pattern, root, path) }
		return fits(rule.Path) && !slices.ContainsFunc(rule.ExceptPaths, fits)
	}
	return named(resolve(root), resolve(path)) || !rule.Allow && named(root, path)
}

// fits reports whether a pattern names a file or a folder above it. A pattern that does not begin
// with /, ~/ or **/ is relative to the project.
func (g *Gate) fits(pattern, root, path string) bool {
	base := root
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		base, pattern = g.cfg.Home, rest
	} else if _, inside := below(root, path); strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "**/") && !inside {
		base = filepath.VolumeName(path) + string(filepath.Separator)
	}
	rel, inside := below(base, path)
	return inside && covers(pattern, rel)
}

// fixedPart returns the deepest folder that holds all that a pattern can name, or "" if that could be any.
func (g *Gate) fixedPart(pattern, root string) string {
	if dir, _ := doublestar.SplitPattern(pattern); dir != "." {
		return g.absolute(root, dir)
	}
	return ""
}

// takesAway reports whether a deed removes or moves its path with all that is in it.
func (d deed) takesAway() bool {
	if d.command.Deletes || !startsWith(d.command.Args, []string{"mv"}) {
		return d.command.Deletes
	}
	destination := d.command.Args[len(d.command.Args)-1].Text
	return filepath.Clean(destination) != d.path && filepath.Join(d.command.Dir, destination) != d.path
}

func covers(pattern, rel string) bool {
	pattern = strings.Trim(strings.TrimPrefix(pattern, "./"), "/")
	return doublestar.MatchUnvalidated(pattern, rel) || doublestar.MatchUnvalidated(pattern+"/**", rel)
}

// throwaway reports whether all that a delete names is known, lies in the project, and is excepted.
func throwaway(c shell.Command, root string, except []string) bool {
	return len(c.Operands) > 0 && !slices.ContainsFunc(c.Operands, func(operand shell.Word) bool {
		path := operand.Text
		if !filepath.IsAbs(path) {
			path = c.Dir + string(filepath.Separator) + path // not Join, which would drop link/.. unread
		}
		rel, inside := below(resolve(root), resolve(path))
		known := operand.Literal && (c.Dir != "" || filepath.IsAbs(operand.Text))
		return !known || !inside || !slices.ContainsFunc(except, func(pattern string) bool { return covers(pattern, rel) })
	})
}
