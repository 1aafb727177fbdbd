package rule

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"assent/approval/policy/pattern"
	"assent/internal/self"
)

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
