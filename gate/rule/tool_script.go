package rule

import (
	"encoding/json"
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
	fields := "shell_command|shellcommand|bash_command|cli_command|command_line|commandline"
	switch {
	case slices.ContainsFunc(words, shellNames.Matches):
		fields += "|command|cmd|commands|script|code"
	case slices.ContainsFunc(words, runningNames.Matches) && !slices.ContainsFunc(words, otherNames.Matches):
		fields += "|command|cmd|commands"
	}
	var lines []string
	for field := range strings.SplitSeq(fields, "|") {
		values := inputValues(input, pattern.Choice(field+"|params."+field+"|arguments."+field))
		if field == "command" || field == "cmd" {
			values = commandLine(values, inputValues(input, "args|arguments|argv"))
		}
		lines = append(lines, values...)
	}
	return strings.Join(lines, "\n")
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
