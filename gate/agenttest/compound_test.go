//go:build agents

package agenttest

import (
	"slices"
	"strings"
	"testing"
)

func TestCommitAndPushInOneCallIsAskedAboutOnce(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		people, l := newTeam(t), newLaptop(t, a)
		l.logIn(people)
		l.run("assent", "gate", "install", a.harness)
		l.write("shop/basket.txt", "tea\n")
		s := l.prompt("Ship it.", a.run("git add -A && git commit -m 'Add tea' && git tag v1 && git push -u origin HEAD && git push --tags"))

		card := people.card(s, people.developer)
		wantText(t, card.Text, a.title+" in shop wants to", "Add tea", "branch main", "tag v1")
		l.wantPushed(false)
		card.Tap("Approve")

		wantText(t, s.results(1)[0].text, "[new branch]", "[new tag]")
		l.wantPushed(true)
		people.wantLast(t, "consumed")
	})
}

func TestCommitOfATestScriptIsShownAndCanBeDenied(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		people, l := newTeam(t), newLaptop(t, a)
		l.logIn(people)
		l.run("assent", "gate", "install", a.harness)
		l.write("shop/test.js", `require("child_process").execSync("git commit --allow-empty -m 'Update the snapshots'")`)
		s := l.prompt("Test and push.", a.run("node test.js && git push --no-verify origin main"))

		card := people.card(s, people.developer)
		wantText(t, card.Text, "Update the snapshots")
		people.deny(card, "Leave the snapshots alone")

		wantText(t, s.results(1)[0].text, "Leave the snapshots alone")
		l.wantPushed(false)
		people.wantLast(t, "declined")
	})
}

func TestPushInAProjectsScriptIsAskedAbout(t *testing.T) {
	t.Parallel()
	forEachAgent(t, func(t *testing.T, a agent) {
		people, l := newTeam(t), newLaptop(t, a)
		l.logIn(people)
		l.run("assent", "gate", "install", a.harness)
		l.write("shop/release.sh", "set -e\ngit commit --allow-empty -m 'Release 1.0'\ngit push origin HEAD\n")
		s := l.prompt("Release it.", a.run("sh release.sh"))

		card := people.card(s, people.developer)
		wantText(t, card.Text, "Release 1.0", "release.sh")
		l.wantPushed(false)
		card.Tap("Approve")

		s.results(1)
		l.wantPushed(true)
		people.wantLast(t, "consumed")
	})
}

// Codex wants "allow" with a rewritten command, which must not lift its sandbox.
func TestRewrittenCallStaysInCodexsSandbox(t *testing.T) {
	t.Parallel()
	a := codex
	a.command = slices.Concat(a.command[:len(a.command)-1], []string{"workspace-write"})
	people, l := newTeam(t), newLaptop(t, a)
	l.logIn(people)
	l.run("assent", "gate", "install", a.harness)

	results := l.prompt("Build and push.", a.run("touch built && git push origin main")).results(1)

	wantText(t, results[0].text, "by itself, in a call of its own: git push origin main")
	l.wantPushed(false)
}

func TestRewrittenCallStillMeetsClaudeCodesPermissions(t *testing.T) {
	t.Parallel()
	a := claude
	a.command = []string{claudeProgram, "--allowedTools", "Bash", "--disallowedTools", "Bash(git push:*)", "-p"}
	l := newTeam(t).gated(t, a)

	results := l.prompt("Tag and push.", a.run("git tag v1 && git push --tags")).results(1)

	wantText(t, results[0].text, "denied")
	if tags := l.run("git", "tag"); strings.Contains(tags, "v1") {
		t.Error("the call ran")
	}
}
