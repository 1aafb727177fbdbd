package policy

import (
	"iter"
	"strings"
	"sync"

	"assent/approval/client"
	"assent/approval/policy/pattern"
)

// A PackIndex finds a pack's rules and programs by their indentation alone, because a hook has no time
// to parse the YAML of a whole pack. A test checks that it agrees with the parser on every pack.
type PackIndex struct {
	name                    string
	unless, programs, rules string // the text of each section

	byProgram memo[[]*PackEntry]
	shared    memo[Pack]
	parsed    memo[client.Rule]
}

// A PackEntry is a rule that has not been parsed yet.
type PackEntry struct {
	// Patterns has those of the rule's patterns that were asked for.
	Patterns []string

	index *PackIndex
	text  string
}

var packIndexes memo[*PackIndex]

// IndexOf returns a pack's index, which is empty if there is no such pack.
func IndexOf(pack string) *PackIndex {
	text := packText(pack)
	if text == "" {
		return &PackIndex{name: pack}
	}
	return packIndexes.get(pack, func() *PackIndex {
		x := &PackIndex{name: pack}
		head, rules, _ := strings.Cut(text, "\nrules:")
		head, x.programs, _ = strings.Cut(head, "\nprograms:")
		_, x.unless, _ = strings.Cut(head, "\nunless:")
		x.rules = rules
		return x
	})
}

const ruleStart = "\n  - id:"

// entries yields each rule's id and text.
func (x *PackIndex) entries() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		_, rules, found := strings.Cut(x.rules, ruleStart)
		for text := range strings.SplitSeq(rules, ruleStart) {
			if id, _, _ := strings.Cut(text, "\n"); !found || !yield(unquoted(id), text) {
				return
			}
		}
	}
}

// Naming returns the rules with a pattern that names a program, given in lower case. Those for any
// program are found only under "*".
func (x *PackIndex) Naming(program string) []*PackEntry {
	return x.byProgram.get(program, func() []*PackEntry {
		return x.find("\n    match:", func(text string) bool {
			names := programsOf(text)
			return (names != "*" || program == "*") && namesProgram(names, program)
		})
	})
}

// ForTools returns the rules with `mcp`.
func (x *PackIndex) ForTools() []*PackEntry {
	return x.find("\n    mcp:", func(string) bool { return true })
}

func (x *PackIndex) find(key string, wanted func(pattern string) bool) (found []*PackEntry) {
	for _, text := range x.entries() {
		var patterns []string
		for value := range valuesOf(text, key) {
			if wanted(value) {
				patterns = append(patterns, value)
			}
		}
		if patterns != nil {
			found = append(found, &PackEntry{patterns, x, text})
		}
	}
	return found
}

// Rule parses the rule, less its examples.
func (e *PackEntry) Rule() client.Rule {
	text, _, _ := strings.Cut(e.text, "\n    examples:") // they come last
	return e.index.parsed.get(text, func() client.Rule { return mustParsePack(e.index.name, "rules:"+ruleStart+text).Rules[0] })
}

// Describes reports whether the pack's `programs` has this one.
func (x *PackIndex) Describes(program string) bool { return x.describing(program) != "" }

// Shared parses what all the pack's rules know of one program. The result has no rules.
func (x *PackIndex) Shared(program string) Pack {
	text := "programs:\n" + x.describing(program)
	if x.unless != "" {
		text += "\nunless:" + x.unless
	}
	return x.shared.get(text, func() Pack { return mustParsePack(x.name, text) })
}

// describing returns the items of `programs` that name a program.
func (x *PackIndex) describing(program string) string {
	var text strings.Builder
	wanted := false
	for line := range strings.Lines(x.programs) {
		if key, indented := strings.CutPrefix(line, "  "); indented && strings.IndexAny(key, " #\r\n") != 0 {
			names, _, _ := strings.Cut(key, ":")
			wanted = namesProgram(unquoted(names), program)
		}
		if wanted {
			text.WriteString(line)
		}
	}
	return text.String()
}

// namesProgram reports whether names matches program. It rejects most with a substring test, which relies on packs
// writing programs in lower case.
func namesProgram(names, program string) bool {
	return (strings.Contains(names, program) || strings.Contains(names, "*")) && pattern.Choice(names).Matches(program)
}

// programsOf finds a pattern's program without parsing the rest.
func programsOf(text string) string {
	first, rest, _ := strings.Cut(text, " ")
	if strings.Contains(first, "=") {
		return programsOf(rest)
	}
	return first
}

// valuesOf yields the value on a key's own line, or else the items on the lines below it.
func valuesOf(text, key string) iter.Seq[string] {
	return func(yield func(string) bool) {
		_, text, _ := strings.Cut(text, key)
		first, rest, _ := strings.Cut(text, "\n")
		if value := unquoted(first); value != "" {
			yield(value)
			return
		}
		for line := range strings.Lines(rest) {
			if item, listed := strings.CutPrefix(line, "      - "); listed && !yield(unquoted(item)) || !listed && unquoted(line) != "" {
				return
			}
		}
	}
}

// unquoted returns a YAML scalar without its quotes or a trailing comment.
func unquoted(value string) string {
	if i := strings.IndexByte(value, '#'); i > 0 && value[i-1] == ' ' {
		value = value[:i]
	}
	if value = strings.TrimSpace(value); len(value) > 1 && (value[0] == '"' || value[0] == '\'') {
		return value[1 : len(value)-1]
	}
	return value
}

// A memo computes the value for each key once.
type memo[T any] struct {
	mu     sync.Mutex
	values map[string]T
}

func (m *memo[T]) get(key string, compute func() T) T {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, found := m.values[key]
	if !found {
		if value = compute(); m.values == nil {
			m.values = map[string]T{}
		}
		m.values[key] = value
	}
	return value
}
