package gate

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"assent/gate/rule"

	"github.com/bmatcuk/doublestar/v4"

	"assent/approval/client"
	"assent/gate/shell"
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
	found := []string{""}
	for rest := pattern; rest != "" && len(found) > 0; {
		var fixed, wild string
		fixed, wild, rest = cutAtWildcard(rest)
		var next []string
		for _, dir := range found {
			next = append(next, entries(dir+fixed, wild)...)
		}
		found = next
	}
	return append(found, pattern)
}

// cutAtWildcard splits a pattern around the first name that has a wildcard, if any has.
func cutAtWildcard(pattern string) (before, name, after string) {
	i := strings.IndexAny(pattern, "*?[")
	if i < 0 {
		return pattern, "", ""
	}
	from := strings.LastIndexByte(pattern[:i], filepath.Separator) + 1
	name, _, _ = strings.Cut(pattern[from:], string(filepath.Separator))
	return pattern[:from], name, pattern[from+len(name):]
}

// entries returns the files in dir that match name or, with no name, dir itself if it exists.
func entries(dir, name string) (paths []string) {
	if name == "" {
		if _, err := os.Lstat(dir); err != nil {
			return nil
		}
		return []string{dir}
	}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		// A shell matches a leading dot only if the pattern spells it out.
		if ok, _ := filepath.Match(name, file.Name()); ok && (file.Name()[0] != '.' || name[0] == '.') {
			paths = append(paths, dir+file.Name())
		}
	}
	return paths
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	start, rest := splitExisting(path)
	target, _ := filepath.EvalSymlinks(start)
	resolved := filepath.Join(cmp.Or(target, start), rest)
	if strings.Contains(filepath.ToSlash(rest)+"/", "/../") { // leaving a folder that is yet to be made can lead back to links
		return resolve(resolved)
	}
	return resolved
}

// splitExisting cuts an absolute path after the last name that can be reached. It searches by
// halves, so a path costs few system calls however deep it is.
func splitExisting(path string) (start, rest string) {
	root := len(filepath.VolumeName(path)) + 1
	ends := []int{min(root, len(path))}
	for i := root + 1; i <= len(path); i++ {
		if i == len(path) || os.IsPathSeparator(path[i]) {
			ends = append(ends, i)
		}
	}
	missing := func(i int) bool {
		_, err := os.Stat(path[:ends[i+1]])
		return err != nil
	}
	last := len(ends) - 1
	if last > 0 && missing(last-1) {
		if last--; last > 0 && missing(last-1) { // most often it is there, or its folder is
			last = sort.Search(last-1, missing)
		}
	}
	return path[:ends[last]], path[ends[last]:]
}

// upFrom yields an absolute path and each folder above it, for a caller that looks for files in them.
// So it leaves out those that lie below one that cannot be reached.
func upFrom(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, rest := splitExisting(path)
		next, _, _ := strings.Cut(strings.TrimLeft(filepath.ToSlash(rest), "/"), "/")
		dir := filepath.Join(start, next) // if it exists but cannot be entered, the caller must get that error
		for filepath.IsAbs(dir) && yield(dir) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
		}
	}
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

// pathMatches tries a file's given and real paths for a rule that asks or denies, and only the real one for a rule that allows.
func (g *Gate) pathMatches(rule client.Rule, root, path string) bool {
	named := func(root, path string) bool {
		fits := func(pattern string) bool { return g.fits(pattern, root, path) }
		return fits(rule.Path) && !slices.ContainsFunc(rule.ExceptPaths, fits)
	}
	return !rule.Allow && named(root, path) || named(resolve(root), resolve(path))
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

// fixedPart returns the deepest folder that contains all that a pattern can name, or "" if that could be any.
func (g *Gate) fixedPart(pattern, root string) string {
	if dir, _ := doublestar.SplitPattern(pattern); dir != "." {
		return g.absolute(root, dir)
	}
	return ""
}

// removes reports whether an activity deletes or moves its path with all that is in it.
func (d activity) removes() bool {
	if d.command.Deletes || !rule.StartsWith(d.command.Args, []string{"mv"}) {
		return d.command.Deletes
	}
	destination := d.command.Args[len(d.command.Args)-1].Text
	return filepath.Clean(destination) != d.path && filepath.Join(d.command.Dir, destination) != d.path
}

func covers(pattern, rel string) bool {
	pattern = strings.Trim(strings.TrimPrefix(pattern, "./"), "/")
	return doublestar.MatchUnvalidated(pattern, rel) || doublestar.MatchUnvalidated(pattern+"/**", rel)
}

// isExcepted reports whether all that a delete names is known, lies in the project, and is excepted.
func isExcepted(c shell.Command, root string, except []string) bool {
	root = resolve(root)
	return len(c.Operands) > 0 && !slices.ContainsFunc(c.Operands, func(operand shell.Word) bool {
		path := operand.Text
		if !filepath.IsAbs(path) {
			path = c.Dir + string(filepath.Separator) + path // not Join, which would drop link/.. unread
		}
		rel, inside := below(root, resolve(path))
		known := operand.Literal && (c.Dir != "" || filepath.IsAbs(operand.Text))
		return !known || !inside || !slices.ContainsFunc(except, func(pattern string) bool { return covers(pattern, rel) })
	})
}
