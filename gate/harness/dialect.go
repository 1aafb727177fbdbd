package harness

import "assent/gate"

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
}

func dialectOf(harness string) (dialect, bool) {
	switch harness {
	case "claude":
		return dialect{"Claude Code", "CLAUDE_PROJECT_DIR", "PreToolUse", "UserPromptExpansion", answerClaude}, true
	case "codex":
		return dialect{"Codex", "", "PreToolUse", "UserPromptSubmit", answerCodex}, true
	case "gemini":
		return dialect{"Gemini CLI", "GEMINI_PROJECT_DIR", "BeforeTool", "BeforeAgent", answerGemini}, true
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
	Decision string `json:"permissionDecision"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

func answerClaude(event string, v gate.Verdict) *output {
	switch {
	case v.Decision == gate.Refused && event == "PreToolUse":
		return &output{Permission: permission{event, "deny", v.Reason}}
	case v.Decision == gate.Refused:
		return &output{Decision: "block", Reason: v.Reason}
	case v.Decision == gate.Approved && event == "PreToolUse":
		return &output{Permission: permission{event, "allow", v.Reason}}
	}
	return nil
}

func answerCodex(event string, v gate.Verdict) *output {
	if v.Decision == gate.Approved {
		return &output{} // Codex counts "allow" as a failed hook
	}
	return answerClaude(event, v)
}

func answerGemini(_ string, v gate.Verdict) *output {
	if v.Decision == gate.Refused {
		return &output{Decision: "deny", Reason: v.Reason}
	}
	return nil
}
