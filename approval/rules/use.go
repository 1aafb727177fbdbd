package rules

import (
	"bytes"
	"maps"
	"time"

	"assent/approval/client"
	"assent/audit/event"
)

// consumeRetry is how long a client whose reply was lost may consume again with the same key.
const consumeRetry = time.Minute

// Cancel is the client withdrawing its request. A transaction that has already ended stays as it is.
type Cancel struct{}

func (Cancel) apply(c *change) error {
	if c.Pending() {
		c.end(client.Failed, client.Cancelled, c.clientActor())
	}
	return nil
}

// Consume is the client spending a confirmation on the action that is about to run. It succeeds for one
// key only, and only if the action, values and binding are those that were approved.
type Consume client.Use

// Check refuses a malformed key. Call it before the event is applied.
func (e Consume) Check() error {
	if e.Key == "" || !IsLabel(e.Key) {
		return Refuse("request_malformed", "key must be a random string of 1 to %d characters, new for each use.", maxKeyLength)
	}
	return nil
}

func (e Consume) apply(c *change) error {
	switch consumed := !c.ConsumedAt.IsZero(); {
	case c.Outcome != client.Confirmed:
		return Refuse("not_confirmed", "The transaction is %s. Do not run the action.", c.Outcome)
	case c.Distrusted:
		return Refuse("approval_stale", "This approval is from before the host's keys were revoked. Ask again.")
	case !e.matches(&c.State):
		return Refuse("binding_mismatch", "The action, slot values or binding differ from what was approved. Ask again for what is to run.")
	case consumed && bytes.Equal(c.ConsumeKeyHash, digest(e.Key)) && c.Now.Sub(c.ConsumedAt) <= consumeRetry:
		return nil
	case consumed:
		return Refuse("already_consumed", "This approval has been used. Ask again.")
	case c.Voided:
		return Refuse("approval_stale", "This approval was voided when the host's database went back in time. Ask again.")
	case c.stale():
		return Refuse("approval_stale", "This approval had to be used within %s. Ask again.", c.UseWithin)
	}
	c.ConsumedAt, c.ConsumeKeyHash = c.Now, digest(e.Key)
	c.record(event.Entry{Event: "consumed", Actor: c.clientActor(), Binding: c.Binding})
	return nil
}

func (e Consume) matches(s *State) bool {
	action, ok := s.Policy.Action(e.ActionType)
	if !ok || action.Name() != s.Action || e.Binding != s.Binding {
		return false
	}
	values, err := action.Check(e.SlotValues)
	return err == nil && maps.Equal(values, s.CurrentValues())
}

func (s *State) stale() bool { return s.Now.Sub(s.EndedAt) > s.UseWithin }

// Exchange is the client asking who confirmed. It succeeds once, within the action's use_within, and
// does not consume the confirmation.
type Exchange struct{}

func (Exchange) apply(c *change) error {
	if c.Outcome != client.Confirmed || c.Exchanged || c.WhyVoid() != "" || c.stale() {
		return Refuse("invalid_grant", "The transaction is not confirmed, was already exchanged, or was confirmed too long ago.")
	}
	if c.ByPolicy || c.Glass != nil {
		return Refuse("invalid_grant", "The policy, or someone who broke the glass, confirmed the transaction, so it has no approver to name. Read its receipt.")
	}
	if c.Approvals[len(c.Approvals)-1].By.ID == "" {
		return Refuse("invalid_grant", "The approver's account has been redacted.")
	}
	c.Exchanged = true
	c.record(event.Entry{Event: "exchanged", Actor: c.clientActor()})
	return nil
}

// WhyVoid says why a confirmation allows nothing, and reads as failed to its client. It is empty for any other transaction.
func (t *Transaction) WhyVoid() client.Reason {
	switch {
	case t.Outcome == client.Confirmed && t.Distrusted:
		return client.KeysRevoked
	case t.Voided:
		return client.Restored
	}
	return ""
}

// Void is the database having gone back in time, or the keys having leaked. The transaction may have been used or forged,
// so it must allow nothing more. A confirmation keeps its stored outcome, and so counts in sums.
type Void struct{ Why client.Reason }

func (e Void) apply(c *change) error {
	switch {
	case c.Pending():
		c.end(client.Failed, e.Why, event.System)
	case c.Outcome == client.Confirmed && !c.Voided && !c.stale() && (c.ConsumedAt.IsZero() || !c.Exchanged):
		c.Voided = true
		c.record(event.Entry{Event: "voided", Actor: event.System, Reason: string(e.Why)})
	}
	return nil
}
