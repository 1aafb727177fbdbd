package harness

import (
	"fmt"
	"strings"
	"testing"

	"assent/gate"
)

// fromCursor writes a payload as cursor-agent does: with a byte order mark, and an empty "cwd".
func fromCursor(event, fields string) string {
	return fmt.Sprintf("\uFEFF"+`{"conversation_id":"c","generation_id":"g","model":"default","cwd":"","hook_event_name":%q,
		"cursor_version":"3.32.4","workspace_roots":["/shop","/shop-docs","/shop/vendor"],"transcript_path":null%s}`, event, fields)
}

func cursorTool(name, input string) string {
	return fromCursor("preToolUse", fmt.Sprintf(`,"tool_name":%q,"tool_input":%s`, name, input))
}

func TestCursorsCallsAreJudgedWhereTheyHappen(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ tool, input, effect, dir, project string }{
		{"Shell", `{"command":"ls","cwd":"","timeout":30000}`, "Shell ls", "/shop", "/shop"},
		{"Shell", `{"command":"git push","cwd":"/shop-docs/api"}`, "Shell git push", "/shop-docs/api", "/shop-docs"},
		{"Shell", `{"command":"git push","working_directory":"vendor/x"}`, "Shell git push", "/shop/vendor/x", "/shop/vendor"},
		{"Shell", `{"command":"ls","cwd":"/elsewhere"}`, "Shell ls", "/elsewhere", "/shop"},
		{"Write", `{"file_path":"/shop-docs/a","content":""}`, "Write /shop-docs/a", "/shop", "/shop-docs"},
		{"Delete", `{"file_path":"/shop/a"}`, "Delete /shop/a", "/shop", "/shop"},
		{"ApplyPatch", `"*** Begin Patch\n*** Delete File: /shop-docs/a\n"`, "ApplyPatch /shop-docs/a", "/shop", "/shop-docs"},
		{"Read", `{"file_path":"/shop/a"}`, "Read", "/shop", "/shop"},
		{"MCP:refund", `{"command":"all"}`, "MCP:refund", "/shop", "/shop"},
		{"MCP:refund", `"{\"order\":7}","mcp_server_name":"shop"`, "mcp__shop__refund", "/shop", "/shop"},
	} {
		got := seen(t, "claude", cursorTool(c.tool, c.input))
		if effect(got) != c.effect || got.Dir != c.dir || got.Project != c.project || got.Agent != "Cursor" || got.Session != "c" || got.Input[0] != '{' {
			t.Errorf("%s %s: got %+v", c.tool, c.input, got)
		}
	}
}

func TestCursorHearsClaudeCodesAnswers(t *testing.T) {
	t.Parallel()
	const answer = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":%q,"permissionDecisionReason":"why"}}`
	refusal := strings.TrimSuffix(fmt.Sprintf(answer, "deny"), "}") + `,"permission":"deny","agent_message":"why","user_message":"why"}`
	for decision, want := range map[gate.Decision]string{gate.Refused: refusal, gate.Approved: fmt.Sprintf(answer, "allow"), gate.Passed: ""} {
		if got, err := always(decision, "why").answer("claude", cursorTool("Shell", `{"command":"git push"}`)); got != want || err != nil {
			t.Errorf("decision %d: %s, %v; want %s", decision, got, err, want)
		}
	}
	j := always(gate.Passed, "")
	for _, event := range []string{"sessionStart", "beforeSubmitPrompt", "postToolUse", "stop"} {
		if out, err := j.answer("claude", fromCursor(event, "")); out != "" || err != nil || j.refreshes != 1 {
			t.Errorf("%s: %q, %v after %d refreshes", event, out, err, j.refreshes)
		}
	}
}

func TestCursorsOwnHooksAlwaysGetAnAnswer(t *testing.T) {
	t.Parallel()
	shell, typed := cursorTool("Shell", `{"command":"git push"}`), fromCursor("beforeSubmitPrompt", `,"prompt":"/cycle 3"`)
	for _, c := range []struct {
		payload  string
		decision gate.Decision
		want     string
	}{
		{shell, gate.Refused, `{"permission":"deny","agent_message":"why","user_message":"why"}`},
		{shell, gate.Approved, `{"permission":"allow"}`},
		{shell, gate.Passed, `{"permission":"allow"}`},
		{typed, gate.Refused, `{"continue":false,"user_message":"why"}`},
		{typed, gate.Approved, `{"continue":true,"user_message":"why"}`},
		{fromCursor("sessionStart", ""), gate.Refused, `{}`},
	} {
		if got, err := always(c.decision, "why").answer("cursor", c.payload); got != c.want || err != nil {
			t.Errorf("decision %d: %s, %v; want %s", c.decision, got, err, c.want)
		}
	}
	if got := seen(t, "cursor", typed); effect(got) != "cycle 3 (typed)" || got.Project != "/shop" {
		t.Errorf("got %+v", got)
	}
}

func TestDoubtfulInputFromCursorGetsNoAnswer(t *testing.T) {
	t.Parallel()
	for payload, want := range map[string]string{
		cursorTool("Shell", `{}`):                                       `no "command"`,
		cursorTool("Shell", `{"command":"ls","command":"git push"}`):    "appears twice",
		cursorTool("Delete", `{"target":"a"}`):                          `"file_path" is missing`,
		cursorTool("MCP:refund", `"order 7"`):                           "not one valid JSON value",
		fromCursor("beforeShellExecution", `,"command":"git push"`):     "beforeShellExecution",
		fromCursor("", `,"tool_name":"Shell","tool_input":{"cmd":"x"}`): `"hook_event_name" is missing`,
	} {
		if out, err := always(gate.Approved, "").answer("claude", payload); out != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %q, %v; want an error with %q", payload, out, err, want)
		}
	}
}
