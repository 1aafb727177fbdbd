package approval

import (
	"fmt"
	"maps"
	"slices"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/approval/rules"
	"assent/audit"
)

// confirmers returns the entries of all who had a part in confirming the request.
func (r *loggedRequest) confirmers() []audit.Entry {
	if r.glass == nil {
		return r.approvals
	}
	return append(slices.Clip(r.approvals), *r.glass)
}

func (r *loggedRequest) wrongChannel(action *policy.Action) string {
	for _, a := range r.confirmers() {
		if !slices.Contains(action.Channels(), a.Channel) {
			return fmt.Sprintf("its policy does not let %q approve in %q", a.Person, a.Channel)
		}
	}
	return ""
}

func (r *loggedRequest) lower(e audit.Entry) error {
	for slot, change := range e.Changes {
		if !rules.Amount(change.Approved).LessThan(rules.Amount(r.values[slot])) {
			return audit.Fault(fmt.Sprintf("the %s of transaction %s was changed to a number that is not lower", slot, e.Transaction))
		}
		r.values = client.Changes{slot: client.Change(change)}.Apply(r.values)
	}
	return nil
}

// wrongChanges says how a confirmation's values are not those that its approvers left, or is empty.
func (r *loggedRequest) wrongChanges(action *policy.Action, confirmed audit.Entry) string {
	adjustable, changes := action.Adjustable(r.created.Values), client.Changes{}
	for slot, change := range confirmed.Changes {
		if adjustable == nil || adjustable.Slot != slot {
			return fmt.Sprintf("its policy does not let %q be lowered", slot)
		}
		changes[slot] = client.Change(change)
	}
	if !maps.Equal(changes.Apply(r.created.Values), r.values) {
		return "not for the value that it had been lowered to"
	}
	for _, a := range r.approvals {
		if p := a.Passkey; p != nil && p.LoweredTo != "" && (adjustable == nil || rules.Amount(p.LoweredTo).LessThan(rules.Amount(r.values[adjustable.Slot]))) {
			return fmt.Sprintf("%q signed for less", a.Person)
		}
	}
	return ""
}

// shortfall says what a confirmation lacks, or is empty.
func (r *loggedRequest) shortfall(p *policy.Policy, action *policy.Action, steps []policy.Requirement) string {
	counts, fault := r.countApprovals(steps)
	switch {
	case r.denied:
		return "it had been denied"
	case fault != "":
		return fault
	case r.glass != nil && !p.BreakGlass(r.action, r.requester).Names(r.glass.Person):
		return fmt.Sprintf("its policy does not let %q break the glass", r.glass.Person)
	case r.glass != nil:
		return ""
	case len(r.approvals) == 0 && (!r.allowed || !action.ConfirmsOtherwise()):
		return "nobody approved it"
	}
	for _, s := range steps {
		if (s.Always || s.Certain && !r.created.Erased() || slices.Contains(r.started, s.Name)) && counts[s.Name] < s.Quorum {
			return fmt.Sprintf("step %q of its policy got %d of %d approvals", s.Name, counts[s.Name], s.Quorum)
		}
	}
	return ""
}

// countApprovals counts by step, or else says which approval should not have counted.
func (r *loggedRequest) countApprovals(steps []policy.Requirement) (counts map[string]int, fault string) {
	counts, counted := map[string]int{}, map[string]bool{}
	for _, a := range r.approvals {
		i := slices.IndexFunc(steps, func(s policy.Requirement) bool { return s.Name == a.StepName })
		switch {
		case i < 0:
			return nil, fmt.Sprintf("its policy has no step %q", a.StepName)
		case steps[i].Anyone:
		case counted[a.Person]:
			return nil, fmt.Sprintf("%q was counted twice", a.Person)
		case !slices.Contains(steps[i].People, a.Person) && !slices.Contains(steps[i].StandIns, a.Person):
			return nil, fmt.Sprintf("its policy does not let %q approve step %q", a.Person, a.StepName)
		}
		counted[a.Person] = true
		counts[a.StepName]++
	}
	return counts, ""
}
