package agent

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"assent/gate"
)

// ToolCall returns the call that an agent would make in dir to a tool, given its input as a JSON object.
func ToolCall(dir, tool string, input []byte) (gate.Call, error) {
	call, fields := gate.Call{Dir: dir, Tool: tool, Input: input}, ParseObject(input)
	if ReadTool(tool, fields, &call); fields.Err() != nil {
		return gate.Call{}, fmt.Errorf("the input of %.80q cannot be read: %w", tool, fields.Err())
	}
	return call, nil
}

// ReadTool fills in what a tool does with its input, and reports whether it knows the tool.
// Models are trained on the same few tools, so one list serves every agent and a user's own loop.
// An agent with other names translates them to these.
func ReadTool(tool string, input Object, call *gate.Call) bool {
	switch tool {
	case "Bash", "run_shell_command", "shell", "shell_command", "local_shell", "exec_command":
		if !ReadShell(input, call) {
			input.Fail(`the shell tool %s has no "command"`, call.Tool)
		}
		call.PowerShell = runtime.GOOS == "windows"
	case "Monitor":
		if !ReadShell(input, call) && !input.Has("ws") { // it can watch a WebSocket instead
			input.Fail(`the shell tool Monitor has no "command"`)
		}
	case "PowerShell":
		call.Script, call.PowerShell = input.Need("command"), true
	case "Write", "Edit", "MultiEdit", "write_file", "edit_file", "create_file", "delete_file", "replace":
		call.Writes = []string{input.Need(input.OneOf("file_path", "path"))}
	case "NotebookEdit":
		call.Writes = []string{input.Need("notebook_path")}
	case "str_replace_based_edit_tool", "str_replace_editor":
		if input.Text("command") != "view" {
			call.Writes = []string{input.Need("path")}
		}
	case "apply_patch":
		readPatch(input, call)
	case "Skill":
		call.Slash, call.Arguments = SlashName(input.Need("skill")), input.Text("args")
	case "activate_skill":
		call.Slash = SlashName(input.Need("name"))
	case "SlashCommand":
		call.Slash, call.Arguments = TypedCommand("/" + SlashName(input.Need("command")))
	default:
		return false
	}
	return true
}

// MCPTool turns the name that an agent makes of a server's and its tool's, with separator between them,
// into mcp__SERVER__TOOL. It reports false unless exactly one of servers fits.
func MCPTool(joined, separator string, servers []string) (name string, ok bool) {
	for _, server := range servers {
		if tool, fits := strings.CutPrefix(joined, strings.Map(inToolName, server)+separator); fits {
			other := name
			if name = "mcp__" + server + "__" + tool; other != "" && other != name {
				return "", false
			}
		}
	}
	return name, name != ""
}

// inToolName replaces a character that models' APIs do not allow in a tool's name.
func inToolName(r rune) rune {
	if r == '-' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return r
	}
	return '_'
}

// ReadShell reads a script or an argument list, and reports whether there was one.
func ReadShell(input Object, call *gate.Call) bool {
	key := input.OneOf("command", "cmd", "commands")
	switch {
	case !input.isList(key):
		call.Script = input.Text(key)
	case key == "commands":
		call.Script = strings.Join(input.Texts(key), "\n")
	default:
		call.Script = joinArguments(input.Texts(key))
	}
	if call.Script == "" {
		return false
	}
	if input.isList("args") {
		call.Script += " " + joinArguments(input.Texts("args"))
	}
	MoveTo(input.Text(input.OneOf("dir_path", "workdir", "working_directory", "cwd")), call)
	if strings.Contains(call.Script, "apply_patch") { // a patch can also come as a heredoc
		call.Writes = patchedFiles(call.Script)
	}
	return true
}

// MoveTo sets the folder that a call works in. dir may be relative to the present one, or empty.
func MoveTo(dir string, call *gate.Call) {
	if filepath.IsAbs(dir) {
		call.Dir = dir
	} else if dir != "" {
		call.Dir = filepath.Join(call.Dir, dir)
	}
}

// PatchInput wraps a bare patch, which some agents pass on in place of a JSON object.
func PatchInput(text string) []byte {
	if json.Valid([]byte(text)) {
		return []byte(text)
	}
	input, _ := json.Marshal(map[string]string{"input": text}) // a string always encodes
	return input
}

func joinArguments(args []string) string {
	for i, arg := range args {
		if arg == "" || strings.Trim(arg, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:@-") != "" {
			args[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(args, " ")
}

func readPatch(input Object, call *gate.Call) {
	if key := input.OneOf("command", "input", "patch", "patchText", "path"); key == "path" {
		call.Writes = []string{input.Need(key)}
	} else if call.Writes = patchedFiles(input.Need(key)); call.Writes == nil {
		input.Fail("the patch names no file")
	}
}

// patchedFiles lists what a patch for apply_patch adds, changes, removes or moves onto.
func patchedFiles(patch string) (files []string) {
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if file, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				files = append(files, strings.TrimSpace(file))
			}
		}
	}
	return files
}

// ExtendTimeout gives a command ten minutes, where its input has a "timeout" in milliseconds. The default is two.
func ExtendTimeout(input map[string]json.RawMessage) {
	given, _ := strconv.ParseInt(string(input["timeout"]), 10, 64)
	if least := (10 * time.Minute).Milliseconds(); given < least && string(input["run_in_background"]) != "true" {
		input["timeout"] = strconv.AppendInt(nil, least, 10)
	}
}
