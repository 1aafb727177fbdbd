package policy

import "assent/approval/client"

// gate is what the hooks on agents' machines are told to guard.
type gate struct {
	rules          []client.Rule    // nil if the policy leaves them to the starter
	routes         map[string]route // by pack
	guardedRemotes []client.GuardedRemote
	budget         *client.Budget
}

// inForce returns the policy's own rules, or else the starter's.
func (g *gate) inForce() []client.Rule {
	if g.rules != nil {
		return g.rules
	}
	return parsedStarter().gate.rules
}

func (r *reader) gate(n *node) gate {
	f := r.fields(n, "gate", "rules", "packs", "guarded_remotes", "budget")
	return gate{r.rules(f["rules"]), r.packRoutes(f["packs"]), each(r, f["guarded_remotes"], r.guardedRemote), r.budget(f["budget"])}
}

func (r *reader) guardedRemote(n *node) client.GuardedRemote {
	f := r.fields(n, "remote", "url!", "refs")
	return client.GuardedRemote{URL: r.line(f["url"]), Refs: some(r, f["refs"], r.listedPattern)}
}
