package copilot

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"

	"assent/gate"
	"assent/gate/agent"
	"assent/gate/install"
	"assent/gate/settings"
)

// Copilot CLI has two layouts of payload. Its own names no event. The common one goes to borrowed hooks,
// with other names for the tools. Both are read as the same call.

const commonToolEvent, commonPromptEvent = "PreToolUse", "UserPromptSubmit"

func read(payload agent.Object, getenv func(string) string) (event string, call *gate.Call) {
	text := func(keys ...string) string { return payload.Text(payload.OneOf(keys...)) }
	parent := text("parentAgentId", "parent_agent_id") // a subagent has a session id of its own
	call = &gate.Call{Session: cmp.Or(parent, text("sessionId", "session_id")), Dir: payload.Text("cwd")}
	m := install.Machine{Getenv: getenv}
	call.Transcript = transcript(m, call.Session)
	switch event = eventOf(payload); event {
	case commonToolEvent:
		readTool(payload, m, call)
	case commonPromptEvent:
		call.Typed = parent == ""
		call.Slash, call.Arguments = agent.TypedCommand(payload.Text("prompt"))
	default:
		return event, nil
	}
	return event, call
}

func eventOf(payload agent.Object) string {
	switch {
	case payload.Has("hook_event_name"):
		return payload.Text("hook_event_name")
	case payload.Has("toolName"):
		return commonToolEvent
	case payload.Has("prompt"):
		return commonPromptEvent
	case payload.Has("source"):
		return install.SessionStart
	}
	return ""
}

// readTool reads only the keys that each tool obeys. Another, such as a "workdir", would mislead the gate.
func readTool(payload agent.Object, m install.Machine, call *gate.Call) {
	key := payload.OneOf("toolArgs", "tool_input")
	if call.Input = payload.Raw(key); call.Input == nil {
		call.Input = []byte("{}")
	} else if payload.IsText(key) {
		call.Input = agent.PatchInput(payload.Text(key))
	}
	input := payload.Inner(key, call.Input)
	if call.Tool = payload.Need(payload.OneOf("toolName", "tool_name")); payload.Has("tool_name") {
		call.Tool = ownName(call.Tool, input)
	}
	switch call.Tool {
	case "bash", "powershell":
		call.Script, call.PowerShell = input.Need("command"), call.Tool == "powershell"
	case "write_bash", "write_powershell": // keys typed into a shell that is already running
		call.Script, call.PowerShell = strings.ReplaceAll(input.Need("input"), "{enter}", "\n"), call.Tool == "write_powershell"
	case "run_in_terminal": // VS Code's
		call.Script, call.PowerShell = input.Need("command"), runtime.GOOS == "windows"
	case "create", "edit":
		call.Writes = []string{input.Need("path")}
	case "create_file", "replace_string_in_file", "insert_edit_into_file": // VS Code's
		call.Writes = []string{input.Need("filePath")}
	case "str_replace_editor", "apply_patch":
		agent.ReadTool(call.Tool, input, call)
	case "skill":
		call.Slash = agent.SlashName(input.Need("skill"))
	default:
		call.Tool = mcpName(call.Tool, m)
	}
}

// ownName undoes the renaming of the tools that run or write something.
func ownName(tool string, input agent.Object) string {
	switch {
	case tool == "Bash" && runtime.GOOS == "windows":
		return "powershell"
	case tool == "Bash":
		return "bash"
	case tool == "Write":
		return "create"
	case tool == "Edit" && !input.Has("path"):
		return "apply_patch"
	case tool == "Edit" && input.Has("command"):
		return "str_replace_editor"
	case tool == "Edit":
		return "edit"
	}
	return tool
}

// mcpName renames an MCP tool, which is called SERVER-TOOL. No other tool has a hyphen. If the settings
// do not show which hyphen is meant, the name that is returned matches a rule for any of them.
func mcpName(tool string, m install.Machine) string {
	server, rest, found := strings.Cut(tool, "-")
	if !found {
		return tool
	}
	servers := []string{server}
	if strings.Contains(rest, "-") {
		servers = knownServers(m)
	}
	if name, ok := agent.MCPTool(tool, "-", servers); ok {
		return name
	}
	return "mcp-" + tool
}

func knownServers(m install.Machine) []string {
	servers, project := []string{"github-mcp-server"}, m.Getenv(projectVariable)
	for _, path := range []string{serversFile(m), filepath.Join(project, ".mcp.json"), filepath.Join(project, ".github", "mcp.json")} {
		servers = append(servers, settings.Load(path).Keys("/mcpServers")...)
	}
	return servers
}
