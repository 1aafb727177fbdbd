package approval

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"time"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
)

// consumeRetry is how long a consumer whose reply was lost may ask again with the same key.
const consumeRetry = time.Minute

// Cancel ends one of the caller's transactions as failed. One that has already ended stays as it is.
func (s *Service) Cancel(ctx context.Context, caller identity.Credential, id string) error {
	err := s.updateOwn(ctx, "cancel", caller, id, func(c *change) error {
		if c.pending() {
			c.end(client.Failed, client.Cancelled, c.clientActor())
		}
		return nil
	})
	if isAltered(err) {
		return nil
	}
	return err
}

// Consume spends a confirmation on the action that is about to run. It returns nil for one key
// only, and only if the action, values and binding are those that were approved.
func (s *Service) Consume(ctx context.Context, caller identity.Credential, id string, use client.Use) error {
	if use.Key == "" || !isLabel(use.Key) {
		return problem("request_malformed", "key must be a random string of 1 to %d characters, new for each use.", maxKeyLength)
	}
	err := s.updateOwn(ctx, "consume", caller, id, func(c *change) error { return c.consume(use) })
	if isAltered(err) {
		return problem("not_confirmed", "The transaction was altered in the host's database. Do not run the action.")
	}
	return err
}

func (c *change) consume(use client.Use) error {
	switch consumed := !c.ConsumedAt.IsZero(); {
	case c.Outcome != client.Confirmed:
		return problem("not_confirmed", "The transaction is %s. Do not run the action.", c.Outcome)
	case !c.covers(use):
		return problem("binding_mismatch", "The action, slot values or binding differ from what was approved. Ask again for what is to run.")
	case consumed && bytes.Equal(c.ConsumeKeyHash, digest(use.Key)) && c.now.Sub(c.ConsumedAt) <= consumeRetry:
		return nil
	case consumed:
		return problem("already_consumed", "This approval has been used. Ask again.")
	case c.Voided:
		return problem("approval_stale", "This approval was voided when the host's database went back in time. Ask again.")
	case c.stale():
		return problem("approval_stale", "This approval had to be used within %s. Ask again.", c.UseWithin)
	}
	c.ConsumedAt, c.ConsumeKeyHash = c.now, digest(use.Key)
	c.record(audit.Entry{Event: "consumed", Actor: c.clientActor(), Binding: c.Binding})
	return nil
}

func (c *change) covers(use client.Use) bool {
	action, ok := c.policy.Action(use.ActionType)
	if !ok || action.Name() != c.Action || use.Binding != c.Binding {
		return false
	}
	values, err := action.Check(use.SlotValues)
	return err == nil && maps.Equal(values, c.Values)
}

func (c *change) stale() bool { return c.now.Sub(c.EndedAt) > c.UseWithin }

// An Approver is an account whose approval counted.
type Approver struct {
	Account identity.Account
	At      time.Time
}

// Exchange returns the last approver of one of the caller's confirmed transactions, once, and
// only within the action's use_within. It does not consume the confirmation.
func (s *Service) Exchange(ctx context.Context, caller identity.Credential, id string) (last Approver, err error) {
	err = s.updateOwn(ctx, "exchange", caller, id, func(c *change) error {
		if c.Outcome != client.Confirmed || c.Exchanged || c.Voided || c.stale() {
			return problem("invalid_grant", "The transaction is not confirmed, was already exchanged, or was confirmed too long ago.")
		}
		c.Exchanged = true
		c.record(audit.Entry{Event: "exchanged", Actor: c.clientActor()})
		v := c.Approvals[len(c.Approvals)-1]
		last = Approver{Account: v.By, At: v.At}
		return nil
	})
	if err != nil {
		return Approver{}, err
	}
	return last, nil
}

// updateOwn applies a rule for the client that created a transaction. To any other it does not exist.
func (s *Service) updateOwn(ctx context.Context, what string, caller identity.Credential, id string, rule func(*change) error) error {
	err := s.update(ctx, byID(id), func(_ querier, c *change) error {
		if c.Client != caller.Client {
			return errNotFound
		}
		return rule(c)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}
