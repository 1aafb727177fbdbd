package policy

import (
	"slices"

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
