package agents_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assent/gate/agent"
	"assent/gate/agents"
	"assent/gate/meter"
)

const (
	claudeLine = `{"type":"assistant","timestamp":"2026-03-01T12:00:00Z","cwd":"/shop","message":{"id":"last","model":"m","usage":{"output_tokens":7},` +
		`"content":[{"type":"tool_use","id":"last","name":"Bash","input":{"command":"ls"}}]}}`
	codexLine  = `{"type":"response_item","timestamp":"2026-03-01T12:00:00Z","payload":{"type":"function_call","call_id":"last","name":"shell","arguments":"{}"}}`
	geminiLine = `{"timestamp":"2026-03-01T12:00:00Z","toolCalls":[{"id":"last","name":"run_shell_command","args":{"command":"ls"}}]}`
)

// FuzzTranscript checks that nothing in a transcript hides the call that follows it, and that no line
// can lower what the meter counts.
func FuzzTranscript(f *testing.F) {
	lastLine := map[string]string{"claude": claudeLine, "codex": codexLine, "gemini": geminiLine}
	for _, seed := range []string{
		claudeLine, codexLine, geminiLine, `{"messages":[` + geminiLine + `]}`, `{"$set":{"messages":[` + geminiLine + `]}}`, "\uFEFF\x00{\r\n",
		`{"type":"assistant","message":{"usage":{"input_tokens":-1,"iterations":[{"type":"compaction","output_tokens":9223372036854775807}]}}}`,
		`{"type":"token_usage_record","payload":{"usage":{"input_tokens":1,"cached_input_tokens":9223372036854775807,"output_tokens":-1}}}`,
		`{"type":"gemini","tokens":{"input":1,"cached":5,"output":9223372036854775807,"thoughts":9223372036854775807}}`,
		`{"type":"session.usage_record","data":{"usage":{"inputTokens":1,"cacheReadTokens":9223372036854775807,"outputTokens":-1}}}`,
		`{"type":"reply","id":"a","tokens":{"input":-1,"output":9223372036854775807,"reasoning":9223372036854775807}}`,
		`{"payload":{"item":{"type":"CommandExecution","source":"unified_exec_startup","id":"last","cwd":"file:///a","command":["ls"]}}}`,
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		for _, a := range agents.All().Where(func(a agent.Agent) bool { return a.Transcripts != nil && a.Transcripts.Read != nil }) {
			var last []agent.PastCall
			var lastErr error
			visit := func(calls []agent.PastCall, err error) { last, lastErr = calls, err }
			_ = a.Transcripts.Read(t.Context(), filepath.Join(dir, "a.json"), strings.NewReader(text), visit) // it only must not panic
			last = nil
			err := a.Transcripts.Read(t.Context(), filepath.Join(dir, "a.jsonl"), strings.NewReader(text+"\n"+lastLine[a.Name]), visit)
			if err != nil || lastErr != nil || len(last) != 1 || last[0].ID != "last" {
				t.Errorf("%s: the last call is %+v, %v, %v", a.Name, last, lastErr, err)
			}
		}
		for _, a := range agents.All().Where(func(a agent.Agent) bool { return a.Meter != nil }) {
			line := a.Meter.Parse([]byte(text), &meter.FileState{})
			if (line.Kind == meter.Reply) != (len(line.Uses) > 0) {
				t.Errorf("%s: exactly the replies must have uses: %+v", a.Name, line)
			}
			for _, use := range line.Uses {
				if slices.Min(use.Tokens[:]) < 0 || use.Tokens.AllInput() < 0 {
					t.Errorf("%s: a negative count in %v", a.Name, use)
				}
			}
		}
	})
}
