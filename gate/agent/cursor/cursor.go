// Package cursor describes Cursor. The gate is not installed in it: Cursor runs the hooks in another
// agent's settings. It obeys the common answers, but its payloads have other names for events and tools.
package cursor

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"assent/gate"
	"assent/gate/agent"
)

// Agent returns the description, given the name of the agent whose hooks Cursor runs.
func Agent(borrows string) agent.Agent {
	return agent.Agent{
		Name: "cursor",
		Profile: gate.Profile{
			Title:         "Cursor",
			SettingsNames: []string{"**/.cursor/hooks.json"},
			SettingsPaths: []string{"/etc/cursor"},
			Notes:         ".cursor/plans/* .cursor/projects/*",
		},
		// There is no Rewriting: a new command is not known to be obeyed, and the shell outlives a call.
		Protocol: agent.Protocol{
			Read: read, Answer: agent.CommonAnswer,
			Borrows: borrows, Sent: func(payload agent.Object) bool { return payload.Has("cursor_version") },
		},
	}
}

// read gives events their common names: preToolUse is PreToolUse.
func read(payload agent.Object, getenv func(string) string) (event string, call *gate.Call) {
	name := payload.Need("hook_event_name")
	if name != "" {
		event = strings.ToUpper(name[:1]) + name[1:]
	}
	switch {
	case event == "PreToolUse":
		call = readCall(payload, getenv)
	case event == "BeforeSubmitPrompt":
		event = "UserPromptSubmit"
	case !agent.RunsNothing(event):
		payload.Fail("Cursor's event %.80q is not one that the gate is installed for: remove that hook", name)
	}
	return event, call
}

func readCall(o agent.Object, getenv func(string) string) *gate.Call {
	roots := workspaceRoots(o)
	call := &gate.Call{
		Session: o.Text("conversation_id"),
		Prompt:  o.Text("generation_id"),
		// The hook's own working folder is never the call's: Cursor starts it beside the settings file.
		Dir:   cmp.Or(o.Text("cwd"), first(roots), getenv("CURSOR_PROJECT_DIR"), getenv("HOME"), getenv("USERPROFILE")),
		Tool:  o.Need("tool_name"),
		Input: agent.ToolInput(o),
	}
	if o.IsText("tool_input") { // an MCP tool's arguments can come as JSON in a string
		call.Input = []byte(o.Text("tool_input"))
	}
	if tool, ok := strings.CutPrefix(call.Tool, "MCP:"); ok && o.Text("mcp_server_name") != "" {
		call.Tool = "mcp__" + o.Text("mcp_server_name") + "__" + tool
	}
	input := o.Inner("tool_input", call.Input)
	switch call.Tool {
	case "Shell":
		agent.ReadTool("shell", input, call)
	case "Delete":
		agent.ReadTool("delete_file", input, call)
	default:
		agent.ReadTool(call.Tool, input, call)
	}
	call.Project = projectOf(call, roots)
	return call
}

// workspaceRoots returns the folders that are open. On Windows, Cursor can write one as /C:/shop.
func workspaceRoots(o agent.Object) []string {
	roots := o.Texts("workspace_roots")
	for i, root := range roots {
		if rest := strings.TrimPrefix(root, "/"); filepath.VolumeName(rest) != "" {
			roots[i] = rest
		}
	}
	return roots
}

// projectOf picks the open folder that the call works in, so that this folder's rules apply.
func projectOf(call *gate.Call, roots []string) string {
	place := call.Dir
	if file := first(call.Writes); filepath.IsAbs(file) {
		place = file
	}
	around := slices.DeleteFunc(slices.Clone(roots), func(root string) bool {
		path, err := filepath.Rel(root, place)
		return err != nil || !filepath.IsLocal(path)
	})
	if len(around) == 0 {
		return first(roots)
	}
	return slices.MaxFunc(around, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}
