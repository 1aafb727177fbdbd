package policy

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"assent/approval/client"
)

// checkExceptPaths reports each item of `except_paths` that has no effect, or that excepts everything.
func (r *reader) checkExceptPaths(list *node, rule client.Rule) {
	for i, except := range rule.ExceptPaths {
		n := list.children[i]
		switch start, _ := splitPath(except); {
		case rule.Path == "" && (start == "/" || start == "~/"):
			r.fault(n, "`recursive-delete` makes exceptions only inside the project, so %s cannot name a folder elsewhere; write it relative to the project, or remove it", quote(except))
		case rule.Path != "" && pathCovers(except, rule.Path):
			r.fault(n, "rule %s never matches, since %s excepts all of its path; narrow that", quote(rule.ID), quote(except))
		case rule.Path != "" && pathsApart(except, rule.Path):
			r.fault(n, "%s is never within %s, so it excepts nothing; write it from the same start, or begin it with **/", quote(except), quote(rule.Path))
		case slices.ContainsFunc(rule.ExceptPaths[:i], func(other string) bool { return pathCovers(other, except) }):
			r.fault(n, "%s adds nothing to the exceptions before it; remove it", quote(except))
		}
	}
}

// exceptsMore reports whether a rule's `except_paths` may leave something for a later rule to match.
func exceptsMore(rule, later client.Rule) bool {
	return slices.ContainsFunc(rule.ExceptPaths, func(except string) bool {
		covers := func(other string) bool { return pathCovers(other, except) }
		return !slices.ContainsFunc(later.ExceptPaths, covers) && (later.Path == "" || !pathsApart(except, later.Path))
	})
}

// splitPath returns where a path pattern starts ("" for the project), and the rest.
func splitPath(pattern string) (start, rest string) {
	for _, start := range []string{"/", "~/", "**/"} {
		if rest, ok := strings.CutPrefix(pattern, start); ok {
			return start, strings.Trim(rest, "/")
		}
	}
	return "", strings.Trim(strings.TrimPrefix(pattern, "./"), "/")
}

// pathCovers reports whether a pattern is certain to name all that another does, or a folder above it.
func pathCovers(wide, narrow string) bool {
	wideStart, wide := splitPath(wide)
	narrowStart, narrow := splitPath(narrow)
	switch {
	case wideStart == narrowStart && wide == narrow:
		return true
	case wideStart == "**/":
		wide = "**/" + wide
	case wideStart != narrowStart:
		return false
	}
	if strings.ContainsAny(narrow, "{[?") || strings.ContainsAny(wide, "[?") && strings.Contains(narrow, "*") {
		return false
	}
	sample := strings.ReplaceAll(narrow, "**", "*/*") // a * in it can only be matched by a * in wide
	matches := func(path string) bool { return doublestar.MatchUnvalidated(wide+"/**", path) }
	return matches(sample) && matches(strings.ReplaceAll(narrow, "**/", ""))
}

// pathsApart reports whether two patterns are certain to name nothing in common.
func pathsApart(a, b string) bool {
	aStart, a := splitPath(a)
	bStart, b := splitPath(b)
	if aStart != bStart || aStart == "**/" || strings.Contains(a+b, "{") {
		return false
	}
	excludes := func(pattern, name string) bool {
		return !strings.ContainsAny(name, `*?[\`) && !doublestar.MatchUnvalidated(pattern, name)
	}
	aNames, bNames := strings.Split(a, "/"), strings.Split(b, "/")
	for i := range min(len(aNames), len(bNames)) {
		if aNames[i] == "**" || bNames[i] == "**" {
			return false
		}
		if excludes(aNames[i], bNames[i]) || excludes(bNames[i], aNames[i]) {
			return true
		}
	}
	return false
}
