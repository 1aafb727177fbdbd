package loss

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"assent/gate/shell"
)

const wildcards = "*?["

// expand lists the paths that a target names, with links not yet followed. It fails if it cannot see them all.
func (l *inspector) expand(t shell.Target) (paths []string, ok bool) {
	switch {
	case t.Host != "" || t.Computed || t.Needs != "" && !l.willExist(t.Needs):
		return nil, false
	case t.Listing != nil:
		return l.list(t.Listing)
	case t.Pattern:
		return l.glob(t.Path)
	}
	return []string{t.Path}, true
}

func (l *inspector) willExist(dir string) bool {
	dir, _ = l.resolve(dir, true)
	return isFolder(dir) || l.isCreated(dir) || within(shell.OwnTemp, dir)
}

// fixedPart splits a pattern before the first name that has a wildcard.
func fixedPart(pattern string) (dir, rest string) {
	i := strings.IndexAny(pattern, wildcards)
	if i < 0 {
		i = len(pattern)
	}
	i = strings.LastIndexByte(pattern[:i], '/') + 1
	return pattern[:i], pattern[i:]
}

// startsUnknown is true of a computed path that could be anywhere.
func startsUnknown(t shell.Target) bool {
	return t.Computed && strings.HasPrefix(strings.TrimPrefix(t.Path, "/"), "*")
}

// isSpecific reports whether the first name of a pattern has more to it than wildcards.
func isSpecific(pattern string) bool {
	name, _, _ := strings.Cut(pattern, "/")
	before, class, _ := strings.Cut(name, "[")
	return strings.ContainsFunc(before+class[strings.LastIndexByte(class, ']')+1:], func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) })
}

// glob matches at least what bash or zsh would.
func (l *inspector) glob(pattern string) (paths []string, ok bool) {
	ok = l.globIn("", pattern, func(p string) { paths = append(paths, p) })
	return paths, ok
}

// globIn matches a pattern in a folder, whose own name is no pattern whatever is in it.
func (l *inspector) globIn(dir, pattern string, found func(string)) (ok bool) {
	if !strings.ContainsAny(pattern, wildcards) {
		if exists(dir + pattern) {
			found(dir + pattern)
		}
		return true
	}
	fixed, rest := fixedPart(pattern)
	dir += fixed
	name, rest, more := strings.Cut(rest, "/")
	entries, err := os.ReadDir(dir)
	ok = l.ctx.Err() == nil && !os.IsPermission(err) && (name != "**" || !more || l.globIn(dir, rest, found))
	for _, entry := range entries {
		switch hidden := entry.Name()[0] == '.' && name[0] != '.' && !l.hiddenMatch; {
		case !ok || hidden || !matchName(name, entry.Name()):
		case !more:
			found(dir + entry.Name())
		case name == "**" && entry.IsDir():
			ok = l.globIn(dir+entry.Name()+"/", "**/"+rest, found)
		default:
			ok = l.globIn(dir+entry.Name()+"/", rest, found)
		}
	}
	return ok
}

// matchName is generous: a name matches itself, and a pattern that Go cannot read matches anything.
func matchName(pattern, name string) bool {
	matched, err := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	return matched || err != nil || pattern == name || strings.Contains(pattern, "[:")
}

// list gives the names that one program supplies to another.
func (l *inspector) list(listing *shell.Listing) (paths []string, ok bool) {
	for _, root := range listing.Roots {
		starts, ok := l.expand(root)
		if !ok {
			return nil, false
		}
		for _, start := range starts {
			found := []string{start}
			switch {
			case listing.Find != nil:
				found, ok = l.find(listing, root, start)
			case listing.Git != nil:
				found, ok = l.gitListing(listing.Git, start)
			}
			if !ok || listing.Splits && slices.ContainsFunc(found, func(p string) bool { return splitsBadly(p, start) }) {
				return nil, false
			}
			paths = append(paths, found...)
		}
	}
	return paths, true
}

// splitsBadly reports whether splitting a name at white space would name other files that exist.
func splitsBadly(p, start string) bool {
	if !strings.ContainsAny(p[min(len(start), len(p)):], " \t\n") && !strings.ContainsAny(path.Base(p), " \t\n") {
		return false
	}
	for i, c := range p {
		if unicode.IsSpace(c) && exists(p[:i]) {
			return true
		}
	}
	return slices.ContainsFunc(strings.Fields(p)[1:], func(piece string) bool { return exists(path.Join(start, piece)) })
}

// walk visits all that is below a folder, without following links, and goes into each folder for
// which visit returns true. It reports whether it could read everything in time.
func (l *inspector) walk(dir string, visit func(p string, entry fs.DirEntry) bool) (complete bool) {
	entries, err := os.ReadDir(dir)
	complete = err == nil
	for _, entry := range entries {
		if p := strings.TrimSuffix(dir, "/") + "/" + entry.Name(); visit(p, entry) && entry.IsDir() {
			complete = l.ctx.Err() == nil && l.walk(p, visit) && complete
		}
	}
	return complete
}
