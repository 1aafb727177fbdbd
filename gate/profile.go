package gate

import (
	"slices"

	"assent/gate/meter"
)

// A Profile is what the gate itself must know about one coding agent.
type Profile struct {
	// Title is the agent's name on cards, and in [Call.Agent].
	Title string
	// The next three are the ways to switch the agent's hooks off, so using one needs approval.
	// SettingsNames has lower-case patterns for files, wherever they are. SettingsPaths has absolute files
	// and folders, which may start with a $VARIABLE. SettingsCommands has the first words of commands.
	SettingsNames, SettingsPaths, SettingsCommands []string
	// Notes lists, with spaces between them, the agent's own notes in the home folder. It may overwrite those freely.
	Notes string
	// ReportsPrompts is set if each prompt reaches the gate as a call of its own.
	ReportsPrompts bool
	// Meter is nil if the agent's spending cannot be counted.
	Meter *meter.Format
}

// profile returns the zero profile for an unknown agent.
func (g *Gate) profile(title string) Profile {
	if i := slices.IndexFunc(g.cfg.Agents, func(p Profile) bool { return p.Title == title }); i >= 0 {
		return g.cfg.Agents[i]
	}
	return Profile{}
}

func (g *Gate) agentNotes() (notes string) {
	for _, p := range g.cfg.Agents {
		notes += " " + p.Notes
	}
	return notes
}
