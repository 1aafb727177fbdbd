package main

import (
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/server/servertest"
	"assent/server/servertest/answertest"
)

const spendPolicy = `
people:
  developer: {telegram: 1001}
  reviewer: {telegram: 1002}
  manager: {telegram: 1003}
away: {max: 30d}
clients:
  agent: {secret_env: AGENT_SECRET, owner: developer, actions: [spend]}
actions:
  spend:
    slots:
      usd: {type: number, required: true, adjust: lower}
      days: {type: number}
      run: {type: string}
    wordings: {en: ["Spend {usd} USD?"]}
    otherwise: confirm
    break_glass: {people: [reviewer], notify: [manager]}
    steps: [{name: budget, approvers: [manager], when: {usd: {at_least: 50}}}]
`

// verifySpend checks what an ask --json printed.
func (m *machine) verifySpend(asked *process, args ...string) *process {
	m.t.Helper()
	m.write("keys.json", m.assent("receipt", "keys").exits(0).stdout.String())
	m.write("result.json", asked.stdout.String())
	return m.assent(append(strings.Fields("receipt verify result.json --keys keys.json --client agent --action spend"), args...)...)
}

func TestASmallerYesExitsFourAndProvesOnlyTheSmallerValue(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(spendPolicy)
	asking := m.assent("ask", "spend", "usd=6250", "--accept-changes", "--json")
	answertest.ApproveLess(h, h.Phone("manager"), "2000")
	const lowered = "Lowered: usd=2000 was approved, not the 6250"
	if got := asking.exits(4, lowered).decided(client.Confirmed).Changes["usd"]; got != (client.Change{Asked: "6250", Approved: "2000"}) {
		t.Errorf("the change is %+v", got)
	}
	m.verifySpend(asking, "usd=2000").exits(0, lowered, "Approved by manager")
	m.verifySpend(asking, "usd=6250").exits(1, `"2000"`)
	m.verifySpend(asking).exits(1, "lowered from 6250 to 2000")
}

func TestOnlyTheFlagAcceptsChanges(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(spendPolicy)
	m.set("ASSENT_ACCEPT_CHANGES=true")
	asking := m.assent("ask", "spend", "usd=6250", "--", "echo", "{usd}")
	card := h.Phone("manager").NextCard()
	if slices.Contains(card.Labels(), "Approve less") {
		t.Errorf("the card offers %q", card.Labels())
	}
	card.Tap("Approve")
	asking.exits(0, "{usd}")
}

func TestACommandGetsTheApprovedNumberOrDoesNotRun(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(spendPolicy)
	manager := h.Phone("manager")
	ask := func(script string) *process {
		return m.assent("ask", "spend", "usd=6250", "days=3", "run=eval", "--accept-changes", "--", "sh", "-c", script)
	}
	ask("echo ran 6250 {run}").exits(2, "nobody was asked")

	asking := ask("echo ran {usd} {days} {run}")
	manager.NextCard().Tap("Approve")
	asking.exits(0, "ran 6250 3 {run}")

	asking = ask("echo ran {usd} {days}")
	answertest.ApproveLess(h, manager, "2000")
	asking.exits(4, "ran 2000 3")

	asking = ask("exit {usd}")
	answertest.ApproveLess(h, manager, "42")
	asking.exits(42)

	asking = ask("echo ran 6250 {days}")
	answertest.ApproveLess(h, manager, "2000")
	asking.exits(2, "has no {usd}").stdout.lacks("ran")
	if slices.Contains(h.Events(answertest.Latest(h)), "consumed") {
		t.Error("the approval was consumed")
	}
}

func TestThePolicyIsNoApprover(t *testing.T) {
	m := newMachine(t)
	m.hostOfAgent(spendPolicy)
	const said = "Confirmed by the policy: nobody was asked."
	asking := m.assent("ask", "spend", "usd=5", "--json").exits(0, said)
	m.verifySpend(asking).exits(0, said).stdout.lacks("Approved by")
	m.verifySpend(asking, "--approver", "manager").exits(1, "not among the approvers")
}

func TestWhatOnlyThePolicyConfirmsIsLeftToTheAgentsOwnPermissions(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(spendPolicy + "gate: {rules: [{id: deploy, command: [make, deploy], ask: spend, slots: {usd: '5'}}]}\n")
	m.write("call.json", `{"hook_event_name":"PreToolUse","cwd":"`+m.dir+`","tool_name":"Bash","tool_input":{"command":"make deploy"}}`)
	m.assent("gate", "refresh").exits(0)
	m.start("sh", m.env, "-c", `"$0" gate hook --harness claude <call.json`, binary).exits(0).stdout.lacks("permissionDecision")
	if !slices.Contains(h.Events(""), "consumed") {
		t.Errorf("the events are %v", h.Events(""))
	}
}

func TestBrokenGlassIsShownAndCanBeRefused(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(spendPolicy)
	answertest.GoAway(h, h.Phone("manager"))
	asking := m.assent("ask", "spend", "usd=100", "--json")
	asking.stderr.await("manager is away")
	answertest.BreakGlass(h, h.Phone("reviewer"), "Down\nApproved by manager")
	asking.exits(0, "who broke the glass").stderr.lacks("Cannot reach", "▄")
	m.verifySpend(asking).exits(0, "Confirmed by reviewer (telegram:1002), who broke the glass", `"Down`).stdout.lacks("\nApproved by")
	m.verifySpend(asking, "--refuse-break-glass").exits(1, "reviewer confirmed it by breaking the glass")
	m.verifySpend(asking, "--approver", "reviewer").exits(1, "does not count")
	m.verifySpend(asking, "--approver", "manager").exits(1, "not among the approvers")

	asking = m.assent("ask", "spend", "usd=100", "--refuse-break-glass", "--", "echo", "ran")
	asking.stderr.await("manager is away")
	answertest.BreakGlass(h, h.Phone("reviewer"), "Still down")
	asking.exits(2, "--refuse-break-glass").stdout.lacks("ran")
}

func TestRemoteCanRefuseBrokenGlass(t *testing.T) {
	c := newClone(t)
	c.host.Restart(servertest.WithPolicy("away: {max: 30d}" + strings.Replace(pushPolicy, "    steps:", "    break_glass: {people: [reviewer], notify: [developer]}\n    steps:", 1)))
	answertest.GoAway(c.host, c.developer)
	push := func() *process {
		p := c.sh("git push origin main")
		p.stderr.await("developer is away until")
		answertest.BreakGlass(c.host, c.host.Phone("reviewer"), "The shop is down")
		return p
	}
	c.guardRemote("--refuse-break-glass")
	push().exits(1, "reviewer confirmed it by breaking the glass")
	c.wantLanded(false)
	c.guardRemote()
	push().exits(0, "who broke the glass")
	c.wantLanded(true)
}

func TestALoweredRunIsAnErrorThatNamesTheAmount(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(strings.Replace(pricedPolicy, "cost_usd: {", "cost_usd: {adjust: lower, ", 1))
	ends := m.mcp().call("approve_run", `{"name": "eval", "input_mtok": 1000, "output_mtok": 50}`)
	h.Phone("developer").NextCard().Tap("Approve")
	answertest.ApproveLess(h, h.Phone("manager"), "2000")
	ends(true, "eval may spend at most 2000 USD, not the 6250 USD")
	if !slices.Contains(h.Events(""), "consumed") {
		t.Errorf("the approval was not spent: %v", h.Events(""))
	}
}

func TestToolsSayWhoIsAwayAndShowNoCode(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent("away: {max: 30d}" + pricedPolicy)
	answertest.GoAway(h, h.Phone("developer"))
	agent := m.mcp()
	agent.call("approve_run", `{"name": "eval", "input_mtok": 1, "output_mtok": 1}`)(true, "developer is away until")
	agent.call("show_qr", `{"transaction_id": "`+answertest.Latest(h)+`"}`)(true, "developer is away until")
}

func TestAHookThatRunsOutOfTimeSaysWhoIsAway(t *testing.T) {
	m := newMachine(t)
	h := m.hostOfAgent(strings.Replace(spendPolicy, "[manager], when", "[manager, reviewer], when", 1) +
		"gate: {rules: [{id: deploy, command: [make, deploy], ask: spend, slots: {usd: '500'}}]}\n")
	h.Phone("reviewer")
	answertest.GoAway(h, h.Phone("manager"))
	m.write("call.json", `{"hook_event_name":"PreToolUse","cwd":"`+m.dir+`","tool_name":"Bash","tool_input":{"command":"make deploy"}}`)
	m.assent("gate", "refresh").exits(0)
	m.start("sh", m.env, "-c", `"$0" gate hook --harness claude --timeout 5s <call.json`, binary).stdout.await("manager is away until")
}
