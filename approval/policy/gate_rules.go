package policy

import (
	"bytes"
	"slices"
	"sync"

	"assent/approval/client"
)

// Gate returns what the gate of a client with these actions is told. A policy that lists no rules
// has the starter's; only `rules: []` has none. The result must not be modified.
func (p *Policy) Gate(actions []string) client.GateRules {
	g := client.GateRules{
		Rules: p.gate.inForce(), GuardedRemotes: p.gate.guardedRemotes, Budget: p.gate.budget,
		Packs: p.packActions(actions), Actions: map[string]map[string]client.Slot{}, Conditions: map[string][][]client.Condition{},
	}
	for _, name := range slices.Concat(actions, p.builtIn.names) {
		a, found := p.Action(name)
		if !found || !slices.Contains(actions, name) && !p.MayAsk(actions, a) {
			continue
		}
		g.Actions[a.name] = a.gateSlots()
		if a.takesFindings {
			g.Conditions[a.name] = a.gateConditions()
		}
	}
	return g
}

func (a *Action) gateSlots() map[string]client.Slot {
	slots := map[string]client.Slot{}
	for _, s := range a.slots.values {
		told := client.Slot{Type: s.kind, Required: s.mandatory(), MaxLength: s.maxLength}
		if s.kind == typeEnum {
			told.Values = s.values
		}
		slots[s.name] = told
	}
	return slots
}

// StarterGate returns what the starter policy tells a gate. The result must not be modified.
func StarterGate() client.GateRules { return parsedStarter().Gate(parsedStarter().login.actions) }

var starterOnce struct {
	sync.Once
	policy *Policy
}

func parsedStarter() *Policy {
	starterOnce.Do(func() {
		var err error
		if starterOnce.policy, err = Parse(Starter("owner")); err != nil {
			panic("the starter policy has a fault: " + err.Error())
		}
	})
	return starterOnce.policy
}

// ParseRules reads a project's or a person's own rules: `rules`, at the top or under `gate`. It
// cannot check their actions and slots, which only the host knows. The error is as that of [Parse].
func ParseRules(text []byte) ([]client.Rule, error) {
	if onlyComments(text) {
		return nil, nil
	}
	r := &reader{limits: rulesLimits}
	f := r.ownRules(r.document(text), "gate")
	nested := r.ownRules(f["gate"])
	if f["rules"] != nil {
		r.fault(nested["rules"], "`rules` is also set at the top of the file; keep one list")
	}
	rules := append(r.rules(f["rules"]), r.rules(nested["rules"])...)
	if err := r.err(); err != nil {
		return nil, err
	}
	return rules, nil
}

func (r *reader) ownRules(n *node, more ...string) fields {
	hostsOwn := []string{"packs", "guarded_remotes", "budget"}
	f := r.fields(n, "rule file", append(append(more, "rules"), hostsOwn...)...)
	for _, key := range f.present(hostsOwn...) {
		r.fault(f[key], "`%s` is for the host alone to set; move it to the host's policy", key)
	}
	return f
}

func onlyComments(text []byte) bool {
	lineEnd := func(c rune) bool { return c == '\n' || c == '\r' }
	for line := range bytes.FieldsFuncSeq(bytes.TrimPrefix(text, []byte("\uFEFF")), lineEnd) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' && string(line) != "---" {
			return false
		}
	}
	return true
}
