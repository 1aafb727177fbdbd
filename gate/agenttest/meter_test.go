//go:build agents

package agenttest

import (
	"os"
	"path/filepath"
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
