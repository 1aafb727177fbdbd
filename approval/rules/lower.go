package rules

import (
	"assent/approval/client"
	"assent/approval/policy"
	"assent/audit/event"
)

// A Lowering is the latest number that an approver put in place of the one asked for. It only ever goes down, so
// every approval, earlier or later, is for at least that much.
type Lowering struct {
	To string  `json:"to"`
	By Account `json:"by"`
}

// CurrentValues returns the request's values with any lowering: what its approvers are now asked, or have approved.
func (t *Transaction) CurrentValues() policy.Values {
	return policy.Values(t.lowering().Apply(client.Slots(t.Values)))
}

// Changes returns what was approved in place of what was asked for. It is empty unless the transaction is confirmed.
func (t *Transaction) Changes() client.Changes {
	if t.Outcome != client.Confirmed {
		return nil
	}
	return t.lowering()
}

func (t *Transaction) lowering() client.Changes {
	if t.Lowered == nil {
		return nil
	}
	return client.Changes{t.Adjustable.Slot: {Asked: t.Values[t.Adjustable.Slot], Approved: t.Lowered.To}}
}

// LowerTo returns a number in canonical form, and reports whether an approver can lower the request to it.
func (t *Transaction) LowerTo(number string) (canonical string, ok bool) {
	if t.Adjustable == nil {
		return "", false
	}
	return t.Adjustable.Lower(t.CurrentValues()[t.Adjustable.Slot], number)
}

// coversLowered reports whether a number lies between the lowered one and the one asked for. An approver who gives
// it has not seen the lowering yet, or agrees with it, and approves at least that much.
func (t *Transaction) coversLowered(number string) bool {
	if t.Lowered == nil {
		return false
	}
	canonical, ok := t.Adjustable.Lower(t.Values[t.Adjustable.Slot], number)
	return ok && Amount(canonical).GreaterThanOrEqual(Amount(t.Lowered.To))
}

func (c *change) lower(a Answer) {
	to, ok := c.LowerTo(a.LowerTo)
	if !ok {
		return
	}
	c.Lowered = &Lowering{To: to, By: a.From}
	entry := c.accountEntry("lowered", a.From.Actor(), c.Step, a.From)
	entry.Changes = logged(c.lowering())
	c.record(entry)
	c.redrawAll()
}

func logged(changes client.Changes) (all map[string]event.Change) {
	if len(changes) > 0 {
		all = map[string]event.Change{}
	}
	for slot, change := range changes {
		all[slot] = event.Change(change)
	}
	return all
}
