package approval

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/rules"
	"assent/audit"
)

// An update is a transaction's new state, with what it led to.
type update struct {
	rules.State
	rules.Effects
}

// An eventFor makes the event for a transaction that has just been locked. It may read more, in the same database transaction.
type eventFor func(querier, *snapshot) (rules.Event, error)

// update locks and loads a transaction, applies the event that is made for it, and commits the result.
// Any error rolls all of it back, except that a connection lost during commit leaves the result unknown.
func (s *store) update(ctx context.Context, l lookup, event eventFor) (u update, err error) {
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		before, err := s.load(ctx, tx, l, true)
		if err != nil {
			return err
		}
		e, err := event(tx, before)
		if err != nil {
			return err
		}
		u, err = s.apply(ctx, tx, before.State, func(state rules.State) (rules.State, rules.Effects, error) { return rules.Apply(state, e) })
		if err != nil {
			return err
		}
		return s.save(ctx, tx, before, u)
	})
	switch {
	case errors.Is(err, rules.ErrMissingCards):
		l.oneCard = false
		return s.update(ctx, l, event)
	case err != nil:
		return update{}, s.failIfAltered(ctx, err)
	case slices.ContainsFunc(u.Entries, isIrreversible):
		s.cfg.Committed(Revision{u.ID, u.Revision})
	}
	return u, nil
}

// always is for an event that does not depend on what is loaded.
func always(e rules.Event) eventFor {
	return func(querier, *snapshot) (rules.Event, error) { return e, nil }
}

// settle saves whatever is due in a transaction.
func (s *store) settle(ctx context.Context, id string) error {
	_, err := s.update(ctx, byID(id), always(nil))
	return err
}

// apply runs a rule, with the accounts that it asks for, and signs the receipt of a new confirmation.
func (s *store) apply(ctx context.Context, db querier, before rules.State, rule func(rules.State) (rules.State, rules.Effects, error)) (u update, err error) {
	err = s.withAccounts(ctx, db, before, func() (err error) {
		u.State, u.Effects, err = rule(before)
		return err
	})
	if err == nil && u.Outcome == client.Confirmed && before.Outcome != client.Confirmed {
		u.Receipt, err = s.signReceipt(&u.State)
	}
	return u, err
}

// withAccounts repeats try for as long as it gives [rules.MissingAccounts], and adds those to the state, with who is away.
func (s *store) withAccounts(ctx context.Context, db querier, state rules.State, try func() error) error {
	for {
		err := try()
		people, missing := errors.AsType[rules.MissingAccounts](err)
		if !missing {
			return err
		}
		accounts, err := s.cfg.Identities.Accounts(ctx, db, people...)
		if err != nil {
			return err
		}
		absences, err := s.lockAbsences(ctx, db, state.Policy, people)
		if err != nil {
			return err
		}
		maps.Copy(state.Absences, absences)
		for _, person := range people {
			state.Accounts[person] = nil
		}
		for _, a := range accounts {
			state.Accounts[a.Person] = append(state.Accounts[a.Person], a)
		}
	}
}

// isIrreversible reports whether losing an entry's change would let its transaction allow an action again, or allow more.
func isIrreversible(e audit.Entry) bool {
	return e.Event == "consumed" || e.Event == "exchanged" || e.Event == "denied" || e.Event == "lowered" || e.Reason == string(client.Cancelled)
}
