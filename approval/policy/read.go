package policy

import (
	"slices"
	"strings"
)

// entries returns the values of a mapping whose keys are the user's own names.
func (r *reader) entries(n *node) []*node {
	switch {
	case n == nil || n.shape == empty:
		return nil
	case n.shape != mapping:
		r.fault(n, "%s needs keys and values here; write {key: value}, or indented `key: value` lines", quote(n.key))
		return nil
	}
	return n.children
}

// fields has the values of a mapping by key. Keys that were left out give nil.
type fields map[string]*node

// fields reads a mapping that may have only the given keys. A key that ends in "!" is required.
func (r *reader) fields(n *node, kind string, keys ...string) fields {
	known := make([]string, len(keys))
	for i, key := range keys {
		known[i] = strings.TrimSuffix(key, "!")
	}
	noFaults, f := r.watchFaults(), fields{}
	for _, entry := range r.entries(n) {
		if !slices.Contains(known, entry.key) {
			r.unknown(entry, kind+" key", entry.key, known)
			continue
		}
		f[entry.key] = entry
	}
	if !noFaults() {
		return f // what is missing is probably what was misspelt
	}
	for i, key := range known {
		if key != keys[i] && f[key] == nil {
			r.fault(n, "this %s has no `%s`; add it", kind, key)
		}
	}
	return f
}

// present returns those of the keys that are set.
func (f fields) present(keys ...string) []string {
	return slices.DeleteFunc(keys, func(key string) bool { return f[key] == nil })
}

// listOf reads every item of a list, which may be empty.
func listOf[T any](r *reader, n *node, read func(*node) T) []T {
	if n == nil || n.shape == empty {
		return nil
	}
	if n.shape != list {
		r.fault(n, "%s must be a list; write [one, two], or a line starting with - for each item", quote(n.key))
		return nil
	}
	items := make([]T, len(n.children))
	for i, child := range n.children {
		items[i] = read(child)
	}
	return items
}

// nonEmptyList is listOf for a list that must have an item.
func nonEmptyList[T any](r *reader, n *node, read func(*node) T) []T {
	if n != nil && n.shape != scalar && len(n.children) == 0 {
		r.fault(n, "%s is empty; list at least one", quote(n.key))
		return nil
	}
	return listOf(r, n, read)
}

// text reads a scalar that is not blank. It returns "" only for a nil node or after a fault.
func (r *reader) text(n *node) string {
	switch {
	case n == nil:
	case n.shape == list || n.shape == mapping:
		r.fault(n, "%s needs a single value here; put quotes round text that contains brackets or a colon", quote(n.key))
	case blank(n.text):
		r.fault(n, "%s has no value; give it one or remove it", quote(n.key))
	case hasControl(n.text, "\n\t"):
		r.fault(n, "%s contains a control character; remove it, or use single quotes to keep a backslash", quote(n.key))
	default:
		return n.text
	}
	return ""
}

func (r *reader) line(n *node) string {
	text := r.text(n)
	if !oneLine(text) {
		r.fault(n, "%s must be one line; remove the line breaks and tabs", quote(n.key))
		return ""
	}
	return text
}

// parsed reads a scalar with parse. If that fails, the fault says that the value is not what it wants.
func parsed[T any](r *reader, n *node, wants string, parse func(string) (T, bool)) (zero T) {
	text := r.line(n)
	if text == "" {
		return zero
	}
	value, ok := parse(text)
	if !ok {
		r.fault(n, "%s cannot be %s; write %s", quote(n.key), quote(text), wants)
		return zero
	}
	return value
}

// valid reads text that must pass a test.
func (r *reader) valid(n *node, wants string, test func(string) bool) string {
	return parsed(r, n, wants, func(text string) (string, bool) { return text, test(text) })
}

func (r *reader) oneOf(n *node, what string, known ...string) string {
	text := r.line(n)
	if text != "" && !slices.Contains(known, text) {
		r.unknown(n, what, text, known)
		return ""
	}
	return text
}
