package rules

import (
	"slices"

	"assent/approval/client"
)

// Result is what the client is told, apart from the audit entries and the step's link.
func (s *State) Result() client.Result {
	if why := s.WhyVoid(); why != "" { // many clients read nothing but the outcome
		return client.Result{Outcome: client.Failed, Reason: &why, Redacted: s.Redacted, Revision: s.Revision}
	}
	r := client.Result{Outcome: s.Outcome, Receipt: s.Receipt, Redacted: s.Redacted, Revision: s.Revision}
	if s.Reason != "" {
		r.Reason = new(s.Reason)
	}
	switch {
	case s.Pending():
		r.Step = s.stepStatus()
	case s.Outcome == client.Confirmed:
		r.Unusable = s.stale() || !s.ConsumedAt.IsZero()
		r.Changes, r.ByPolicy, r.BreakGlass = s.Changes(), s.ByPolicy, s.Glass.Report()
		if len(s.Expected) == 0 {
			break
		}
		if name, ok := s.matchedType(s.Approvals[0].By); ok {
			r.MatchedType = &name
		}
	case s.Denial != nil && s.Denial.Note != "":
		r.Note = &s.Denial.Note
	}
	return r
}

func (s *State) stepStatus() *client.Step {
	status := &client.Step{Index: s.Step + 1, Count: len(s.Steps), Name: s.Current().Name, WaitingFor: append([]string{}, s.WaitingFor()...)}
	status.Pushed = s.Current().Anyone && s.findCard((*CardState).underway) != nil
	cards := s.cardsByPerson()
	for _, person := range status.WaitingFor {
		status.Pushed = status.Pushed || slices.ContainsFunc(cards[person], (*CardState).underway)
		if why := s.failureOf(person, cards[person]); why != "" {
			status.Unreachable = append(status.Unreachable, client.Unreachable{Person: person, Cause: string(why), Until: s.Away[person].UTC()})
		}
	}
	return status
}
