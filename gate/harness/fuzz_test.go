package harness

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"assent/gate"
)

// FuzzPayload compares the reader with a plain JSON parser: what the gate judges is what a harness
// would run, and when the gate refuses everything, no input gets a shell command through.
func FuzzPayload(f *testing.F) {
	files, _ := filepath.Glob("testdata/*.json")
	for _, file := range files {
		f.Add(captured(f, strings.TrimSuffix(filepath.Base(file), ".json")))
	}
	f.Add(cursorTool("Shell", `{"command":"git push","cwd":""}`))
	f.Add(chat("a", `{"cmd":["git","push"]}`))
	f.Add(`{"content":[{"type":"tool_use","id":"a","name":"bash","input":{"command":"ls"}}]}`)
	f.Fuzz(func(t *testing.T, payload string) {
		var plain map[string]any
		_ = json.Unmarshal([]byte(payload), &plain)
		input, _ := plain["tool_input"].(map[string]any)
		command, _ := input["command"].(string)
		runs := plain["hook_event_name"] == "PreToolUse" && plain["tool_name"] == "Bash" && plain["mcp_context"] == nil && command != ""
		for _, harness := range []string{"claude", "codex", "gemini", "openai"} {
			hook := harness != "openai"
			out, err := (&judge{decide: func(c gate.Call) gate.Verdict {
				if hook && runs && c.Script != command {
					t.Errorf("%s: judged %q, but %q would run", harness, c.Script, command)
				}
				return gate.Verdict{}
			}}).answer(harness, payload)
			switch said := out + errors.Join(err, errors.New("")).Error(); {
			case strings.Contains(said, crashed("")) && !strings.Contains(payload, crashed("")):
				t.Fatalf("%s: %s", harness, said)
			case err != nil && !errors.Is(err, ErrRefused) && out != "":
				t.Fatalf("%s: both %q and %v", harness, out, err)
			case hook && runs && err == nil && !strings.Contains(out, `"deny"`):
				t.Fatalf("%s: %q would run after %q", harness, command, out)
			}
		}
		for _, harness := range []string{"copilot", "opencode", "cursor"} {
			if _, err := always(gate.Refused, "").answer(harness, payload); err != nil && strings.HasPrefix(err.Error(), crashed("")) {
				t.Fatalf("%s: %v", harness, err)
			}
		}
	})
}
