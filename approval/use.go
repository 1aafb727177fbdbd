package approval

import (
	"context"
	"fmt"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
)

// Cancel ends one of the caller's transactions as failed. One that has already ended stays as it is.
func (s *Clients) Cancel(ctx context.Context, caller identity.Credential, id string) error {
	if _, err := s.updateOwn(ctx, caller, id, rules.Cancel{}); err != nil && !isAltered(err) {
		return fmt.Errorf("cancel: %w", err)
	}
	return nil
}

// Consume spends a confirmation on the action that is about to run. It returns nil for one key
// only, and only if the action, values and binding are those that were approved.
func (s *Clients) Consume(ctx context.Context, caller identity.Credential, id string, use client.Use) error {
	if err := rules.Consume(use).Check(); err != nil {
		return err
	}
	switch _, err := s.updateOwn(ctx, caller, id, rules.Consume(use)); {
	case isAltered(err):
		return rules.Refuse("not_confirmed", "The transaction was altered in the host's database. Do not run the action.")
	case err != nil:
		return fmt.Errorf("consume: %w", err)
	}
	return nil
}

// Exchange returns the last approval of one of the caller's confirmed transactions, once, and
// only within the action's use_within. It does not consume the confirmation.
func (s *Clients) Exchange(ctx context.Context, caller identity.Credential, id string) (rules.Vote, error) {
	u, err := s.updateOwn(ctx, caller, id, rules.Exchange{})
	if err != nil {
		return rules.Vote{}, fmt.Errorf("exchange: %w", err)
	}
	return u.Approvals[len(u.Approvals)-1], nil
}

// updateOwn applies an event for the client that created a transaction. To any other it does not exist.
func (s *Clients) updateOwn(ctx context.Context, caller identity.Credential, id string, e rules.Event) (update, error) {
	return s.update(ctx, byID(id), func(_ querier, t *snapshot) (rules.Event, error) {
		if t.Client != caller.Client {
			return nil, errNotFound
		}
		return e, nil
	})
}
