package rules

import "assent/audit/event"

// CardShown is a channel reporting that it has sent a card, or some parts of it.
type CardShown struct {
	Token string
	// Ref replaces [CardState.Ref].
	Ref string
	// Whole is set once every part has been sent. The card then counts as delivered.
	Whole bool
}

func (e CardShown) apply(c *change) error {
	k := c.Card(e.Token)
	k.Ref = e.Ref
	if c.edit(k); e.Whole {
		c.markDelivered(k)
	}
	return nil
}

// CardFailed is a channel giving up on a card. The transaction stays open: others may answer, and
// [Reachable] sends the card again.
type CardFailed struct {
	Token string
	Why   Failure
}

func (e CardFailed) apply(c *change) error {
	k := c.Card(e.Token)
	if c.OneCard && (k.Group || !c.escalateAt().IsZero()) { // others may have to be asked
		return ErrMissingCards
	}
	if k.Delivered || k.Failure != "" {
		return nil
	}
	k.Failure = e.Why
	c.edit(k)
	c.recordFailure(k.Step, k.To, e.Why)
	if k.Group && k.Step == c.Step && c.Current().GroupsOnly && !c.groupsOnly() {
		c.toAsk = c.WaitingFor()
	}
	return nil
}

func (c *change) markDelivered(k *CardState) {
	if !k.Delivered {
		k.Delivered, k.Failure = true, ""
		c.edit(k)
		name := "delivered"
		if k.Kind == NoticeCard {
			name = "notified"
		}
		c.record(c.accountEntry(name, event.System, k.Step, k.To))
	}
}

func (c *change) recordFailure(step int, a Account, why Failure) {
	entry := c.accountEntry("delivery_failed", event.System, step, a)
	entry.Reason = string(why)
	c.record(entry)
}
