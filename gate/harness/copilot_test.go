package harness

import (
	"fmt"
	"strings"
	"testing"

	"assent/gate"
)

func copilotTool(name, input string) string {
	return fmt.Sprintf(`{"sessionId":"s","timestamp":1,"cwd":"/shop","toolName":%q,"toolArgs":%s}`, name, input)
}

func opencodeTool(name, input string) string {
	return fmt.Sprintf(`{"hook_event_name":"PreToolUse","cwd":"/shop","tool_name":%q,"tool_input":%s,"mcp_servers":["a.b","shop","shop_admin"]}`, name, input)
}

func TestToolsOfCopilotAndOpenCodeAreReadAsTheyRun(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ harness, payload, effect, dir string }{
		{"copilot", copilotTool("bash", `{"command":"rm -r a","workdir":"/tmp","args":["b"]}`), "bash rm -r a", "/shop"},
		{"copilot", copilotTool("bash", `"{\"command\":\"ls\"}"`), "bash ls", "/shop"},
		{"copilot", copilotTool("write_bash", `{"shellId":"1","input":"git push{enter}"}`), "write_bash git push", "/shop"},
		{"copilot", copilotTool("write_powershell", `{"shellId":"1","input":"dir"}`), "write_powershell dir (PowerShell)", "/shop"},
		{"copilot", copilotTool("powershell", `{"command":"dir"}`), "powershell dir (PowerShell)", "/shop"},
		{"copilot", copilotTool("str_replace_editor", `{"command":"create","path":"a"}`), "str_replace_editor a", "/shop"},
		{"copilot", copilotTool("shop-refund_all", `{}`), "mcp__shop__refund_all", "/shop"},
		{"copilot", copilotTool("github-mcp-server-delete_file", `{}`), "mcp__github-mcp-server__delete_file", "/shop"},
		{"copilot", tool("PreToolUse", "run_in_terminal", `{"command":"ls"}`), "run_in_terminal ls", "/work"},
		{"opencode", opencodeTool("bash", `{"command":"ls","workdir":"api","cwd":"/tmp"}`), "bash ls", "/shop/api"},
		{"opencode", opencodeTool("a_b_refund", `{}`), "mcp__a.b__refund", "/shop"},
		{"opencode", opencodeTool("shop_admin_wipe", `{}`), "mcp_shop_admin_wipe", "/shop"},
		{"opencode", opencodeTool("own_tool", `{}`), "own_tool", "/shop"},
	} {
		if got := seen(t, c.harness, c.payload); effect(got) != c.effect || got.Dir != c.dir {
			t.Errorf("%s: got %+v", c.payload, got)
		}
	}
}

func TestCopilotsSubagentBelongsToItsConversation(t *testing.T) {
	t.Parallel()
	main := seen(t, "copilot", captured(t, "copilot-preToolUse-bash"))
	if want := "/home/dev/.copilot/session-state/" + main.Session + "/events.jsonl"; main.Transcript != want || main.Project != "/copilot" {
		t.Errorf("got %+v", main)
	}
	for harness, name := range map[string]string{"copilot": "copilot-preToolUse-bash_subagent", "claude": "claude-PreToolUse-copilot_Bash_subagent"} {
		if got := seen(t, harness, captured(t, name)); got.Session != main.Session || got.Transcript != main.Transcript || got.Agent != main.Agent {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestCopilotIsToldOfErrorsOnStdoutAndNeverToldToAllow(t *testing.T) {
	t.Parallel()
	j := always(gate.Approved, "Approved")
	if out, err := j.answer("copilot", copilotTool("bash", `{"command":"git push"}`)); out != "" || err != nil {
		t.Errorf("an approval is %q, %v", out, err)
	}
	for payload, want := range map[string]string{
		copilotTool("bash", `{"command":"ls","command":"git push"}`): "appears twice",
		copilotTool("create", `{"file_path":"a"}`):                   "is missing",
		copilotTool("apply_patch", `"no patch"`):                     "names no file",
		`{"sessionId":"s"}`:                                          "not one of its own",
		`[`:                                                          "not one valid JSON value",
	} {
		if out, err := j.answer("copilot", payload); err != nil || !strings.Contains(out, `},"permissionDecision":"deny"`) || !strings.Contains(out, want) {
			t.Errorf("%s: %q, %v; want a denial with %q", payload, out, err, want)
		}
	}
}

func TestOpenCodesToolIsRefusedIfItsServersAreUnknown(t *testing.T) {
	t.Parallel()
	out, err := always(gate.Passed, "").answer("opencode", tool("PreToolUse", "shop_refund", `{}`))
	if out != "" || err == nil || !strings.Contains(err.Error(), "MCP servers") {
		t.Errorf("%q, %v", out, err)
	}
}
