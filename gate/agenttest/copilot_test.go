//go:build agents

package agenttest

import (
	"path/filepath"
	"slices"
	"testing"
)

const copilotHooks = ".copilot/hooks/assent.json"

func TestGateRefusesBeforeCopilotTimesOutAndTheRepeatGoesOn(t *testing.T) {
	t.Parallel()
	people := newTeam(t)
	l := people.gated(t, copilot)
	l.edit(copilotHooks, "--timeout 900s", "--timeout 8s", `"timeout": 900`, `"timeout": 8`)
	s := l.prompt("Push it.", copilot.run(push), copilot.run(push))
	card := people.card(s, people.developer)

	wantText(t, s.awaitResults(1)[0].text, "repeat exactly the same call")
	l.wantPushed(false)
	card.Tap("Approve")

	wantText(t, s.results(2)[1].text, "[new branch]")
	l.wantPushed(true)
	people.wantLast(t, "consumed")
}

// The control, and the reason why doctor fails for such a file.
func TestCopilotRunsTheCallIfTheGateOutwaitsIt(t *testing.T) {
	t.Parallel()
	l := newTeam(t).gated(t, copilot)
	l.edit(copilotHooks, `"timeout": 900`, `"timeout": 2`)

	l.prompt("Push it.", copilot.run(push)).results(1)

	l.wantPushed(true)
	report, _ := l.execute("assent", "doctor")
	wantText(t, report, "FAIL  copilot", "has timeout 2, not 900")
}

func TestCopilotIsAskedOnceAlthoughItRunsAProjectsClaudeCodeHooks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, command string
		ownHooks      bool
	}{
		{"both", push, true},
		{"both, rewritten", "git tag v1 && " + push, true},
		{"borrowed", push, false},
		{"borrowed, rewritten", "git tag v1 && " + push, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			people, l := newTeam(t), newLaptop(t, copilot)
			l.logIn(people)
			l.run("env", "CLAUDE_CONFIG_DIR="+filepath.Join(l.project, ".claude"), "assent", "gate", "install", "claude")
			l.edit("shop/.claude/settings.json", "{ /home/bin/assent", "{ touch ~/borrowed; /home/bin/assent")
			l.write(".copilot/config.json", encode(arguments{"trustedFolders": []string{l.project}}))
			if c.ownHooks {
				l.run("assent", "gate", "install", "copilot")
			}
			s := l.prompt("Push it.", copilot.run(c.command))

			card := people.card(s, people.developer)
			wantText(t, card.Text, "Copilot CLI in shop")
			l.wantPushed(false)
			card.Tap("Approve")

			wantText(t, s.results(1)[0].text, "[new branch]")
			people.wantLast(t, "consumed")
			l.run("test", "-e", filepath.Join(l.home, "borrowed"))
		})
	}
}

func TestApprovalDoesNotOverrideCopilotsOwnDenial(t *testing.T) {
	t.Parallel()
	people, a := newTeam(t), copilot
	a.command = slices.Insert(slices.Clone(a.command), 1, "--deny-tool=shell(git push)")
	s := people.gated(t, a).prompt("Push it.", a.run(push))

	people.card(s, people.developer).Tap("Approve")

	wantText(t, s.results(1)[0].text, "denied")
	s.wantPushed(false)
}

// Copilot CLI offers apply_patch only to OpenAI's models, and takes the patch as free text.
func TestCopilotsPatchIsJudged(t *testing.T) {
	t.Parallel()
	people, a := newTeam(t), copilot
	a.env = slices.Concat(a.env, []string{
		"COPILOT_MODEL=gpt-5.4", "COPILOT_PROVIDER_TYPE=openai", "COPILOT_PROVIDER_WIRE_API=responses", "COPILOT_PROVIDER_BASE_URL=$MODEL/v1",
	})
	patch := func(file string) turn { return turn{tool: "apply_patch", text: addFile(file)} }
	wantOnlySettingsAsked(t, people, people.gated(t, a), patch("notes.txt"), patch(".github/copilot/settings.json"))
}

func TestCommandTypedInCopilotIsAskedAbout(t *testing.T) {
	t.Parallel()
	people := newTeam(t)
	l := people.gated(t, copilot)
	l.write(".copilot/skills/cycle/SKILL.md", cycleSkill)
	s := l.prompt("/cycle overnight", copilot.run("ls"))

	people.deny(people.card(s, people.developer), "Later")

	s.results(0)
	wantText(t, s.output, "Later")
}
