package harness

import (
	"encoding/json"

	"assent/gate"
)

// A dialect is how one harness words its hooks.
type dialect struct {
	agent string
	// projectVariable names the folder that the harness was started in.
	projectVariable string
	// toolEvent comes before a tool runs, and promptEvent before a typed command does.
	toolEvent, promptEvent string
	// answer returns nil if the harness must hear nothing. A call that merely passed never gets
	// "allow", which would skip the harness's own prompt.
	answer func(event string, v gate.Verdict) *output
	// rewriting is how a hook changes a command before it runs.
	rewriting rewriting
}

func dialectOf(harness string) (dialect, bool) {
	switch harness {
	case "claude":
		return dialect{"Claude Code", "CLAUDE_PROJECT_DIR", "PreToolUse", "UserPromptExpansion", answerClaude, rewritingClaude()}, true
	case "codex":
		return dialect{"Codex", "", "PreToolUse", "UserPromptSubmit", answerCodex, rewritingCodex()}, true
	case "gemini":
		return dialect{"Gemini CLI", "GEMINI_PROJECT_DIR", "BeforeTool", "BeforeAgent", answerGemini, rewritingGemini()}, true
	}
	return dialect{}, false
}

type output struct {
	Decision   string     `json:"decision,omitempty"`
	Reason     string     `json:"reason,omitempty"`
	Permission permission `json:"hookSpecificOutput,omitzero"`
}

type permission struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
	// These replace the tool's input: the first in Claude Code and Codex, the second in Gemini CLI.
	UpdatedInput json.RawMessage `json:"updatedInput,omitempty"`
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
}

func answerClaude(event string, v gate.Verdict) *output {
	switch {
	case v.Decision == gate.Refused && event == "PreToolUse":
		return &output{Permission: permission{Event: event, Decision: "deny", Reason: v.Reason}}
	case v.Decision == gate.Refused:
		return &output{Decision: "block", Reason: v.Reason}
	case v.Decision == gate.Approved && event == "PreToolUse":
		return &output{Permission: permission{Event: event, Decision: "allow", Reason: v.Reason}}
	}
	return nil
}

func answerCodex(event string, v gate.Verdict) *output {
	if v.Decision == gate.Approved {
		return &output{} // Codex counts "allow" without a new input as a failed hook
	}
	return answerClaude(event, v)
}

func answerGemini(_ string, v gate.Verdict) *output {
	if v.Decision == gate.Refused {
		return &output{Decision: "deny", Reason: v.Reason}
	}
	return nil
}
