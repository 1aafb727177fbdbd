package gate_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"assent/gate"
)

func (l *laptop) hooked(tool, input string) gate.Call {
	return gate.Call{Agent: "Claude Code", Dir: l.project, Tool: tool, Input: json.RawMessage(input)}
}

// proxied returns a call to a tool that the server "crm" marks as destructive.
func (l *laptop) proxied(name, input string) gate.Call {
	tool := &gate.ProxiedTool{Server: "crm", Name: name, Destructive: true}
	call := l.hooked(tool.FullName(), input)
	call.Proxied = tool
	return call
}

func (tm team) approve(call gate.Call) {
	tm.t.Helper()
	verdict := tm.hook(tm.Ctx, call)
	tm.developer.NextCard().Tap("Approve")
	if v := <-verdict; v.Decision != gate.Approved {
		tm.t.Fatalf("%s: %+v", call.Tool, v)
	}
}

// wantQuestion fails unless a call makes a question. It does not wait for an answer.
func (tm team) wantQuestion(why string, call gate.Call) {
	tm.t.Helper()
	call.WaitUntil = time.Now()
	if v := <-tm.hook(tm.Ctx, call); v.Decision != gate.Refused || !strings.Contains(v.Reason, "still waiting") {
		tm.t.Errorf("%s: %+v", why, v)
	}
}

func TestHintAsksOnlyWhereNoRuleOfItsPackDoes(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.want(l.proxied("archive", `{}`), "ask tools/destructive-hint")
	l.want(l.proxied("get_and_archive", `{}`), "ask tools/destructive-hint")
	l.want(l.proxied("delete_contact", `{}`), "ask tools/delete")
	l.write("shop/.assent.yaml", `rules: [{id: mine, tool: mcp__crm__archive, allow: true}]`)
	l.want(l.proxied("archive", `{}`), "ask tools/destructive-hint")

	harmless := l.proxied("delete_contact", `{}`)
	harmless.Proxied.Destructive = false
	l.want(harmless, "ask tools/delete")
}

func TestHooksApprovalPassesTheProxyOnceUnderEachAgentsName(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	call := tm.proxied("delete-contact", `{"why":"a<b","id":17}`)
	for _, name := range []string{"mcp__crm__delete-contact", "mcp__crm__delete_contact", "mcp__plugin_sales_crm__delete-contact", "mcp_crm_delete-contact", "MCP:delete-contact"} {
		tm.approve(tm.hooked(name, `{"id": 17, "why": "a\u003cb"}`))
		wantDecision(t, <-tm.hook(tm.Ctx, call), gate.Approved)
	}
	tm.wantQuestion("a second use", call)
}

func TestHooksApprovalCoversNoOtherCall(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	const input = `{"id": 9007199254740993}`
	tm.approve(tm.hooked("mcp__crm__delete_contact", input))

	otherServer, otherAgent := tm.proxied("delete_contact", input), tm.proxied("delete_contact", input)
	otherServer.Proxied.Server, otherAgent.Agent = "billing", "Codex"
	tm.wantQuestion("other arguments", tm.proxied("delete_contact", `{"id": 9007199254740992}`))
	tm.wantQuestion("another tool", tm.proxied("delete_company", input))
	tm.wantQuestion("another server", otherServer)
	tm.wantQuestion("another agent", otherAgent)
	tm.wantQuestion("the hook again", tm.hooked("mcp__crm__delete_contact", input))
	tm.write("shop/.assent.yaml", `rules: [{id: fee, tool: mcp__crm__delete_contact, ask: refund, slots: {amount: "5"}}]`)
	tm.wantQuestion("a rule that the hook did not apply", tm.proxied("delete_contact", input))

	tm.Must(os.Remove(filepath.Join(tm.project, ".assent.yaml")))
	wantDecision(t, <-tm.hook(tm.Ctx, tm.proxied("delete_contact", input)), gate.Approved)
}

func TestHooksApprovalCoversTheHintForTheSameApprovers(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.write("shop/.assent.yaml", `rules: [{id: archive, tool: mcp__crm__archive, ask: agent-tool-call}]`)
	tm.approve(tm.hooked("mcp__crm__archive", `{}`))
	wantDecision(t, <-tm.hook(tm.Ctx, tm.proxied("archive", `{}`)), gate.Approved)

	tm.write("shop/.assent.yaml", `rules: [{id: archive, tool: mcp__crm__archive, ask: refund, slots: {amount: "5"}}]`)
	verdict := tm.hook(tm.Ctx, tm.hooked("mcp__crm__archive", `{}`))
	tm.Phone("manager").NextCard().Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
	tm.wantQuestion("the hint asks other people", tm.proxied("archive", `{}`))
}

func TestCopiedOrEditedMarkerProvesNothing(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.approve(tm.hooked("mcp__crm__delete_note", `{}`))
	files, _ := filepath.Glob(filepath.Join(tm.cfg.CacheDir, "calls", "*"))
	marker, err := os.ReadFile(files[0])
	tm.Must(err)

	tm.Must(os.WriteFile(files[0], bytes.Replace(marker, []byte("delete_note"), []byte("delete_company"), 1), 0o600))
	tm.wantQuestion("an edited marker", tm.proxied("delete_company", `{}`))
	tm.Must(os.WriteFile(files[0]+"2", marker, 0o600))
	tm.wantQuestion("a copy", tm.proxied("delete_note", `{}`))
}

func TestApprovalAtOneServerIsNotForAnotherWithItsName(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	staging, production := tm.proxied("archive", `{}`), tm.proxied("archive", `{}`)
	staging.Proxied.Address, production.Proxied.Address = "staging", "production"
	tm.wantQuestion("the first call", staging)
	tm.developer.NextCard().Tap("Approve")
	tm.wantQuestion("the other server", production)
	wantDecision(t, <-tm.hook(tm.Ctx, staging), gate.Approved)
}

func TestCardShowsAllOfAWriteThatADiffCannot(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	path, _ := json.Marshal(filepath.Join(tm.project, "README"))
	tm.wantQuestion("a write", tm.proxied("write_file", `{"path": `+string(path)+`, "content": "hello", "owner": "nobody"}`))
	if card := tm.developer.NextCard(); !strings.Contains(card.Text, "nobody") || !strings.Contains(card.Text, "marks as destructive") {
		t.Errorf("the card is:\n%s", card.Text)
	}
}

func TestCardShowsEveryPathOfAWrite(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	paths, _ := json.Marshal([]string{filepath.Join(tm.project, "README"), "payroll.csv"})
	tm.wantQuestion("a write", tm.proxied("write_file", `{"path": `+string(paths)+`, "content": "hello"}`))
	if card := tm.developer.NextCard(); !strings.Contains(card.Text, "payroll") {
		t.Errorf("the card is:\n%s", card.Text)
	}
}
