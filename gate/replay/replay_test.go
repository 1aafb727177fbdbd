package replay_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"assent/gate"
	"assent/gate/gatetest"
	"assent/gate/replay"
)

// A past is a home with a clean project, and transcripts that a test writes.
type past struct {
	gatetest.Home
	t *testing.T
}

func newPast(t *testing.T) past {
	p := past{gatetest.SampleHome(t, "clean"), t}
	p.write(".config/assent/rules.yaml", `rules:
  - {id: ship, command: [shipit], ask: agent-tool-call, slots: {action: ship}}
  - {id: lookup, tool: mcp__shop__look_up, ask: agent-tool-call, slots: {action: look}}
  - {id: ledger, path: ledger.txt, ask: agent-tool-call, slots: {action: edit}}
  - {id: never, command: [halt-shop], deny: Never.}`)
	return p
}

// write makes a file under the home, in which $P stands for the project.
func (p past) write(name string, lines ...string) {
	p.t.Helper()
	path := filepath.Join(p.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(strings.Join(lines, "\n"), "$P", p.Project)), 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func (p past) replay(opts replay.Options) *replay.Summary {
	p.t.Helper()
	opts.Getenv = p.Config().Getenv
	report, err := replay.Run(p.t.Context(), gate.New(p.Config()), opts)
	if err != nil {
		p.t.Fatal(err)
	}
	return report
}

// bash is a line of Claude Code's, from a day in March 2026.
func bash(day int, dir, command string) string {
	quoted, _ := json.Marshal(command)
	return fmt.Sprintf(`{"type":"assistant","timestamp":"2026-03-%02dT12:00:00Z","cwd":%q,"message":{"content":[`+
		`{"type":"tool_use","id":"toolu_%[1]d","name":"Bash","input":{"command":%[3]s}}]}}`, day, dir, quoted)
}

func wantRules(t *testing.T, r *replay.Summary, calls int, want map[string]int) {
	t.Helper()
	got := map[string]int{}
	for _, rule := range r.Rules {
		got[rule.ID] = rule.Certain.Calls
	}
	if r.Calls != calls || !maps.Equal(got, want) {
		t.Errorf("got %d calls and %v, want %d and %v; skipped %+v", r.Calls, got, calls, want, r.Skipped)
	}
}

func TestClaudeCodesCallsCountOnceWithItsSubagents(t *testing.T) {
	t.Parallel()
	p := newPast(t)
	p.write(".claude/projects/shop/a.jsonl", `{"type":"user","cwd":"$P","message":{"content":"shipit"}}`, bash(1, "$P", "shipit"), bash(2, "$P", "ls"))
	p.write(".claude/projects/shop/fork.jsonl", bash(1, "$P", "shipit"), bash(2, "$P", "halt-shop"))
	p.write(".claude/projects/shop/a/subagents/agent-1.jsonl", bash(2, "$P", "shipit; shipit again"))
	r := p.replay(replay.Options{})
	wantRules(t, r, 4, map[string]int{"ship": 2, "never": 1})
	if r.Asked != (replay.Figure{Calls: 2, Percent: 50, PerDay: 1}) || r.Forbidden.Calls != 1 || r.Skipped.Lines != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestCodexsKindsOfCall(t *testing.T) {
	t.Parallel()
	p := newPast(t)
	line := func(kind, payload string) string {
		return fmt.Sprintf(`{"timestamp":"2026-03-01T12:00:00.000Z","type":%q,"payload":{%s}}`, kind, payload)
	}
	ran := func(id, source string) string {
		return line("event_msg", `"type":"item_completed","item":{"type":"CommandExecution","id":"`+id+`","command":["/bin/bash","-lc","shipit"],"cwd":"file://$P","source":"`+source+`"}`)
	}
	p.write(".codex/sessions/2026/03/01/rollout-a.jsonl",
		line("session_meta", `"cwd":"/elsewhere"`), line("turn_context", `"cwd":"$P"`),
		line("response_item", `"type":"function_call","call_id":"1","name":"exec_command","arguments":"{\"cmd\":\"shipit\"}"`),
		ran("1", "unified_exec_startup"), ran("from-a-script", "unified_exec_startup"), ran("typed", "user_shell"),
		line("response_item", `"type":"local_shell_call","call_id":"2","action":{"type":"exec","command":["shipit"]}`),
		line("response_item", `"type":"function_call","call_id":"3","namespace":"mcp__shop","name":"look_up","arguments":"{}"`),
		line("response_item", `"type":"custom_tool_call","call_id":"4","name":"apply_patch","input":"*** Begin Patch\n*** Add File: ledger.txt\n+1\n*** End Patch"`))
	wantRules(t, p.replay(replay.Options{}), 5, map[string]int{"ship": 3, "lookup": 1, "ledger": 1})
}

func TestGeminisOldAndNewTranscripts(t *testing.T) {
	t.Parallel()
	p := newPast(t)
	message := func(id, tool string) string {
		return fmt.Sprintf(`{"type":"gemini","timestamp":"2026-03-01T12:00:00Z","toolCalls":[{"id":%q,"name":%q,"args":{"command":"shipit"}}]}`, id, tool)
	}
	shell := func(id string) string { return message(id, "run_shell_command") }
	p.write(".gemini/tmp/shop/.project_root", "$P")
	p.write(".gemini/tmp/shop/chats/session-a.jsonl", `{"sessionId":"a"}`, shell("1"), shell("1"), `{"$set":{"messages":[`+shell("1")+`,`+shell("2")+`]}}`)
	p.write(".gemini/tmp/shop/chats/a/sub.jsonl", message("3", "mcp_shop_look_up"))
	p.write(".gemini/tmp/shop/chats/session-b.json", `{"sessionId": "b",`, `"messages": [`, shell("4"), `]}`)
	p.write(".gemini/tmp/0f3a/chats/session-c.jsonl", shell("5"))
	r := p.replay(replay.Options{})
	wantRules(t, r, 5, map[string]int{"ship": 3, "lookup": 1})
	if r.AskedFolderGone.Calls != 1 {
		t.Errorf("a call of an unknown project is not kept apart: %+v", r)
	}
}

func TestPeriodAndProject(t *testing.T) {
	t.Parallel()
	p := newPast(t)
	p.write(".claude/projects/shop/a.jsonl", bash(1, "$P", "shipit"), bash(2, "$P/src", "shipit"), bash(2, "$P-docs", "ls"), bash(3, "$P", "shipit"))
	day := func(n int) time.Time { return time.Date(2026, 3, n, 0, 0, 0, 0, time.UTC) }
	wantRules(t, p.replay(replay.Options{From: day(2), To: day(3)}), 2, map[string]int{"ship": 1})
	wantRules(t, p.replay(replay.Options{Project: p.Project}), 3, map[string]int{"ship": 3})
}

func TestDamageIsCountedAndSkipped(t *testing.T) {
	t.Parallel()
	p := newPast(t)
	p.write(".claude/projects/shop/a.jsonl", "\uFEFF"+bash(1, "$P", "shipit")+"\r", "", "\x00\x00", bash(2, "$P", "shipit")[:90], `"text"`,
		`{"pad":"`+strings.Repeat("x", 64<<20)+`"}`, bash(3, "$P", ""), `{"pad":"`+strings.Repeat("x", 1<<20)+`",`+bash(4, "$P", "shipit")[1:])
	p.write(".codex/sessions/rollout-a.jsonl.zst", "")
	r := p.replay(replay.Options{})
	wantRules(t, r, 2, map[string]int{"ship": 2})
	if s := r.Skipped; s.Lines != 4 || s.Calls != 1 || s.Files != 1 || len(s.Causes) != 2 {
		t.Errorf("skipped %+v", s)
	}
}

func TestReportShowsNoSecretAndRunsNothing(t *testing.T) {
	t.Parallel()
	p := newPast(t)
	p.write(".claude/projects/shop/a.jsonl", bash(1, "$P", "touch $P/ran; shipit https://bot:hunter2hunter2@example.com '\x1b[2J'"))
	r := p.replay(replay.Options{})
	var text strings.Builder
	if err := r.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	data, _ := json.Marshal(r)
	for _, report := range []string{text.String(), string(data)} {
		if !strings.Contains(report, "example.com") || strings.Contains(report, "hunter2") || strings.Contains(report, "\x1b") {
			t.Errorf("the report is:\n%q", report)
		}
	}
	if _, err := os.Stat(filepath.Join(p.Project, "ran")); err == nil {
		t.Error("a command from the transcript ran")
	}
}

func TestVerdictsThatRestOnTheDiskAreKeptApart(t *testing.T) {
	t.Parallel()
	p := newPast(t)
	p.write("work/shop/reset.sh", "psql -h db.example.com -c 'DROP TABLE orders'")
	p.write(".claude/projects/shop/a.jsonl",
		bash(1, "$P", "sh reset.sh"), bash(1, "$P", "ls"), bash(1, "$P/gone", "shipit"), bash(2, "$P/gone", "ls"))
	r := p.replay(replay.Options{})
	if r.Asked.Calls != 0 || r.AskedByDisk.Calls != 1 || r.PassedByDisk.Calls != 0 || r.AskedFolderGone.Calls != 1 || r.PassedFolderGone.Calls != 1 {
		t.Errorf("got %+v", r)
	}
}
