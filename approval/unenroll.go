package approval

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
)

// Unenrolled is all that [Operator.Unenroll] ended.
type Unenrolled struct {
	identity.Unenrolled
	Grants []rules.Grant
	// Failed lists the pending transactions that the person had approved.
	Failed []string
}

// Unenroll is [identity.Store.Unenroll], and also ends what could still allow an action in the
// person's name: the grants that they gave or asked for, and the pending transactions that they approved.
// It may be repeated.
func (s *Operator) Unenroll(ctx context.Context, person, only string) (u Unenrolled, err error) {
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) (err error) {
		u.Unenrolled, err = s.cfg.Identities.Unenroll(ctx, tx, person, only)
		return err
	})
	if err != nil {
		return u, fmt.Errorf("unenroll: %w", err)
	}
	defer s.cfg.Revoked(ctx)
	// Transactions go before grants: one that is confirmed meanwhile may start a grant.
	err = s.eachPending(ctx, func(ctx context.Context, id string) error {
		after, err := s.update(ctx, byID(id), always(rules.PersonRemoved{Person: person}))
		if len(after.Entries) > 0 && after.Reason == client.NoApprover {
			u.Failed = append(u.Failed, id)
		}
		return err
	}, `progress @> jsonb_build_object('approvals', jsonb_build_array(jsonb_build_object('by', jsonb_build_object('person', $1::text))))`, person)
	if err == nil {
		err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) (err error) {
			u.Grants, err = s.endGrants(ctx, tx, "unenrolled", func(g storedGrant) bool { return g.Involves(person) })
			return err
		})
	}
	if err != nil {
		return u, fmt.Errorf("the accounts have ended, but maybe not every grant and approval; run assent unenroll %s: %w", person, err)
	}
	return u, nil
}
