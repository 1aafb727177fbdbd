package harness

import (
	"testing"

	"assent/gate"
)

func TestPreludeIsPutBeforeTheCommand(t *testing.T) {
	t.Parallel()
	const claude = `{"hookSpecificOutput":{"hookEventName":"PreToolUse",`
	bash := func(input string) string { return tool("PreToolUse", "Bash", input) }
	for _, c := range []struct {
		harness, payload string
		decision         gate.Decision
		want             string
	}{
		{"claude", bash(`{"command":"b","description":"d"}`), gate.Passed, claude + `"updatedInput":{"command":"a; b","description":"d","timeout":600000}}}`},
		{"claude", bash(`{"command":"b","timeout":900000}`), gate.Passed, claude + `"updatedInput":{"command":"a; b","timeout":900000}}}`},
		{"claude", bash(`{"command":"b","run_in_background":true}`), gate.Approved, claude + `"permissionDecision":"allow","permissionDecisionReason":"Why","updatedInput":{"command":"a; b","run_in_background":true}}}`},
		{"claude", bash(`{"command":"b"}`), gate.Refused, claude + `"permissionDecision":"deny","permissionDecisionReason":"Why"}}`},
		{"codex", bash(`{"command":"b"}`), gate.Passed, claude + `"permissionDecision":"allow","updatedInput":{"command":"a; b"}}}`},
		{"gemini", tool("BeforeTool", "run_shell_command", `{"command":"b"}`), gate.Passed, `{"hookSpecificOutput":{"hookEventName":"BeforeTool","tool_input":{"command":"a; b"}}}`},
		// These make no offer.
		{"claude", tool("PreToolUse", "PowerShell", `{"command":"b"}`), gate.Passed, ""},
		{"claude", tool("PreToolUse", "Monitor", `{"command":"b"}`), gate.Passed, ""},
		{"claude", `{"cursor_version":"3",` + bash(`{"command":"b"}`)[1:], gate.Passed, ""},
	} {
		j := &judge{decide: func(call gate.Call) gate.Verdict {
			if call.Prelude != nil {
				call.Prelude.Code = "a; "
			}
			return gate.Verdict{Decision: c.decision, Reason: "Why"}
		}}
		if got, err := j.answer(c.harness, c.payload); got != c.want || err != nil {
			t.Errorf("%s:\n got %s, %v\nwant %s", c.payload, got, err, c.want)
		}
	}
}
