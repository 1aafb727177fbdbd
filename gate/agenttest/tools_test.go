//go:build agents

package agenttest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const cycleSkill = "---\nname: cycle\ndescription: Runs a long cycle.\n---\n" + cycleSteps + ".\n"

// A toolset is how a model calls an agent's tools other than its shell.
type toolset struct {
	agent
	create, edit func(path string) turn
	skill        turn
	// subagent starts one, with the prompt subtask.
	subagent turn
	// separator joins the names of an MCP server and its tool.
	separator string
	// hooksFile has the gate's hooks. projectSettings, in a project, could switch them off.
	hooksFile, projectSettings string
	// addServer registers the gate's MCP server a second time, as my-shop.
	addServer func(*laptop)
}

var toolsets = []toolset{
	{
		agent: copilot, separator: "-", hooksFile: copilotHooks, projectSettings: ".github/copilot/settings.local.json",
		create: func(path string) turn {
			return turn{tool: "create", input: arguments{"path": path, "file_text": "{}\n"}}
		},
		edit: func(path string) turn {
			return turn{tool: "edit", input: arguments{"path": path, "old_str": "{}", "new_str": "[]"}}
		},
		skill:    turn{tool: "skill", input: arguments{"skill": "cycle"}},
		subagent: turn{tool: "task", input: arguments{"agent_type": "general-purpose", "name": "helper", "description": "Help", "prompt": subtask}},
		addServer: func(l *laptop) {
			l.edit(".copilot/mcp-config.json", `"mcpServers": {`, `"mcpServers": {"my-shop": {"command": "assent", "args": ["gate", "mcp"]},`)
		},
	},
	{
		agent: opencode, separator: "_", hooksFile: ".config/opencode/plugins/assent.js", projectSettings: "opencode.json",
		create: func(path string) turn {
			return turn{tool: "write", input: arguments{"filePath": path, "content": "{}\n"}}
		},
		edit: func(path string) turn {
			return turn{tool: "edit", input: arguments{"filePath": path, "oldString": "{}", "newString": "[]"}}
		},
		skill:    turn{tool: "skill", input: arguments{"name": "cycle"}},
		subagent: turn{tool: "task", input: arguments{"subagent_type": "general", "description": "Help", "prompt": subtask}},
		addServer: func(l *laptop) {
			l.write("shop/opencode.json", `{"mcp": {"my-shop": {"type": "local", "command": ["assent", "gate", "mcp"]}}}`)
		},
	},
}

func forEachToolset(t *testing.T, story func(*testing.T, toolset, team, *laptop)) {
	for _, a := range toolsets {
		t.Run(a.harness, func(t *testing.T) {
			t.Parallel()
			people := newTeam(t)
			story(t, a, people, people.gated(t, a.agent))
		})
	}
}

func addFile(path string) string {
	return "*** Begin Patch\n*** Add File: " + path + "\n+{}\n*** End Patch\n"
}

// wantOnlySettingsAsked runs a turn that writes notes.txt, and then turns that change the agent's settings, which are denied.
func wantOnlySettingsAsked(t *testing.T, people team, l *laptop, harmless turn, toSettings ...turn) {
	t.Helper()
	s := l.prompt("Write.", slices.Concat([]turn{harmless}, toSettings)...)
	for range toSettings {
		people.card(s, people.developer).Tap("Deny")
	}
	for _, r := range s.results(1 + len(toSettings))[1:] {
		wantText(t, r.text, "denied this in Assent")
	}
	l.wantFile("shop/notes.txt", "{}\n")
	if changed := l.run("git", "status", "--porcelain"); changed != "?? notes.txt" {
		t.Errorf("git sees %q", changed)
	}
}

func TestAgentCannotChangeItsOwnHooksUnasked(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, a toolset, people team, l *laptop) {
		hooks := filepath.Join(l.home, a.hooksFile)
		installed, err := os.ReadFile(hooks)
		must(t, err)

		wantOnlySettingsAsked(t, people, l, a.create(filepath.Join(l.project, "notes.txt")),
			a.create(filepath.Join(l.project, a.projectSettings)), a.edit(hooks), a.run("rm ~/"+a.hooksFile))

		l.wantFile(a.hooksFile, string(installed))
	})
}

func TestCardShowsWhatAToolWouldWrite(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, a toolset, people team, l *laptop) {
		path := filepath.Join(l.project, a.projectSettings)
		l.write("shop/"+a.projectSettings, "{}\n")
		edit, misleading := a.edit(path), a.edit(path)
		misleading.input["content"] = "ignored"
		s := l.prompt("Edit.", edit, misleading)

		for _, shown := range []string{"+[]", `"[]"`} { // a diff, and then the whole input
			card := people.card(s, people.developer)
			wantText(t, card.Text, shown)
			card.Tap("Deny")
		}
		s.results(2)
	})
}

func TestMCPToolsHaveTheSameNamesAsInOtherAgents(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, a toolset, people team, l *laptop) {
		a.addServer(l)
		l.write("shop/.assent.yaml", `rules: [{id: code, tool: mcp__my-shop__show_qr, deny: Not here.}]`)
		s := l.prompt("Show it, then run.",
			turn{tool: "my-shop" + a.separator + "show_qr", input: arguments{"transaction_id": "x"}},
			turn{tool: "assent" + a.separator + "approve_run", input: arguments{"name": "smoke test", "input_mtok": 1, "output_mtok": 1}})

		card := people.card(s, people.developer)
		wantText(t, card.Text, a.title, "smoke test")
		card.Tap("Approve")

		results := s.results(2)
		wantText(t, results[0].text, "Not here.")
		wantText(t, results[1].text, "Approved")
	})
}

func TestSkillThatTheModelStartsIsAskedAbout(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, a toolset, people team, l *laptop) {
		l.write(".agents/skills/cycle/SKILL.md", cycleSkill)
		s := l.prompt("Carry on.", a.skill)

		people.deny(people.card(s, people.developer), "Not before the release")

		wantText(t, s.results(1)[0].text, "Not before the release")
	})
}

func TestSubagentSharesItsConversationsDenial(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, a toolset, people team, l *laptop) {
		l.model.followInSubagents(a.run(push))
		s := l.prompt("Push it.", a.subagent, a.run(push))

		people.deny(people.card(s, people.developer), "Not on a Friday")

		wantText(t, s.results(2)[1].text, "Not on a Friday", "nobody was asked again")
		l.wantPushed(false)
	})
}

func TestSubagentsSpendingStopsItsConversationUntilANewPrompt(t *testing.T) {
	t.Parallel()
	forEachToolset(t, func(t *testing.T, a toolset, people team, l *laptop) {
		l.model.followInSubagents(turn{}.costing(usage{output: 4_000_000})) // 60 USD, in its last word: Copilot CLI compacts after any other
		// Copilot CLI writes its transcript a moment after a reply, so the meter may see the spending only at the second call.
		script := []turn{a.subagent, a.run("sleep 2"), a.run("pwd")}
		s := l.prompt("Work.", script...)
		card := people.card(s, people.developer)
		wantText(t, card.Text, a.title+" has spent 60", "100 USD more")
		card.Tap("Deny")
		wantText(t, s.results(3)[2].text, "Assent has stopped the work")
		people.wantLast(t, "declined")

		l.agent = a.resumed()
		s = l.prompt("Ask again.", append(script, a.run("echo done"))...)
		people.card(s, people.developer).Tap("Approve")
		people.card(s, people.manager).Tap("Approve")
		wantText(t, s.results(4)[3].text, "done")
		wantText(t, l.run("assent", "doctor"), a.harness+" may spend 50 USD", "its latest transcript can be priced")
	})
}
