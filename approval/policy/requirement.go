package policy

import (
	"slices"

	"github.com/shopspring/decimal"
)

// A Requirement is one of an action's steps, as an auditor checks it afterwards.
type Requirement struct {
	Step
	// Certain is set if the request cannot have skipped the step.
	Certain bool
}

// Requirements is [Policy.Chain] for someone who knows only that each earlier total was at least
// the one in atLeast. It returns every step of the action.
func (p *Policy) Requirements(a *Action, v Values, requester string, atLeast map[Window]decimal.Decimal) []Requirement {
	var all []Requirement
	for _, s := range a.steps {
		_, skipped := s.firstFalse(a.forSteps(v), atLeast)
		capped := slices.ContainsFunc(s.when, func(c condition) bool { return c.over > 0 && c.below != nil })
		all = append(all, Requirement{p.resolveStep(s, requester), !skipped && !capped})
	}
	return all
}
