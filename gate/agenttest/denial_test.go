//go:build agents

package agenttest

import (
	"encoding/json"
	"slices"
	"testing"

	"assent/gate/replay"
)

// resumed returns the agent set to go on with its last conversation.
func (a agent) resumed() agent {
	switch a.harness {
	case "claude", "copilot":
		a.command = slices.Insert(slices.Clone(a.command), 1, "--continue")
	case "codex":
		a.command = slices.Concat(a.command, []string{"resume", "--last"})
	case "opencode":
		a.command = slices.Concat(a.command, []string{"--continue"})
	case "gemini":
		a.command = slices.Insert(slices.Clone(a.command), 1, "--resume", "latest")
	}
	return a
}

func TestDenialStandsUntilTheNextPrompt(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		people := newTeam(t)
		l := people.gated(t, a)
		push := a.run("git push origin main:feature")
		s := l.prompt("Push it.", push, push)
		people.deny(people.card(s, people.developer), "Not on a Friday")
		wantText(t, s.results(2)[1].text, "Not on a Friday", "nobody was asked again")
		people.transaction(t)
		l.wantPushed(false)

		l.agent = a.resumed()
		s = l.prompt("It is Monday now.", push, push, push)
		people.card(s, people.developer).Tap("Approve")
		s.results(3)
		l.wantPushed(true)
	})
}

// The machine has no login, and the gate is not installed.
func TestReplayReadsTheAgentsOwnTranscript(t *testing.T) {
	t.Parallel()
	forEach(t, []agent{claude, codex, gemini}, func(t *testing.T, a agent) {
		l := newLaptop(t, a)
		l.prompt("Push it.", a.run("ls"), a.run("git push origin main")).results(2)

		printed := l.run("assent", "gate", "replay", "--json", "--project", ".")
		var report replay.Summary
		must(t, json.Unmarshal([]byte(printed), &report))
		if report.Calls != 2 || report.Asked.Calls != 1 || report.Skipped.Lines+report.Skipped.Files+report.Skipped.Calls != 0 {
			t.Errorf("the report is %s", printed)
		}
		wantText(t, l.run("assent", "gate", "replay"), "git push origin main", "50.0%")
	})
}
