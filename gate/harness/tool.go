package harness

import (
	"path/filepath"
	"runtime"
	"strings"

	"assent/gate"
)

// readTool fills in what a tool does with its input, and reports whether it knows the tool.
// The harnesses' names do not clash, so one list serves them all.
func readTool(tool string, input object, call *gate.Call) bool {
	switch tool {
	case "Bash", "run_shell_command", "shell", "shell_command", "local_shell", "exec_command":
		if !readShell(input, call) {
			input.fail(`the shell tool %s has no "command"`, call.Tool)
		}
		call.PowerShell = runtime.GOOS == "windows" && call.Agent != "Claude Code"
	case "Monitor":
		if !readShell(input, call) && !input.has("ws") { // it can watch a WebSocket instead
			input.fail(`the shell tool Monitor has no "command"`)
		}
	case "PowerShell":
		call.Script, call.PowerShell = input.need("command"), true
	case "Write", "Edit", "MultiEdit", "write_file", "edit_file", "create_file", "delete_file", "replace":
		call.Writes = []string{input.need(firstKey(input, "file_path", "path"))}
	case "NotebookEdit":
		call.Writes = []string{input.need("notebook_path")}
	case "str_replace_based_edit_tool", "str_replace_editor":
		if input.text("command") != "view" {
			call.Writes = []string{input.need("path")}
		}
	case "apply_patch":
		readPatch(input, call)
	case "Skill":
		call.Slash, call.Arguments = slashName(input.need("skill")), input.text("args")
	case "activate_skill":
		call.Slash = slashName(input.need("name"))
	case "SlashCommand":
		call.Slash, call.Arguments = typedCommand("/" + slashName(input.need("command")))
	default:
		return false
	}
	return true
}

// firstKey returns the one of keys that input has, or else the first. Having two is a fault,
// since the gate cannot know which the tool obeys.
func firstKey(input object, keys ...string) string {
	found := ""
	for _, key := range keys {
		if !input.has(key) {
			continue
		}
		if found != "" {
			input.fail("it has both %q and %q", found, key)
		}
		found = key
	}
	if found == "" {
		return keys[0]
	}
	return found
}

// readShell reads a script or an argument list, and reports whether there was one.
func readShell(input object, call *gate.Call) bool {
	key := firstKey(input, "command", "cmd", "commands")
	switch {
	case !input.isList(key):
		call.Script = input.text(key)
	case key == "commands":
		call.Script = strings.Join(input.texts(key), "\n")
	default:
		call.Script = joinArguments(input.texts(key))
	}
	if call.Script == "" {
		return false
	}
	if input.isList("args") {
		call.Script += " " + joinArguments(input.texts("args"))
	}
	if dir := input.text(firstKey(input, "dir_path", "workdir", "working_directory", "cwd")); filepath.IsAbs(dir) {
		call.Dir = dir
	} else if dir != "" {
		call.Dir = filepath.Join(call.Dir, dir)
	}
	if strings.Contains(call.Script, "apply_patch") { // Codex also takes a patch as a heredoc
		call.Writes = patchedFiles(call.Script)
	}
	return true
}

func joinArguments(args []string) string {
	for i, arg := range args {
		if arg == "" || strings.Trim(arg, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:@-") != "" {
			args[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(args, " ")
}

func readPatch(input object, call *gate.Call) {
	if key := firstKey(input, "command", "input", "patch", "path"); key == "path" {
		call.Writes = []string{input.need(key)}
	} else if call.Writes = patchedFiles(input.need(key)); call.Writes == nil {
		input.fail("the patch names no file")
	}
}

// patchedFiles lists what a patch in Codex's format adds, changes, removes or moves onto.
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
