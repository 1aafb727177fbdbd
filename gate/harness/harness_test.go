package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"assent/approval/client"
	"assent/gate"
	"assent/internal/secret"
)

// A judge stands for the gate, whose own tests use a real host.
type judge struct {
	decide    func(gate.Call) gate.Verdict
	refreshes int
	timeout   time.Duration
	sharedDir string
	// secret is empty on a machine with no login.
	secret string
}

func (j *judge) Sign(items ...string) string {
	if j.secret == "" {
		return ""
	}
	return secret.Digest(j.secret, fmt.Sprintf("%q", items))
}

func (j *judge) Decide(_ context.Context, c gate.Call) gate.Verdict { return j.decide(c) }

func (j *judge) Rules(ctx context.Context) (client.GateRules, error) {
	if _, limited := ctx.Deadline(); limited {
		j.refreshes++
	}
	return client.GateRules{}, errors.New("the host is down")
}

func (j *judge) answer(harness, payload string) (string, error) {
	var out bytes.Buffer
	env := map[string]string{"CLAUDE_PROJECT_DIR": "/claude", "GEMINI_PROJECT_DIR": "/gemini", "COPILOT_PROJECT_DIR": "/copilot", "HOME": "/home/dev"}
	hook := Hook{
		Harness: harness, Getenv: func(name string) string { return env[name] }, Open: func() (Decider, error) { return j, nil },
		Timeout: j.timeout, SharedDir: j.sharedDir,
	}
	err := hook.Answer(context.Background(), strings.NewReader(payload), &out)
	return strings.TrimSpace(out.String()), err
}

func always(d gate.Decision, reason string) *judge {
	return &judge{decide: func(gate.Call) gate.Verdict { return gate.Verdict{Decision: d, Reason: reason} }}
}

func captured(t testing.TB, name string) string {
	t.Helper()
	payload, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return string(payload)
}

func tool(event, name, input string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"cwd":"/work","tool_name":%q,"tool_input":%s}`, event, name, input)
}

func prompt(event, text string) string {
	return fmt.Sprintf(`{"hook_event_name":%q,"prompt":%q}`, event, text)
}

// seen returns the call that the gate is asked about.
func seen(t *testing.T, harness, payload string) (call gate.Call) {
	t.Helper()
	j := &judge{decide: func(c gate.Call) gate.Verdict { call = c; return gate.Verdict{Decision: gate.Passed} }}
	if _, err := j.answer(harness, payload); err != nil {
		t.Fatalf("%s: %v", payload, err)
	}
	call.Prelude, call.WaitUntil = nil, time.Time{} // see rewrite_test.go and timeout_test.go
	return call
}

// effect says in a few words what a call does.
func effect(c gate.Call) string {
	words := []string{c.Tool, c.Script, strings.Join(c.Writes, ","), c.Slash, c.Arguments}
	if c.Typed {
		words = append(words, "(typed)")
	}
	if c.PowerShell {
		words = append(words, "(PowerShell)")
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func TestCapturedPayloads(t *testing.T) {
	t.Parallel()
	effects := map[string]string{ // the others run nothing
		"claude-PreToolUse-Agent":                         "Agent",
		"claude-PreToolUse-Bash":                          "Bash git push origin main",
		"claude-PreToolUse-Bash_rm":                       "Bash rm -r build",
		"claude-PreToolUse-Bash_subagent":                 "Bash git push origin main",
		"claude-PreToolUse-Edit":                          "Edit /home/dev/demo-shop/price.txt",
		"claude-PreToolUse-Monitor":                       "Monitor git push origin main",
		"claude-PreToolUse-Skill":                         "Skill cycle 3 --fast",
		"claude-PreToolUse-Write":                         "Write /home/dev/demo-shop/price.txt",
		"claude-PreToolUse-mcp__plugin_gate_shop__refund": "mcp__plugin_gate_shop__refund",
		"claude-PreToolUse-mcp__shop__refund":             "mcp__shop__refund",
		"claude-UserPromptExpansion-slash":                "cycle 3 --fast (typed)",
		"claude-UserPromptExpansion-slash_plugin":         "gate:cycle (typed)",
		"codex-UserPromptSubmit-prompt":                   "(typed)",
		"gemini-BeforeAgent-prompt":                       "(typed)",
		"codex-PreToolUse-Bash":                           "Bash git push origin main",
		"codex-PreToolUse-Bash_workdir":                   "Bash pwd",
		"copilot-preToolUse-apply_patch":                  "apply_patch notes.txt",
		"copilot-preToolUse-bash":                         "bash git push origin main",
		"copilot-preToolUse-bash_subagent":                "bash ls",
		"copilot-preToolUse-create":                       "create /home/dev/demo-shop/price.txt",
		"copilot-preToolUse-edit":                         "edit /home/dev/demo-shop/price.txt",
		"copilot-preToolUse-my-shop-refund_order":         "mcp-my-shop-refund_order",
		"copilot-preToolUse-skill":                        "skill cycle",
		"copilot-preToolUse-task":                         "task",
		"copilot-userPromptSubmitted-prompt":              "(typed)",
		"claude-PreToolUse-copilot_Bash":                  "bash git push origin main",
		"claude-PreToolUse-copilot_Bash_subagent":         "bash ls",
		"claude-PreToolUse-copilot_Edit":                  "edit /home/dev/demo-shop/price.txt",
		"claude-PreToolUse-copilot_Edit_patch":            "apply_patch notes.txt",
		"claude-PreToolUse-copilot_Write":                 "create /home/dev/demo-shop/price.txt",
		"claude-PreToolUse-copilot_my-shop-refund_order":  "mcp-my-shop-refund_order",
		"opencode-PreToolUse-apply_patch":                 "apply_patch notes.txt",
		"opencode-PreToolUse-bash":                        "bash git push origin main",
		"opencode-PreToolUse-bash_workdir":                "bash ls",
		"opencode-PreToolUse-edit":                        "edit /home/dev/demo-shop/price.txt",
		"opencode-PreToolUse-my-shop_refund_order":        "mcp__my-shop__refund_order",
		"opencode-PreToolUse-skill":                       "skill cycle",
		"opencode-PreToolUse-task":                        "task",
		"opencode-PreToolUse-write":                       "write /home/dev/demo-shop/price.txt",
		"opencode-UserCommand-slash":                      `deploy "3 --fast" (typed)`,
		"gemini-BeforeTool-run_shell_command":             "run_shell_command git push origin main",
	}
	files, _ := filepath.Glob("testdata/*.json")
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		harness, _, _ := strings.Cut(name, "-")
		if got := effect(seen(t, harness, captured(t, name))); got != effects[name] {
			t.Errorf("%s: %q, want %q", name, got, effects[name])
		}
		delete(effects, name)
	}
	if len(effects) > 0 {
		t.Errorf("payloads are missing: %v", effects)
	}
}

func TestCallSaysWhoAndWhere(t *testing.T) {
	t.Parallel()
	payload := `{"hook_event_name":"BeforeTool","session_id":"s","transcript_path":"/t","cwd":"/work",
		"tool_name":"run_shell_command","tool_input":{"command":"ls","dir_path":"../docs"}}`
	want := gate.Call{Agent: "Gemini CLI", Session: "s", Dir: "/docs", Project: "/gemini", Transcript: "/t",
		Tool: "run_shell_command", Input: []byte(`{"command":"ls","dir_path":"../docs"}`), Script: "ls"}
	if got := seen(t, "gemini", "\uFEFF"+payload+"\r\n"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := seen(t, "claude", captured(t, "claude-PreToolUse-Bash")); got.Project != "/claude" || got.Agent != "Claude Code" {
		t.Errorf("got %+v", got)
	}
}

func TestOtherToolsAndPrompts(t *testing.T) {
	t.Parallel()
	patch := `{"command":"*** Begin Patch\r\n*** Add File: a\r\n+*** Add File: no\n*** Update File: b\n*** Move to: c\n*** Delete File: d\n*** End Patch"}`
	for _, c := range [][3]string{
		{"claude", tool("PreToolUse", "PowerShell", `{"command":"git push"}`), "PowerShell git push (PowerShell)"},
		{"claude", tool("PreToolUse", "MultiEdit", `{"file_path":"a"}`), "MultiEdit a"},
		{"claude", tool("PreToolUse", "NotebookEdit", `{"notebook_path":"a"}`), "NotebookEdit a"},
		{"claude", tool("PreToolUse", "Skill", `{"skill":" /cycle"}`), "Skill cycle"},
		{"claude", tool("PreToolUse", "Write", `{"content":"`+strings.Repeat("x", 20<<20)+`","file_path":"big"}`), "Write big"},
		{"codex", tool("PreToolUse", "apply_patch", patch), "apply_patch a,b,c,d"},
		{"codex", prompt("UserPromptSubmit", " /cycle\n3"), "cycle 3 (typed)"},
		{"codex", prompt("UserPromptSubmit", "$cycle-chain"), "cycle-chain (typed)"},
		{"codex", prompt("UserPromptSubmit", "/usr/bin/git is broken"), "(typed)"},
		{"gemini", prompt("BeforeAgent", "/cycle 3"), "cycle 3 (typed)"},
		{"gemini", tool("BeforeTool", "write_file", `{"file_path":"a"}`), "write_file a"},
		{"gemini", tool("BeforeTool", "replace", `{"file_path":"a"}`), "replace a"},
		{"gemini", tool("BeforeTool", "activate_skill", `{"name":"cycle"}`), "activate_skill cycle"},
		{"gemini", tool("BeforeTool", "mcp_shop_refund", `{},"mcp_context":{"server_name":"shop","tool_name":"refund"}`), "mcp__shop__refund"},
	} {
		if got := effect(seen(t, c[0], c[1])); got != c[2] {
			t.Errorf("%.200s: %q, want %q", c[1], got, c[2])
		}
	}
}

func TestEachHarnessHearsItsOwnForm(t *testing.T) {
	t.Parallel()
	const (
		permission = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":%q,"permissionDecisionReason":"why"}}`
		block      = `{"decision":"block","reason":"why"}`
		deny       = `{"decision":"deny","reason":"why"}`
	)
	for _, c := range []struct{ harness, payload, refused, approved string }{
		{"claude", captured(t, "claude-PreToolUse-Bash"), fmt.Sprintf(permission, "deny"), fmt.Sprintf(permission, "allow")},
		{"claude", captured(t, "claude-UserPromptExpansion-slash"), block, ""},
		{"codex", captured(t, "codex-PreToolUse-Bash"), fmt.Sprintf(permission, "deny"), "{}"},
		{"codex", prompt("UserPromptSubmit", "/cycle"), block, "{}"},
		{"gemini", captured(t, "gemini-BeforeTool-run_shell_command"), deny, ""},
		{"gemini", prompt("BeforeAgent", "/cycle"), deny, ""},
	} {
		for decision, want := range map[gate.Decision]string{gate.Refused: c.refused, 99: c.refused, gate.Approved: c.approved, gate.Passed: ""} {
			if got, err := always(decision, "why").answer(c.harness, c.payload); got != want || err != nil {
				t.Errorf("%s, decision %d: %s, %v; want %s", c.harness, decision, got, err, want)
			}
		}
		if got, _ := always(gate.Refused, "").answer(c.harness, c.payload); !strings.Contains(got, "Assent refused") {
			t.Errorf("%s got a refusal with no reason: %s", c.harness, got)
		}
	}
}

func TestSessionStartRefreshesAndIgnoresFailure(t *testing.T) {
	t.Parallel()
	j := &judge{}
	if out, err := j.answer("claude", captured(t, "claude-SessionStart-none")); out != "" || err != nil || j.refreshes != 1 {
		t.Errorf("%q, %v after %d refreshes", out, err, j.refreshes)
	}
}

func TestDoubtfulInputGetsNoAnswer(t *testing.T) {
	t.Parallel()
	bash := func(input string) string { return tool("PreToolUse", "Bash", input) }
	ls := bash(`{"command":"ls"}`)
	for _, c := range [][3]string{
		{"claude", "", "not one valid JSON value"},
		{"claude", ls[:40], "not one valid JSON value"},
		{"claude", ls + ls, "after top-level value"},
		{"claude", "[]", "not a JSON object"},
		{"claude", "{}", `"hook_event_name" is missing`},
		{"claude", strings.Repeat("[", 20000), "max depth"},
		{"claude", bash("{\"command\":\"\xff\"}"), "not UTF-8"},
		{"claude", bash(`{"command":"ls","\u0063ommand":"git push"}`), `"command" appears twice`},
		{"claude", bash(`{"command":"ls"},"tool_name":"Read"`), `"tool_name" appears twice`},
		{"claude", bash(`{"command":"ls","Command":"git push"}`), `must be spelled "command"`},
		{"claude", bash(`{"command":"ls"},"Tool_Input":{}`), `must be spelled "tool_input"`},
		{"claude", bash(`{"command":"ls","cmd":"git push"}`), "both"},
		{"claude", bash(`{"command":7}`), "not a string"},
		{"claude", bash(`null`), `no "command"`},
		{"claude", bash(`"git push"`), "not a JSON object"},
		{"claude", tool("PreToolUse", "Monitor", `{}`), `no "command"`},
		{"claude", tool("PreToolUse", "Write", `{}`), `"file_path" is missing`},
		{"claude", tool("pretooluse", "Bash", `{}`), "not one of its own"},
		{"codex", tool("PreToolUse", "apply_patch", `{"command":"?"}`), "names no file"},
		{"gemini", ls, "check --harness"},
		{"notepad", ls, "unknown harness"},
		{"openai", ls, "pass the whole reply"},
		{"openai", `{"choices":[{"delta":{"tool_calls":[]}}]}`, "chunks"},
		{"openai", `{"role":"assistant","function_call":{}}`, "has no id"},
		{"openai", `{"tool_calls":[{"function":{"name":"f"}}]}`, `"id" is missing`},
		{"openai", chat("a", "{}", "a", "{}"), "two calls have the id"},
	} {
		out, err := always(gate.Approved, "").answer(c[0], c[1])
		if out != "" || err == nil || errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.100s: %q, %v; want an error with %q", c[1], out, err, c[2])
		}
	}
	if _, err := readPayload(strings.NewReader(strings.Repeat(" ", 1<<20+1)), 1<<20); err == nil || !strings.Contains(err.Error(), "over 1 MiB") {
		t.Errorf("an oversized payload: %v", err)
	}
}

func TestPanicRefuses(t *testing.T) {
	t.Parallel()
	j := &judge{decide: func(gate.Call) gate.Verdict { panic("oops") }}
	if out, err := j.answer("claude", captured(t, "claude-PreToolUse-Bash")); out != "" || err == nil {
		t.Errorf("a hook: %q, %v", out, err)
	}
	if out, err := j.answer("openai", chat("a", "{}")); !strings.Contains(out, `"deny"`) || !errors.Is(err, ErrRefused) {
		t.Errorf("a reply: %q, %v", out, err)
	}
}

// chat writes a reply from pairs of an id and arguments.
func chat(pairs ...string) string {
	var calls []string
	for i := 0; i < len(pairs); i += 2 {
		calls = append(calls, fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":"run","arguments":%q}}`, pairs[i], pairs[i+1]))
	}
	return `{"choices":[{"message":{"role":"assistant","content":null,"tool_calls":[` + strings.Join(calls, ",") + `]}}]}`
}

func TestCallsOfAReplyAreDecidedTogether(t *testing.T) {
	t.Parallel()
	var arrived sync.WaitGroup
	arrived.Add(3)
	verdicts := map[string]gate.Verdict{"ls": {Decision: gate.Passed}, "git push": {Decision: gate.Approved}, "rm -r a": {Reason: "no"}}
	j := &judge{decide: func(c gate.Call) gate.Verdict {
		arrived.Done()
		arrived.Wait()
		return verdicts[c.Script]
	}}
	out, err := j.answer("openai", chat("a", `{"command":"ls"}`, "b", `{"cmd":["git","push"]}`, "c", `{"cmd":"rm -r a"}`, "d", `{"cmd":"ls"}{"cmd":"ls"}`))
	want := `{"id":"a","decision":"pass"}
{"id":"b","decision":"allow"}
{"id":"c","decision":"deny","reason":"no"}
{"id":"d","decision":"deny","reason":"Assent refused this call: the arguments of \"run\" are not one valid JSON value`
	if !strings.HasPrefix(out, want) || !errors.Is(err, ErrRefused) {
		t.Errorf("%s\n%v", out, err)
	}
}

func TestShapesOfReplies(t *testing.T) {
	t.Parallel()
	use := func(name, input string) string {
		return fmt.Sprintf(`{"role":"assistant","content":[{"type":"text","text":"On it."},{"type":"tool_use","id":"a","name":%q,"input":%s}]}`, name, input)
	}
	for payload, want := range map[string]string{
		use("bash", `{"command":"git push"}`):                                                            "bash git push",
		use("bash", `{"restart":true}`):                                                                  "bash",
		use("exec", `{"command":["sh","-c","echo 'a'; ls",""]}`):                                         `exec sh -c 'echo '\''a'\''; ls' ''`,
		use("str_replace_based_edit_tool", `{"command":"create","path":"a"}`):                            "str_replace_based_edit_tool a",
		`{"role":"assistant","content":"Done."}`:                                                         "",
		`{"tool_calls":[{"id":"a","function":{"name":"run","arguments":{"cmd":"ls"}}}]}`:                 "run ls",
		`{"tool_calls":[{"id":"a","custom":{"name":"bash","input":"ls"}}]}`:                              "bash ls",
		`{"output":[{"type":"function_call","call_id":"a","name":"f","arguments":"{\"cmd\":\"ls\"}"}]}`:  "f ls",
		`{"output":[{"type":"shell_call","call_id":"a","action":{"commands":["ls","pwd"]}}]}`:            "shell ls pwd",
		`{"output":[{"type":"apply_patch_call","call_id":"a","operation":{"path":"a","diff":"+text"}}]}`: "apply_patch a",
	} {
		for _, harness := range []string{"openai", "anthropic"} {
			if got := effect(seen(t, harness, payload)); got != want {
				t.Errorf("%s: %q, want %q", payload, got, want)
			}
		}
	}
}

func TestSkillNamedInsideACodexPromptIsJudged(t *testing.T) {
	t.Parallel()
	if got := seen(t, "codex", prompt("UserPromptSubmit", "please run $cycle, now")).Mentions; len(got) != 1 || got[0] != "cycle" {
		t.Errorf("the mentions are %q", got)
	}
}

func TestOwnLoopsShellIsFoundInItsOtherShapes(t *testing.T) {
	t.Parallel()
	for name, arguments := range map[string]string{"shell": `{"command": "git", "args": ["push"]}`, "run_shell": `{"script": "git push"}`} {
		if got := seen(t, "openai", strings.Replace(chat("a", arguments), `"run"`, `"`+name+`"`, 1)).Script; got != "git push" {
			t.Errorf("%s runs %q", name, got)
		}
	}
}
