package policy

import (
	"slices"
	"strings"

	"assent/approval/client"
)

const (
	// actionSlot is where a rule of the policy says what a call does.
	actionSlot = "action"
	// maxCallLength is the most characters of a command, a tool's input or a diff that a card shows.
	maxCallLength = 200_000
	// maxFindingsBytes is what the values of a request with findings may take in all.
	maxFindingsBytes = 512 << 10
)

// findingSlots are the slots of every action that takes findings.
func findingSlots() []*slot {
	return []*slot{
		{name: "agent", kind: typeString, maxLength: maxNameLength},
		{name: "project", kind: typeString, maxLength: maxNameLength},
		{name: "tool", kind: typeString, maxLength: 128},
		{name: "target", kind: typeText, maxLength: maxCallLength},
		{name: "remote", kind: typeString, maxLength: 256},
		{name: "branch", kind: typeString, maxLength: 256},
		{name: "force", kind: typeBoolean},
		{name: "commits", kind: typeText, maxLength: 3000},
		{name: client.SlotFindings, kind: typeText},
		{name: client.SlotAtStake, kind: typeText},
		{name: client.SlotCluster, kind: typeString},
		{name: client.SlotCloud, kind: typeString},
		{name: client.SlotDatabase, kind: typeString},
		{name: client.SlotServer, kind: typeString},
		{name: client.SlotPart, kind: typeText},
		{name: client.SlotScript, kind: typeText},
		{name: client.SlotChange, kind: typeText, maxLength: maxCallLength},
		{name: client.SlotFolder, kind: typeString},
		{name: client.SlotMachine, kind: typeString},
		{name: client.SlotRules, kind: typeString},
	}
}

// takeFindings gives an action the slots that a gate fills. If the policy declares a `target` of type text, its limit
// is raised to the longest that a gate sends.
func (a *Action) takeFindings(g *gate) {
	a.takesFindings, a.gate = true, g
	for _, s := range findingSlots() {
		switch declared, found := a.slots.get(s.name); {
		case !found:
			s.label, s.added = labelFor(s.name), true
			a.slots.add(s.name, s)
		case s.name == "target" && declared.kind == typeText:
			declared.maxLength = max(declared.maxLength, s.maxLength)
		}
	}
}

// takeAnyAgent turns an `agent` enum into a string. A gate leaves out a name that an enum lacks, and
// the card would then show the default, which is another agent.
func (a *Action) takeAnyAgent() {
	if s, found := a.slots.get("agent"); found && s.kind == typeEnum {
		s.kind, s.maxLength = typeString, maxNameLength
	}
}

// declares reports whether the policy itself gives the action this slot.
func (a *Action) declares(name string) bool {
	s, found := a.slots.get(name)
	return found && !s.added
}

// hasFindings reports whether a request says what a gate found.
func (a *Action) hasFindings(values map[string]string) bool {
	return a.takesFindings && !blank(values[client.SlotFindings])
}

// findings returns what a gate found, if the request says.
func (a *Action) findings(v Values) []client.Finding {
	if !a.hasFindings(v) {
		return nil
	}
	return client.DecodeFindings(strings.TrimSpace(v[client.SlotFindings]))
}

// isFromPack reports whether a finding comes from a pack, including a rule that only a newer gate knows.
func isFromPack(f client.Finding) bool {
	pack, _, found := strings.Cut(f.Rule, "/")
	return found && slices.Contains(PackNames(), pack)
}

// replaceAction reports whether findings replace an absent `action`, which then matches no list of values. A pack's
// findings always do, and a push's never do. A policy rule's do only if the slot is mandatory: otherwise its author
// may rely on the default, or on an absent value matching every step.
func replaceAction(findings []client.Finding, mandatory bool) bool {
	return len(findings) > 0 && !slices.ContainsFunc(findings, func(f client.Finding) bool {
		return !isFromPack(f) && (!mandatory || strings.HasPrefix(f.Rule, "push/"))
	})
}

// forSteps returns the values as a step's `when` sees them.
func (a *Action) forSteps(v Values) stepValues {
	s, found := a.slots.get(actionSlot)
	return stepValues{v, found && replaceAction(a.findings(v), s.mandatory())}
}

// stepValues are the values of a request, for testing conditions.
type stepValues struct {
	Values
	// otherAction is set if an absent `action` counts as one that is in no list.
	otherAction bool
}
