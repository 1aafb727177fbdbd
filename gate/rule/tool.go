package rule

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"assent/approval/policy"
	"assent/approval/policy/pattern"
	"assent/gate/shell"
)

// isTool matches a tool's name. Unless exact is set, mcp__shop__refund also matches the names that the same tool gets
// from a Claude Code plugin (mcp__plugin_NAME_shop__refund) and from Gemini CLI (mcp_shop_refund).
func isTool(want, tool string, exact bool) bool {
	if matches := tool != "" && policy.Match(want, tool); matches || exact || tool == "" {
		return matches
	}
	want, tool = strings.ToLower(want), strings.ToLower(tool)
	rest, ok := strings.CutPrefix(want, "mcp__")
	if name, unplaced := strings.CutPrefix(tool, "mcp:"); ok && unplaced { // Cursor leaves out the server, so it could be any
		_, wanted, named := strings.Cut(rest, "__")
		return !named || policy.Match(wanted, name)
	}
	return policy.Match(want, tool) || ok && (policy.Match("mcp__plugin_*_"+rest, tool) || policy.Match("mcp_"+strings.Replace(rest, "__", "_", 1), tool))
}

// mcpWords returns the words of an MCP tool's name without its server's, or nil for any other tool.
func mcpWords(tool string) (words []operand) {
	if len(tool) < 4 || !strings.EqualFold(tool[:3], "mcp") || tool[3] != '_' && tool[3] != ':' {
		return nil
	}
	name := tool[4:] // Cursor: MCP:refund
	if rest, ok := strings.CutPrefix(tool[3:], "__"); ok {
		name = after(rest, "__") // Claude Code and Codex: mcp__shop__refund
	} else if tool[3] == '_' {
		name = after(name, "_") // Gemini CLI: mcp_shop_refund
	}
	for _, word := range nameWords(name) {
		words = append(words, operand{Word: shell.Word{Text: word, Literal: true}})
	}
	return words
}

func after(text, separator string) string {
	if _, rest, found := strings.Cut(text, separator); found {
		return rest
	}
	return text
}

// nameWords splits delete_dns_record, delete-dns-record and deleteDNSRecord alike.
func nameWords(name string) (words []string) {
	for part := range strings.FieldsFuncSeq(name, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		letters, start := []rune(part), 0
		for i := 1; i < len(letters); i++ {
			if unicode.IsUpper(letters[i]) && (!unicode.IsUpper(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
				words, start = append(words, strings.ToLower(string(letters[start:i]))), i
			}
		}
		words = append(words, strings.ToLower(string(letters[start:])))
	}
	return words
}

func (c *invocation) nameMatches(patterns []string, exact bool) (found certainty) {
	if c.parsed, c.words = true, mcpWords(c.Tool); c.words == nil {
		return no
	}
	for _, text := range patterns {
		if p, err := pattern.Arguments(text); err == nil {
			found = max(found, c.matches(p, exact))
		}
	}
	return found
}

// inputMatches is satisfied by any value of the field, or only by all of them if exact is set.
func (c *invocation) inputMatches(field, want pattern.Choice, exact bool) certainty {
	values := inputValues(c.Input, field)
	if exact {
		return certain(len(values) > 0 && !slices.ContainsFunc(values, func(v string) bool { return !want.Matches(v) }))
	}
	return certain(slices.ContainsFunc(values, want.Matches))
}

// maxPath keeps deeply nested input cheap. A longer path loses its start, so "*.sql" still matches it.
const maxPath = 512

// inputValues returns the values in a tool's input whose path matches field, such as "sql|*.sql". A
// path has dots between its keys, and each item of a list has the list's path.
func inputValues(input json.RawMessage, field pattern.Choice) (values []string) {
	var root any
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil {
		return nil
	}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		path = path[max(len(path)-maxPath, 0):]
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				walk(strings.TrimPrefix(path+"."+key, "."), value[key])
			}
		case []any:
			for _, item := range value {
				walk(path, item)
			}
		default:
			if field.Matches(path) {
				values = append(values, fmt.Sprint(value))
			}
		}
	}
	walk("", root)
	return values
}
