package agent

import (
	"encoding/json"

	"assent/gate"
)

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
