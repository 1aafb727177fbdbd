package harness

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"assent/gate"
)

// Cursor runs the hooks in Claude Code's settings. It obeys Claude Code's answers, but sends a
// payload of its own, with other names for the events and tools.

// readCursor reads a payload that has a "cursor_version".
func readCursor(o object, getenv func(string) string) (event, error) {
	var e event
	if name := o.need("hook_event_name"); name != "" {
		e.name = strings.ToUpper(name[:1]) + name[1:] // preToolUse is Claude Code's PreToolUse
	}
	switch {
	case e.name == "PreToolUse":
		e.call = readCursorCall(o, getenv)
	case e.name != "BeforeSubmitPrompt" && !runsNothing(e.name):
		o.fail("Cursor's event %.80q is not one that the gate is installed for: remove that hook", o.text("hook_event_name"))
	}
	return e, *o.err
}

func readCursorCall(o object, getenv func(string) string) *gate.Call {
	roots := workspaceRoots(o)
	call := &gate.Call{
		Agent:   "Cursor",
		Session: o.text("conversation_id"),
		Prompt:  o.text("generation_id"),
		// The hook's own working folder is never the call's: Cursor starts it beside the settings file.
		Dir:   cmp.Or(o.text("cwd"), first(roots), getenv("CURSOR_PROJECT_DIR"), getenv("HOME"), getenv("USERPROFILE")),
		Tool:  o.need("tool_name"),
		Input: toolInput(o),
	}
	if o.isText("tool_input") { // an MCP tool's arguments can come as JSON in a string
		call.Input = []byte(o.text("tool_input"))
	}
	if tool, ok := strings.CutPrefix(call.Tool, "MCP:"); ok && o.text("mcp_server_name") != "" {
		call.Tool = "mcp__" + o.text("mcp_server_name") + "__" + tool
	}
	input := o.inner("tool_input", call.Input)
	switch call.Tool {
	case "Shell":
		readTool("shell", input, call)
	case "Delete":
		readTool("delete_file", input, call)
	default:
		readTool(call.Tool, input, call)
	}
	call.Project = projectOf(call, roots)
	return call
}

// workspaceRoots returns the folders that are open. On Windows, Cursor can write one as /C:/shop.
func workspaceRoots(o object) []string {
	roots := o.texts("workspace_roots")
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
