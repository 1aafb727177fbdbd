package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// A Sum is what an `over` test saw: the requester's total in that time, this request included.
type Sum struct {
	Slot  string        `json:"slot"`
	Over  time.Duration `json:"over"`
	Total string        `json:"total"`
}

// A Step is one stage of a transaction's chain, fixed when the transaction is created.
type Step struct {
	Name      string   `json:"name"`
	Approvers []string `json:"approvers"`        // as the policy writes them
	People    []string `json:"people,omitempty"` // has the requester only if Approvers has `requester`
	Quorum    int      `json:"quorum"`
	Anyone    bool     `json:"anyone,omitempty"`
	Sums      []Sum    `json:"sums,omitempty"`

	// PostTo lists group chats, each as an account. With GroupsOnly no direct cards are sent.
	PostTo      []Account     `json:"post_to,omitempty"`
	GroupsOnly  bool          `json:"groups_only,omitempty"`
	RemindEvery time.Duration `json:"remind_every,omitempty"`
	// StandIns is EscalateTo resolved, less the requester and People.
	EscalateAfter time.Duration `json:"escalate_after,omitempty"`
	EscalateTo    []string      `json:"escalate_to,omitempty"`
	StandIns      []string      `json:"stand_ins,omitempty"`
}

// Chain returns the steps whose `when` is true, resolved to people. The requester is a person's id, or
// "". earlier has the requester's total for each of a.Windows, without this request.
//
// On a nil error some set of distinct people can complete them all. There are none only if [Action.ConfirmsOtherwise].
func (p *Policy) Chain(a *Action, v Values, requester string, earlier map[Window]decimal.Decimal) ([]Step, error) {
	if requester != "" && !p.people.has(requester) {
		return nil, fmt.Errorf("requester %s is not a person in the policy; name one, or add them under `people`", quote(requester))
	}
	var chain []Step
	for _, s := range a.steps {
		if _, skipped := s.firstFalse(a.forSteps(v), earlier); skipped {
			continue
		}
		if s.asksRequester() && requester == "" {
			return nil, fmt.Errorf("step %q asks the requester, and this request has none; name one, or give the client an `owner`", s.name)
		}
		resolved := p.resolveStep(s, requester)
		resolved.Sums = s.sums(v, earlier)
		chain = append(chain, resolved)
	}
	if len(chain) == 0 && !a.confirmsOtherwise {
		return nil, fmt.Errorf("no step of action %q applies to these values, so nobody could approve; "+
			"add a step without `when`, or `otherwise: confirm` if such a request needs nobody", a.name)
	}
	if name, above := a.passedOver(v, earlier); len(chain) == 0 && above {
		return nil, fmt.Errorf("these values are too high for step %q of action %q, and no other step applies, so nobody could approve; "+
			"add a step for what is above its `below`", name, a.name)
	}
	if i, stuck := Unfillable(chain); stuck {
		return nil, tooFewPeople(chain[i])
	}
	return chain, nil
}

func tooFewPeople(s Step) error {
	return fmt.Errorf("step %q cannot get %s (entitled: %s), since nobody counts twice and the requester counts only "+
		"where a step says `requester`; add people to the step, or lower its quorum",
		s.Name, approvals(s.Quorum), cmp.Or(strings.Join(s.People, ", "), "nobody"))
}

func approvals(count int) string {
	if count == 1 {
		return "an approval"
	}
	return fmt.Sprintf("%d approvals", count)
}

// firstFalse returns the first of the step's conditions that is false.
func (s step) firstFalse(v stepValues, earlier map[Window]decimal.Decimal) (condition, bool) {
	for _, c := range s.when {
		if !c.isTrue(v, earlier) {
			return c, true
		}
	}
	return condition{}, false
}

func (s step) sums(v Values, earlier map[Window]decimal.Decimal) []Sum {
	var sums []Sum
	for _, c := range s.when {
		if total, known := c.total(v, earlier); known && c.over > 0 {
			sums = append(sums, Sum{Slot: c.slot, Over: c.over, Total: total.String()})
		}
	}
	return sums
}

func (p *Policy) resolveStep(s step, requester string) Step {
	resolved := Step{
		Name: s.name, Approvers: slices.Clone(s.approvers), People: p.resolve(s.approvers, requester), Quorum: s.quorum, Anyone: s.open(),
		PostTo: slices.Clone(s.postTo.chats), GroupsOnly: s.postTo.only, RemindEvery: s.remindEvery, EscalateAfter: s.escalate.after, EscalateTo: slices.Clone(s.escalate.to),
	}
	if len(s.escalate.to) > 0 {
		resolved.StandIns = slices.DeleteFunc(p.resolve(s.escalate.to, requester), setOf(resolved.People).has)
	}
	return resolved
}

func (p *Policy) resolveSteps(steps []step, requester string) []Step {
	chain := make([]Step, len(steps))
	for i, s := range steps {
		chain[i] = p.resolveStep(s, requester)
	}
	return chain
}

// Unfillable finds the first step that cannot get its Quorum along with the steps before it, when
// nobody counts twice and its stand-ins join. A step for anyone, or with a Quorum of 0, is always filled.
func Unfillable(steps []Step) (index int, found bool) {
	m := matching{steps: steps, seats: map[string]int{}, taken: make([]int, len(steps))}
	for i, s := range steps {
		for seat := 0; seat < s.Quorum && !s.Anyone; seat++ {
			if !m.fill(i, make([]bool, len(steps))) {
				return i, true
			}
		}
	}
	return 0, false
}

// A matching assigns people to steps, with one seat for each approval that a step needs and at most one seat for each
// person.
type matching struct {
	steps []Step
	seats map[string]int // a person to their step
	// taken counts, for each step, the first of its candidates that are known to be seated.
	// People move between steps, but nobody loses their seat.
	taken []int
}

// fill seats one more person at a step: someone free, or else someone whose own step can be
// refilled. This is the augmenting path of bipartite matching.
func (m matching) fill(step int, tried []bool) bool {
	tried[step] = true
	s := &m.steps[step]
	candidates := len(s.People) + len(s.StandIns)
	for ; m.taken[step] < candidates; m.taken[step]++ {
		person := s.candidate(m.taken[step])
		if _, seated := m.seats[person]; !seated {
			m.seats[person] = step
			return true
		}
	}
	for i := range candidates { // they are all seated, so there are no more of them than seats
		if person := s.candidate(i); !tried[m.seats[person]] && m.fill(m.seats[person], tried) {
			m.seats[person] = step
			return true
		}
	}
	return false
}

// candidate indexes a step's people, followed by its stand-ins.
func (s *Step) candidate(i int) string {
	if i < len(s.People) {
		return s.People[i]
	}
	return s.StandIns[i-len(s.People)]
}

// Entitled returns those of a step's People whom p, which may be newer than the step, still lets
// answer it. A change of policy can take people out of a pending step, but never adds any.
// If the action is gone so are they all; if only the step is, any step of the action may name them.
func (p *Policy) Entitled(action string, s Step, requester string) []string {
	return p.stillNamed(action, s.Name, requester, s.People, s.Approvers, func(now step) []string { return now.approvers })
}

// StandIns is [Policy.Entitled] for a step's stand-ins.
func (p *Policy) StandIns(action string, s Step, requester string) []string {
	return p.stillNamed(action, s.Name, requester, s.StandIns, s.EscalateTo, func(now step) []string { return now.escalate.to })
}

// stillNamed keeps the people who are named both by the step as it was when the transaction was created, and by the
// step as it is now.
func (p *Policy) stillNamed(action, name, requester string, people, namesThen []string, namesOf func(step) []string) []string {
	if len(people) == 0 {
		return nil
	}
	named, namedNow := setOf(p.expand(namesThen, requester)), make(set, len(people))
	if a, found := p.Action(action); found {
		renamed := !slices.ContainsFunc(a.steps, func(now step) bool { return now.name == name })
		for _, now := range a.steps {
			if renamed || now.name == name {
				namedNow.add(p.expand(namesOf(now), requester))
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(people), func(id string) bool { return !p.people.has(id) || !named[id] || !namedNow[id] })
}

// StillOpen reports whether the action exists and has an `anyone` step.
func (p *Policy) StillOpen(action string) bool {
	a, found := p.Action(action)
	return found && slices.ContainsFunc(a.steps, step.open)
}

// A Requirement is one of an action's steps, as an auditor checks it afterwards.
type Requirement struct {
	Step
	// Certain is set if the request cannot have skipped the step, and Always if none can.
	Certain, Always bool
}

// Requirements is [Policy.Chain] for someone who knows only that each earlier total was at least
// the one in atLeast. It returns every step of the action.
func (p *Policy) Requirements(a *Action, v Values, requester string, atLeast map[Window]decimal.Decimal) []Requirement {
	var all []Requirement
	for _, s := range a.steps {
		_, skipped := s.firstFalse(a.forSteps(v), atLeast)
		capped := slices.ContainsFunc(s.when, func(c condition) bool { return c.over > 0 && c.below != nil })
		all = append(all, Requirement{p.resolveStep(s, requester), !skipped && !capped, len(s.when) == 0})
	}
	return all
}
