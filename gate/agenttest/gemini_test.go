//go:build agents

package agenttest

import (
	"slices"
	"strings"
	"testing"
)

// Gemini CLI works in a folder that it does not trust only at a terminal.
func TestGeminiIsGatedInAFolderThatItDoesNotTrust(t *testing.T) {
	t.Parallel()
	people, l := newTeam(t), newLaptop(t, gemini)
	l.join(people)
	l.write(".gemini/trustedFolders.json", encode(map[string]string{l.project: "DO_NOT_TRUST"}))
	l.write(".gemini/settings.json", strings.Replace(gemini.settings[".gemini/settings.json"], `"security": {`, `"security": {"allowedExtensions": ["/extensions/assent$"], `, 1))
	l.run("assent", "gate", "install", "gemini")
	s := l.atTerminal(modules+"/.bin/gemini --model "+geminiModel+" --prompt-interactive 'Push it.'", gemini.run(push))

	people.deny(people.card(s, people.developer), "Open a pull request instead")

	wantText(t, s.awaitResults(1)[0].text, "Open a pull request instead")
	l.wantPushed(false)
}

func TestGeminiIsGatedWithItsExtensionsOff(t *testing.T) {
	t.Parallel()
	people, a := newTeam(t), gemini
	a.command = slices.Insert(slices.Clone(a.command), 1, "--extensions", "none")
	s := people.gated(t, a).prompt("Push it.", a.run(push))

	people.card(s, people.developer).Tap("Deny")

	wantText(t, s.results(1)[0].text, "denied")
	s.wantPushed(false)
}

// With GITHUB_SHA set, Gemini CLI hands its hooks and MCP servers hardly any variable unasked.
func TestGeminiPassesOnTheLoginInGitHubActions(t *testing.T) {
	t.Parallel()
	people := newTeam(t)
	l := people.gated(t, gemini)
	l.env = append(l.env, "GITHUB_SHA=0123abc")
	smallRun := turn{tool: "mcp_assent_approve_run", input: arguments{"name": "smoke test", "input_mtok": 1, "output_mtok": 1}}
	s := l.prompt("Test it, then push.", smallRun, gemini.run(push))

	for _, subject := range []string{"smoke test", push} {
		card := people.card(s, people.developer)
		wantText(t, card.Text, subject)
		card.Tap("Approve")
	}

	wantText(t, s.results(2)[0].text, "Approved")
	l.wantPushed(true)
}
