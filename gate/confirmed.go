package gate

import (
	"fmt"
	"slices"

	"assent/approval/client"
)

// admit refuses a confirmation that the call cannot use. That is then never consumed.
func (a Ask) admit(r client.Result) error {
	if r.BreakGlass != nil && a.refusesBreakGlass {
		return advice(fmt.Sprintf("This did not run: %s confirmed it by breaking the glass, which is not accepted here. "+
			"It needs its usual approvers. %s", r.BreakGlass.Person, noWorkaround))
	}
	for slot, change := range r.Changes {
		if slot != a.Lowerable {
			return advice(fmt.Sprintf("Nothing was approved that Assent can enforce: an approver lowered %s from %s to %s, but only %s limits what is spent. "+
				"Tell the user: it is the slot that needs `adjust: lower` in the host's policy. %s", slot, change.Asked, change.Approved, CostSlot, noWorkaround))
		}
	}
	return nil
}

// confirmedBy returns the verdict for a call whose confirmations have all been consumed.
func confirmedBy(results []client.Result) Verdict {
	v := Verdict{Decision: Approved, Reason: "Approved in Assent."}
	if !slices.ContainsFunc(results, func(r client.Result) bool { return !r.ByPolicy }) {
		v.ByPolicy, v.Reason = true, "Assent's policy confirmed this, and nobody was asked."
	}
	for _, r := range results {
		if r.BreakGlass != nil {
			v.Reason = fmt.Sprintf("Confirmed in Assent by %s, who broke the glass in place of its approvers.", r.BreakGlass.Person)
		}
		for _, change := range r.Changes {
			v.LoweredTo = change.Approved
		}
	}
	return v
}
