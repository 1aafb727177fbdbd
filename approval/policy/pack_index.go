package policy

import (
	"embed"
	"strings"
	"sync"

	"assent/approval/client"
	"assent/approval/policy/pattern"
)

//go:embed packs/*.yaml
var packFiles embed.FS

func packText(name string) string {
	text, _ := packFiles.ReadFile("packs/" + name + ".yaml") // no such pack has no rules
	return string(text)
}

// A PackIndex finds a pack's rules and programs by their indentation alone, because a hook has no time
// to parse the YAML of a whole pack. A test checks that it agrees with the parser on every pack.
type PackIndex struct {
	Rules []*PackEntry

	name, unless string
	programs     []*PackEntry
	shared       sync.Map // a program's name to its Pack
}

// A PackEntry is the text of one rule, or of one item of `programs`.
type PackEntry struct {
	// Match and MCP are the rule's patterns.
	Match, MCP []string

	pack, id, text string
	once           sync.Once
	rule           client.Rule
}

var packIndexes sync.Map

// IndexOf returns a pack's index, which is empty if there is no such pack.
func IndexOf(pack string) *PackIndex {
	index, found := packIndexes.Load(pack)
	if !found {
		text := packText(pack)
		if text == "" {
			return &PackIndex{name: pack}
		}
		index, _ = packIndexes.LoadOrStore(pack, newPackIndex(pack, text))
	}
	return index.(*PackIndex)
}

func newPackIndex(name, text string) *PackIndex {
	index := &PackIndex{name: name}
	for section := range blocks(text, 0) {
		switch key, body, _ := strings.Cut(section, ":"); key {
		case "unless":
			index.unless = section
		case "programs":
			for program := range blocks(body, 2) {
				names, _, _ := strings.Cut(program, ":")
				index.programs = append(index.programs, &PackEntry{id: unquoted(names), text: program})
			}
		case "rules":
			for rule := range blocks(body, 2) {
				index.Rules = append(index.Rules, newRuleEntry(name, rule))
			}
		}
	}
	return index
}

func newRuleEntry(pack, text string) *PackEntry {
	text, _, _ = strings.Cut(text, "\n    examples:") // they come last
	first, _, _ := strings.Cut(text, "\n")
	return &PackEntry{
		pack: pack, text: text, id: unquoted(strings.TrimPrefix(first, "  - id:")),
		Match: valuesOf(text, "\n    match:"), MCP: valuesOf(text, "\n    mcp:"),
	}
}

// Rule parses the rule, less its examples.
func (e *PackEntry) Rule() client.Rule {
	e.once.Do(func() { e.rule = mustParsePack(e.pack, "rules:\n"+e.text).Rules[0] })
	return e.rule
}

// Describes reports whether the pack's `programs` has this one.
func (x *PackIndex) Describes(program string) bool {
	for _, entry := range x.programs {
		if pattern.Choice(entry.id).Matches(program) {
			return true
		}
	}
	return false
}

// Shared parses what all the pack's rules know of one program. The result has no rules.
func (x *PackIndex) Shared(program string) Pack {
	var text strings.Builder
	for _, entry := range x.programs {
		if pattern.Choice(entry.id).Matches(program) {
			text.WriteString(entry.text)
		}
	}
	pack, found := x.shared.Load(text.String())
	if !found {
		pack, _ = x.shared.LoadOrStore(text.String(), mustParsePack(x.name, x.unless+"programs:\n"+text.String()))
	}
	return pack.(Pack)
}

// blocks yields each line that has exactly this indentation, with the lines up to the next such.
func blocks(text string, indent int) func(func(string) bool) {
	return func(yield func(string) bool) {
		start, at := -1, 0
		for line := range strings.Lines(text) {
			if len(line) > indent && line[indent] > ' ' && line[indent] != '#' && line[:indent] == "  "[:indent] {
				if start >= 0 && !yield(text[start:at]) {
					return
				}
				start = at
			}
			at += len(line)
		}
		if start >= 0 {
			yield(text[start:])
		}
	}
}

// valuesOf returns the value on a key's own line, or else the items on the lines below it.
func valuesOf(text, key string) (values []string) {
	_, text, found := strings.Cut(text, key)
	if !found {
		return nil
	}
	first, rest, _ := strings.Cut(text, "\n")
	if value := unquoted(first); value != "" {
		return []string{value}
	}
	for line := range strings.Lines(rest) {
		if item, ok := strings.CutPrefix(line, "      - "); ok {
			values = append(values, unquoted(item))
		} else if unquoted(line) != "" {
			break
		}
	}
	return values
}

func unquoted(value string) string {
	value, _, _ = strings.Cut(value, " #")
	return strings.Trim(value, " \"'\r\n")
}
