package agent

import (
	"encoding/json"
	"strings"
	"unicode"

	"assent/gate"
)

// Most agents lay out their hooks' payloads alike. This file reads that common layout, and answers in it.

// CommonCall returns a call with the fields that every payload has.
func CommonCall(payload Object) *gate.Call {
	return &gate.Call{
		Session: payload.Text("session_id"), Prompt: payload.Text("prompt_id"),
		Dir: payload.Text("cwd"), Transcript: payload.Text("transcript_path"),
	}
}

// ReadToolEvent reads the payload that comes before a tool runs.
func ReadToolEvent(payload Object, tool string) *gate.Call {
	call := CommonCall(payload)
	call.Tool, call.Input = tool, ToolInput(payload)
	ReadTool(tool, payload.Object("tool_input"), call)
	return call
}

// ToolInput returns the tool's arguments, which are an empty object if the payload has none.
func ToolInput(payload Object) []byte {
	if !payload.Has("tool_input") {
		return []byte("{}")
	}
	return payload.Raw("tool_input")
}

// ReadPromptEvent reads the payload that comes with a prompt. A subagent's task counts as one that nobody typed.
func ReadPromptEvent(payload Object) *gate.Call {
	if !payload.Has("prompt") {
		payload.Fail(`"prompt" is missing`)
	}
	call := CommonCall(payload)
	call.Typed = !payload.Has("agent_id")
	call.Slash, call.Arguments = TypedCommand(payload.Text("prompt"))
	return call
}

// TypedCommand splits "/cycle 3", or "$cycle 3" as a skill may be written. A path is no command.
func TypedCommand(line string) (name, arguments string) {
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

// SlashName returns the name of a slash command without its slash.
func SlashName(name string) string { return strings.TrimPrefix(strings.TrimSpace(name), "/") }

// RunsNothing is true of the events that only report, or whose call reaches the gate by another event.
func RunsNothing(event string) bool {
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

// A HookOutput is a hook's answer in the common layout.
type HookOutput struct {
	Decision   string     `json:"decision,omitempty"`
	Reason     string     `json:"reason,omitempty"`
	Permission Permission `json:"hookSpecificOutput,omitzero"`
}

// A Permission is the part of an answer that is about a tool call.
type Permission struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
	// An agent takes a new input for the tool under one of these two names.
	UpdatedInput json.RawMessage `json:"updatedInput,omitempty"`
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
}

// CommonAnswer is the Answer of a [Protocol] that follows the common layout.
func CommonAnswer(event string, v gate.Verdict, newInput json.RawMessage) any {
	switch beforeTool := event == "PreToolUse"; {
	case v.Decision == gate.Refused && beforeTool:
		return HookOutput{Permission: Permission{Event: event, Decision: "deny", Reason: v.Reason}}
	case v.Decision == gate.Refused:
		return HookOutput{Decision: "block", Reason: v.Reason}
	case v.Decision == gate.Approved && beforeTool:
		return HookOutput{Permission: Permission{Event: event, Decision: "allow", Reason: v.Reason, UpdatedInput: newInput}}
	case newInput != nil: // with no decision, the agent applies its own permissions to the new input
		return HookOutput{Permission: Permission{Event: event, UpdatedInput: newInput}}
	}
	return nil
}
