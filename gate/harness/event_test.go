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
