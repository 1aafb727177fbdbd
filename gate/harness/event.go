package harness

import (
	"strings"
	"unicode"

	"assent/gate"
)

// An event is one hook payload. Its call is nil if it is neither a prompt nor able to run anything.
type event struct {
	name string
	call *gate.Call
}

func (d dialect) read(payload []byte, getenv func(string) string) (event, error) {
	o := parseObject(payload)
	if d.agent == "Claude Code" && o.has("cursor_version") {
		return readCursor(o, getenv)
	}
	e := event{name: o.need("hook_event_name")}
	call := gate.Call{
		Agent:      d.agent,
		Session:    o.text("session_id"),
		Prompt:     o.text("prompt_id"),
		Dir:        o.text("cwd"),
		Project:    getenv(d.projectVariable),
		Transcript: o.text("transcript_path"),
	}
	switch {
	case e.name == d.toolEvent:
		readToolEvent(o, &call)
		e.call = &call
	case e.name == d.promptEvent:
		if readPromptEvent(o, &call); call.Typed || call.Slash != "" || len(call.Mentions) > 0 {
			e.call = &call
		}
	case !runsNothing(e.name):
		o.fail("the event %.80q is not one of its own: check --harness, or run `assent gate install` again", e.name)
	}
	return e, *o.err
}

func readToolEvent(o object, call *gate.Call) {
	call.Tool, call.Input = o.need("tool_name"), toolInput(o)
	// Gemini's own name for an MCP tool is ambiguous, and one rule should hold in every harness.
	if mcp := o.object("mcp_context"); mcp.has("server_name") {
		call.Tool = "mcp__" + mcp.need("server_name") + "__" + mcp.need("tool_name")
	}
	readTool(call.Tool, o.object("tool_input"), call)
}

func toolInput(o object) []byte {
	if !o.has("tool_input") {
		return []byte("{}")
	}
	return o.raw("tool_input")
}

func readPromptEvent(o object, call *gate.Call) {
	call.Typed = !o.has("agent_id") // Codex reports a subagent's task as a prompt
	if o.text("hook_event_name") == "UserPromptExpansion" {
		call.Slash, call.Arguments = slashName(o.need("command_name")), o.text("command_args")
		return
	}
	if !o.has("prompt") {
		o.fail(`"prompt" is missing`)
	}
	prompt := o.text("prompt")
	call.Slash, call.Arguments = typedCommand(prompt)
	for word := range strings.FieldsSeq(strings.TrimPrefix(strings.TrimSpace(prompt), "$")) { // Codex takes $skill anywhere
		if skill, ok := strings.CutPrefix(strings.TrimRight(word, ".,;:!?)"), "$"); ok && call.Agent == "Codex" && skill != "" {
			call.Mentions, call.Arguments = append(call.Mentions, skill), prompt
		}
	}
}

// typedCommand splits "/cycle 3", or "$cycle 3" as Codex writes a skill. A path is no command.
func typedCommand(line string) (name, arguments string) {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "/") && !strings.HasPrefix(line, "$") {
		return "", ""
	}
	name = line[1:]
	if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
		name, arguments = name[:i], strings.TrimSpace(name[i:])
	}
	if strings.Contains(name, "/") {
		return "", ""
	}
	return name, arguments
}

func slashName(name string) string { return strings.TrimPrefix(strings.TrimSpace(name), "/") }

// runsNothing lists the events that only report, or whose call reaches the gate by another event.
func runsNothing(event string) bool {
	switch event {
	case "SessionStart", "SessionEnd", "Setup", "Notification", "Stop", "StopFailure", "UserPromptSubmit",
		"PostToolUse", "PostToolUseFailure", "PostToolBatch", "PermissionRequest", "PermissionDenied",
		"SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "InstructionsLoaded", "ConfigChange",
		"CwdChanged", "FileChanged", "TaskCreated", "TaskCompleted", "TeammateIdle",
		"AfterTool", "AfterAgent", "BeforeModel", "AfterModel", "BeforeToolSelection", "PreCompress":
		return true
	}
	return false
}
