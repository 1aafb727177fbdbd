// Package cursor describes Cursor, from its documentation: none of this has been run against it.
package cursor

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"assent/gate"
	"assent/gate/agent"
	"assent/gate/install"
)

const name, title = "cursor", "Cursor"

const toolEvent, promptEvent, startEvent = "preToolUse", "beforeSubmitPrompt", "sessionStart"

// safeTimeout is short because reports differ on whether Cursor reads a timeout as seconds or milliseconds,
// and it runs the call if a borrowed hook times out. The hooks' 86400 is longer than this in either unit.
const safeTimeout = time.Minute

// Agent returns the description, given the name of the agent whose hooks Cursor also runs.
func Agent(borrows string) agent.Agent {
	return agent.Agent{
		Name: name, MCPClient: name,
		Profile: gate.Profile{
			Title:         title,
			SettingsNames: []string{"**/.cursor", "**/.cursor/hooks.json"},
			SettingsPaths: []string{"/etc/cursor", "/Library/Application Support/Cursor"},
			Notes:         ".cursor/plans/* .cursor/projects/*",
		},
		// There is no Rewriting: a new command is not known to be obeyed, and the shell outlives a call.
		Protocol: agent.Protocol{
			Read: read, Answer: answer, Timeout: safeTimeout,
			Borrowing: &agent.Borrowing{
				From: borrows, Answer: borrowedAnswer,
				Sent:   func(payload agent.Object, _ func(string) string) bool { return payload.Has("cursor_version") },
				CallID: func(payload agent.Object) string { return payload.Text("tool_use_id") },
			},
		},
		Installer: func(m install.Machine) install.Installer { return layout(m) },
	}
}

// read gives events their common names: preToolUse is PreToolUse.
func read(payload agent.Object, getenv func(string) string) (event string, call *gate.Call) {
	own := payload.Need("hook_event_name")
	if own != "" {
		event = strings.ToUpper(own[:1]) + own[1:]
	}
	switch {
	case event == "PreToolUse":
		call = readCall(payload, getenv)
	case event == "BeforeSubmitPrompt":
		event, call = "UserPromptSubmit", commonCall(payload, getenv)
		call.Typed, call.Project = true, first(workspaceRoots(payload))
		call.Slash, call.Arguments = agent.TypedCommand(payload.Text("prompt"))
	case !agent.RunsNothing(event):
		payload.Fail("Cursor's event %.80q is not one that the gate is installed for: remove that hook", own)
	}
	return event, call
}

func commonCall(o agent.Object, getenv func(string) string) *gate.Call {
	return &gate.Call{
		Session: o.Text("conversation_id"),
		Prompt:  o.Text("generation_id"),
		// The hook's own working folder is never the call's: Cursor starts it beside the settings file.
		Dir: cmp.Or(o.Text("cwd"), first(workspaceRoots(o)), getenv("CURSOR_PROJECT_DIR"), getenv("HOME"), getenv("USERPROFILE")),
	}
}

func readCall(o agent.Object, getenv func(string) string) *gate.Call {
	call := commonCall(o, getenv)
	call.Tool, call.Input = o.Need("tool_name"), agent.ToolInput(o)
	if o.IsText("tool_input") && call.Tool == "ApplyPatch" {
		call.Input = agent.PatchInput(o.Text("tool_input"))
	} else if o.IsText("tool_input") { // an MCP tool's arguments can come as JSON in a string
		call.Input = []byte(o.Text("tool_input"))
	}
	if tool, ok := strings.CutPrefix(call.Tool, "MCP:"); ok && o.Text("mcp_server_name") != "" {
		call.Tool = "mcp__" + o.Text("mcp_server_name") + "__" + tool
	}
	input := o.Inner("tool_input", call.Input)
	switch call.Tool {
	case "Shell":
		agent.ReadTool("shell", input, call)
	case "Delete", "StrReplace":
		agent.ReadTool("Write", input, call)
	case "ApplyPatch":
		agent.ReadTool("apply_patch", input, call)
	default:
		agent.ReadTool(call.Tool, input, call)
	}
	call.Project = projectOf(call, workspaceRoots(o))
	return call
}

type hookOutput struct {
	agent.HookOutput
	Permission   string `json:"permission,omitempty"`
	Continue     *bool  `json:"continue,omitempty"`
	AgentMessage string `json:"agent_message,omitempty"`
	UserMessage  string `json:"user_message,omitempty"`
}

// answer always prints something: under failClosed, silence blocks the call. For a tool, "allow" is the
// only documented answer that does not. By the word of Cursor's staff, it does not skip Cursor's own prompt.
func answer(event string, v gate.Verdict, _ json.RawMessage) any {
	switch refused := v.Decision == gate.Refused; {
	case event == "PreToolUse" && refused:
		return hookOutput{Permission: "deny", AgentMessage: v.Reason, UserMessage: v.Reason}
	case event == "PreToolUse":
		return hookOutput{Permission: "allow"}
	case event == "UserPromptSubmit":
		return hookOutput{Continue: new(!refused), UserMessage: v.Reason}
	}
	return hookOutput{}
}

// borrowedAnswer refuses a tool in both layouts: Cursor maps the common layout's reason to the user's message, not the model's.
func borrowedAnswer(event string, v gate.Verdict, newInput json.RawMessage) any {
	if event != "PreToolUse" || v.Decision != gate.Refused {
		return agent.CommonAnswer(event, v, newInput)
	}
	common := agent.HookOutput{Permission: agent.Permission{Event: event, Decision: "deny", Reason: v.Reason}}
	return hookOutput{HookOutput: common, Permission: "deny", AgentMessage: v.Reason, UserMessage: v.Reason}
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
