package policy

import (
	"fmt"
	"slices"
)

// lockedOut finds the approvers whose own requests would be refused, because a step has too few people without them.
func (p *Policy) lockedOut() (found []diagnostic) {
	for _, a := range slices.Concat(p.actions.values, p.builtIn.values) {
		var requesters set // worked out only if a step is short, since a policy can have thousands
		for _, s := range a.steps {
			everyone := p.resolveStep(s, "")
			if s.open() || s.asksRequester() || len(everyone.People)+len(everyone.StandIns) > s.quorum {
				continue
			}
			if requesters == nil {
				requesters = setOf(p.requestersOf(a))
			}
			for _, person := range slices.Concat(everyone.People, everyone.StandIns) {
				if requesters[person] {
					found = append(found, diagnostic{s.source, fmt.Sprintf("a request from %s that meets step %s of action %s is refused, "+
						"since nobody approves their own; add another approver to the step, or a stand-in under `escalate`", quote(person), quote(s.name), quote(a.name))})
				}
			}
		}
	}
	return found
}
