// Package agents lists the coding agents that the gate knows. It is the only place that does.
package agents

import (
	"slices"
	"strings"

	"assent/gate"
	"assent/gate/agent"
	"assent/gate/agent/claude"
	"assent/gate/agent/codex"
	"assent/gate/agent/copilot"
	"assent/gate/agent/cursor"
	"assent/gate/agent/gemini"
	"assent/gate/agent/opencode"
)

// All returns every agent. To add one, write its package under gate/agent and add a line here.
func All() List {
	return List{
		claude.Agent(),
		codex.Agent(),
		gemini.Agent(),
		copilot.Agent(claude.Name),
		opencode.Agent(),
		cursor.Agent(claude.Name),
	}
}

// Example is the agent that the demo and sample calls name.
const Example = claude.Title

// OpenGate returns the gate of this process's user, which knows every agent.
func OpenGate() (*gate.Gate, error) { return gate.Open(Profiles()) }

// Profiles returns what a gate must know about the agents.
func Profiles() (profiles []gate.Profile) {
	for _, a := range All() {
		profiles = append(profiles, a.Profile)
	}
	return profiles
}

// Installable returns the agents that can have the gate in settings of their own.
func Installable() List { return All().Where(func(a agent.Agent) bool { return a.Installer != nil }) }

// A List is some of the agents, in the order of All.
type List []agent.Agent

// Where returns the agents for which keep is true.
func (l List) Where(keep func(agent.Agent) bool) List {
	return slices.DeleteFunc(slices.Clone(l), func(a agent.Agent) bool { return !keep(a) })
}

// Named finds an agent by its name on the command line.
func (l List) Named(name string) (agent.Agent, bool) {
	if i := slices.IndexFunc(l, func(a agent.Agent) bool { return a.Name == name }); i >= 0 {
		return l[i], true
	}
	return agent.Agent{}, false
}

// Names returns the agents' names on the command line.
func (l List) Names() (names []string) {
	for _, a := range l {
		names = append(names, a.Name)
	}
	return names
}

// Titles returns the agents' names as people know them.
func (l List) Titles() (titles []string) {
	for _, a := range l {
		titles = append(titles, a.Title)
	}
	return titles
}

// Join lists words for a sentence, as in "a, b or c".
func Join(words []string, conjunction string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
	}
	return strings.Join(words, "")
}
