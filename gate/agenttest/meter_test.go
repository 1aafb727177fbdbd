//go:build agents

package agenttest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// overspend costs 60 USD on Opus 5.5. The transcript lags, so the call of that very reply may or may not be
// stopped; the command takes long enough for the next one to be.
var overspend = claude.run("sleep 2").costing(usage{output: 3_000_000})

func TestMeterHoldsTheAgentUntilTwoPeopleApprove(t *testing.T) {
	t.Parallel()
	people := newTeam(t)
	l := people.gated(t, claude)
	s := l.prompt("Work.", overspend, claude.run("touch ~/went-on && echo done"))

	first := people.card(s, people.developer)
	wantText(t, first.Text, "has spent 60", "100 USD more")
	first.Tap("Approve")
	second := people.card(s, people.manager)
	if _, err := os.Stat(filepath.Join(l.home, "went-on")); err == nil {
		t.Error("the agent went on before the manager answered")
	}
	second.Tap("Approve")

	wantText(t, s.results(2)[1].text, "done")
	people.wantLast(t, "consumed")
	wantText(t, l.run("assent", "doctor"), "its latest transcript can be priced")
}

func TestDeniedTopUpIsAskedAgainOnlyAfterANewPrompt(t *testing.T) {
	t.Parallel()
	people := newTeam(t)
	l := people.gated(t, claude)
	script := []turn{overspend, claude.run("ls"), claude.run("pwd")}
	s := l.prompt("Work.", script...)
	people.card(s, people.developer).Tap("Deny")
	for _, r := range s.results(3)[1:] {
		wantText(t, r.text, "Assent has stopped the work", "denied")
	}
	people.wantLast(t, "declined")

	l.agent.command = append([]string{claudeProgram, "--continue"}, claude.command[1:]...)
	s = l.prompt("Ask again.", append(script, claude.run("true"), claude.run("true"), claude.run("echo done"))...)
	people.card(s, people.developer).Tap("Approve")
	people.card(s, people.manager).Tap("Approve")
	wantText(t, s.results(6)[5].text, "done")
}

func TestApprovedRunNeedsNoTopUp(t *testing.T) {
	t.Parallel()
	forEachSetup(t, newTeam, func(t *testing.T, people team, l *laptop) {
		s := l.prompt("Run the full regression.", search("approve_run"), approveRun, overspend, claude.run("echo done"))
		people.card(s, people.developer).Tap("Approve")
		people.card(s, people.manager).Tap("Approve")
		wantText(t, s.results(4)[3].text, "done")
		people.wantLast(t, "consumed")
	})
}

// A spender is an agent other than Claude Code, with what the stories below need to know of it.
type spender struct {
	agent
	// overspend costs 60 USD at list prices, and only its last reply passes the limit.
	overspend []turn
	// resume is the command that continues the last conversation, and approveRun the agent's name for that tool.
	resume     []string
	approveRun string
	// runCost is what 100 million tokens of its model's output cost, in USD.
	runCost string
}

func forEachSpender(t *testing.T, story func(*testing.T, spender, team, *laptop)) {
	for _, a := range []spender{
		{
			// Its model has no price, and so pays 50 USD a million. Codex would compact after larger replies.
			agent: codex, overspend: slices.Repeat([]turn{codex.run("true").costing(usage{output: 240_000})}, 5), runCost: "5000",
			resume: slices.Concat(codex.command, []string{"resume", "--last"}), approveRun: "mcp__assent__approve_run",
		},
		{
			agent: gemini, overspend: []turn{gemini.run("true").costing(usage{output: 24_000_000})}, runCost: "250",
			resume: slices.Insert(slices.Clone(gemini.command), 1, "--resume", "latest"), approveRun: "mcp_assent_approve_run",
		},
	} {
		t.Run(a.harness, func(t *testing.T) {
			t.Parallel()
			people := newTeam(t)
			story(t, a, people, people.gated(t, a.agent))
		})
	}
}

func TestMeterHoldsOtherAgentsUntilATopUp(t *testing.T) {
	t.Parallel()
	forEachSpender(t, func(t *testing.T, a spender, people team, l *laptop) {
		script := slices.Concat(a.overspend, []turn{a.run("touch ~/went-on && echo done")})
		s := l.prompt("Work.", script...)

		first := people.card(s, people.developer)
		wantText(t, first.Text, a.title+" has spent 60", "100 USD more")
		first.Tap("Approve")
		second := people.card(s, people.manager)
		wantText(t, l.run("assent", "gate", "statusline"), "Assent: waiting for", a.title+" has spent 60")
		if _, err := os.Stat(filepath.Join(l.home, "went-on")); err == nil {
			t.Error("the agent went on before the manager answered")
		}
		second.Tap("Approve")

		wantText(t, s.results(len(script))[len(script)-1].text, "done")
		people.wantLast(t, "consumed")
		report, _ := l.execute("assent", "doctor") // it also says that nobody has trusted Codex's hooks
		wantText(t, report, a.harness+" may spend 50 USD", "its latest transcript can be priced")
	})
}

func TestDeniedTopUpStopsOtherAgentsUntilANewPrompt(t *testing.T) {
	t.Parallel()
	forEachSpender(t, func(t *testing.T, a spender, people team, l *laptop) {
		script := slices.Concat(a.overspend, []turn{a.run("ls"), a.run("pwd")})
		s := l.prompt("Work.", script...)
		people.card(s, people.developer).Tap("Deny")
		for _, r := range s.results(len(script))[len(a.overspend):] {
			wantText(t, r.text, "Assent has stopped the work", "denied")
		}
		people.wantLast(t, "declined")

		l.agent.command, script = a.resume, append(script, a.run("echo done"))
		s = l.prompt("Ask again.", script...)
		people.card(s, people.developer).Tap("Approve")
		people.card(s, people.manager).Tap("Approve")
		wantText(t, s.results(len(script))[len(script)-1].text, "done")
	})
}

func TestApprovedRunOfOtherAgentsNeedsNoTopUp(t *testing.T) {
	t.Parallel()
	forEachSpender(t, func(t *testing.T, a spender, people team, l *laptop) {
		ask := turn{tool: a.approveRun, input: arguments{"name": "full regression", "input_mtok": 0, "output_mtok": 100}}
		if a.harness == "gemini" {
			ask.input["wait_for_previous"] = true // Gemini CLI offers this argument with every tool
		}
		script := slices.Concat([]turn{a.run("true"), ask}, a.overspend, []turn{a.run("echo done")})
		s := l.prompt("Run the full regression.", script...)

		first := people.card(s, people.developer)
		wantText(t, first.Text, a.runCost+" USD on full regression")
		first.Tap("Approve")
		people.card(s, people.manager).Tap("Approve")
		wantText(t, s.results(len(script))[len(script)-1].text, "done")
		people.wantLast(t, "consumed")
	})
}
