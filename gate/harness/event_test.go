package harness

import "testing"

func TestOnlyAPersonsPromptReachesTheGateAsTyped(t *testing.T) {
	t.Parallel()
	for harness, name := range map[string]string{"codex": "codex-UserPromptSubmit-prompt", "gemini": "gemini-BeforeAgent-prompt"} {
		if got := seen(t, harness, captured(t, name)); !got.Typed || got.Session == "" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	for task, want := range map[string]string{"push it": "", "$cycle": "cycle"} {
		payload := `{"hook_event_name":"UserPromptSubmit","session_id":"s","agent_id":"a","prompt":"` + task + `"}`
		if got := effect(seen(t, "codex", payload)); got != want {
			t.Errorf("a subagent's task %q: got %q, want %q", task, got, want)
		}
	}
}

func TestCallNamesItsPromptWhereTheHarnessDoes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ harness, payload, want string }{
		{"claude", captured(t, "claude-PreToolUse-Bash"), "00000000-0000-4000-8000-000000000002"},
		{"claude", captured(t, "claude-PreToolUse-Bash_subagent"), "00000000-0000-4000-8000-000000000002"},
		{"claude", cursorTool("Shell", `{"command":"ls"}`), "g"},
		{"codex", captured(t, "codex-PreToolUse-Bash"), ""},
	} {
		if got := seen(t, c.harness, c.payload).Prompt; got != c.want {
			t.Errorf("%s: got %q, want %q", c.payload, got, c.want)
		}
	}
}
