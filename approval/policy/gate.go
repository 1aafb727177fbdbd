package policy

import (
	"bytes"
	"slices"
	"sync"

	"assent/approval/client"
)

// gate is what the hooks on agents' machines are told to guard.
type gate struct {
	rules          []client.Rule // nil if the policy leaves them to the starter
	ruleLines      []int
	routes         map[string]route // by pack
	guardedRemotes []client.GuardedRemote
	budget         *client.Budget
	// actionTests lists each step's test of the `action` slot of agent-tool-call.
	actionTests []condition
}

// inForce returns the policy's own rules, or else the starter's. To the starter's it adds each retired rule whose
// `action` a step tests for, so that the step's approvers are still asked.
func (g *gate) inForce() []client.Rule {
	if g.rules != nil {
		return g.rules
	}
	rules := slices.Clip(parsedStarter().gate.rules)
	for _, rule := range retiredRules() {
		selects := func(c condition) bool { return c.isTrue(stepValues{Values: rule.Slots}, nil) }
		if slices.ContainsFunc(g.actionTests, selects) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// retiredRules are those of the first release's starter that the packs have replaced.
func retiredRules() []client.Rule {
	return []client.Rule{
		{
			ID: "recursive-delete", Detect: "recursive-delete", ExceptPaths: []string{"**/node_modules", "**/__pycache__", "**/.next"},
			Ask: toolCallAction, Slots: map[string]string{actionSlot: "delete files and folders recursively"},
		},
		{ID: "merge", Command: []string{"gh", "pr", "merge"}, Ask: toolCallAction, Slots: map[string]string{actionSlot: "merge a pull request"}},
	}
}

func (r *reader) gate(n *node) gate {
	f := r.fields(n, "gate", "rules", "packs", "guarded_remotes", "budget")
	g := gate{
		rules: r.rules(f["rules"]), routes: r.packRoutes(f["packs"]),
		guardedRemotes: listOf(r, f["guarded_remotes"], r.guardedRemote), budget: r.budget(f["budget"]),
	}
	for i := range g.rules {
		g.ruleLines = append(g.ruleLines, f["rules"].children[i].line)
	}
	if a, found := r.policy.Action(toolCallAction); found {
		for _, s := range a.steps {
			g.actionTests = append(g.actionTests, slices.DeleteFunc(slices.Clone(s.when), func(c condition) bool { return c.slot != actionSlot })...)
		}
	}
	return g
}

func (r *reader) guardedRemote(n *node) client.GuardedRemote {
	f := r.fields(n, "remote", "url!", "refs")
	return client.GuardedRemote{URL: r.line(f["url"]), Refs: nonEmptyList(r, f["refs"], r.listedPattern)}
}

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
