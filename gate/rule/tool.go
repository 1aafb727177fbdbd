package rule

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"assent/approval/policy"
	"assent/approval/policy/pattern"
	"assent/gate/shell"
	"assent/internal/self"
)

// isTool matches a tool's name. Unless exact is set, mcp__shop__refund also matches the names that the same tool gets
// from a Claude Code plugin (mcp__plugin_NAME_shop__refund) and from an agent that does not show where the
// server's name ends (mcp_shop_refund, mcp-shop-refund).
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
	joinedBy := func(separator string) bool {
		return policy.Match("mcp"+separator+strings.Replace(rest, "__", separator, 1), tool)
	}
	return policy.Match(want, tool) || ok && (policy.Match("mcp__plugin_*_"+rest, tool) || joinedBy("_") || joinedBy("-"))
}

// IsMCP reports whether a tool's name is that of an MCP server's tool.
func IsMCP(tool string) bool { return mcpWords(tool) != nil }

// mcpWords returns the words of an MCP tool's name without its server's, or nil for any other tool.
func mcpWords(tool string) (words []operand) {
	if len(tool) < 4 || !strings.EqualFold(tool[:3], "mcp") || !strings.ContainsAny(tool[3:4], "_:-") {
		return nil
	}
	name := tool[4:] // Cursor: MCP:refund
	if rest, ok := strings.CutPrefix(tool[3:], "__"); ok {
		name = after(rest, "__") // Claude Code and Codex: mcp__shop__refund
	} else if tool[3] != ':' {
		name = after(name, tool[3:4]) // mcp_shop_refund or mcp-shop-refund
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

// The words, in the name of a tool or of its server, that tell what its input is.
const (
	shellNames   pattern.Choice = "shell|bash|sh|zsh|terminal|ssh|tmux|iterm"
	runningNames pattern.Choice = "run|exec|execute|start|spawn|call|command|commands|cmd|process|cli"
	otherNames   pattern.Choice = "*sql*|postgres*|query|redis|mongo*|browser|playwright|puppeteer|vscode|editor"
)

// ToolScript returns the shell commands in an MCP tool's input, or "". It goes by the names of the
// tool and of its fields, since a `command` or a `script` is often in some other language.
func ToolScript(tool string, input json.RawMessage) string {
	if mcpWords(tool) == nil {
		return ""
	}
	words := nameWords(tool)
	isShell := slices.ContainsFunc(words, shellNames.Matches)
	values := func(fields ...string) []string {
		var paths []string
		for _, field := range fields {
			paths = append(paths, field, "params."+field, "arguments."+field)
		}
		return inputValues(input, pattern.Choice(strings.Join(paths, "|")))
	}
	lines := values("shell_command", "shellCommand", "bash_command", "cli_command", "command_line", "commandLine")
	if isShell {
		lines = append(lines, values("script", "code")...)
	}
	if isShell || slices.ContainsFunc(words, runningNames.Matches) && !slices.ContainsFunc(words, otherNames.Matches) {
		lines = slices.Concat(lines, commandLine(values("command", "cmd"), values("args", "arguments", "argv")), values("commands"))
	}
	return strings.Join(lines, "\n")
}

// ToolWrites returns the file that a file server's MCP tool changes. A relative path is the server's to resolve, so it is left out.
func ToolWrites(tool string, input json.RawMessage) []string {
	if mcpWords(tool) == nil || !pattern.Choice("*write_file|*edit_file").Matches(tool) {
		return nil
	}
	return slices.DeleteFunc(inputValues(input, "path|file_path"), func(file string) bool {
		return !filepath.IsAbs(file) && !strings.HasPrefix(file, "~/")
	})
}

// commandLine joins a command, given as a script or as a list of words, with any separate arguments.
func commandLine(command, args []string) []string {
	if len(command) == 0 {
		return nil
	}
	line := command[0]
	for _, word := range slices.Concat(command[1:], args) {
		line += " " + self.Quote(word)
	}
	return []string{line}
}
