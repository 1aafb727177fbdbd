package approval

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
)

// Unenrolled is all that [Service.Unenroll] ended.
type Unenrolled struct {
	identity.Unenrolled
	Grants []Grant
	// Failed lists the pending transactions that rested on the person's approval.
	Failed []string
}

// Unenroll is [identity.Store.Unenroll], and also takes back the person's word wherever it could still
// allow something: the grants that they gave or asked for, and their approvals in pending transactions.
// It may be repeated.
func (s *Service) Unenroll(ctx context.Context, person, only string) (u Unenrolled, err error) {
	byPerson := func(v vote) bool { return v.By.Person == person }
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) (err error) {
		u.Unenrolled, err = s.identities.Unenroll(ctx, tx, person, only)
		return err
	})
	if err != nil {
		return u, fmt.Errorf("unenroll: %w", err)
	}
	defer s.revoked(ctx)
	// Transactions go before grants: one that is confirmed meanwhile may start a grant.
	err = s.eachPending(ctx, func(ctx context.Context, id string) error {
		return s.update(ctx, byID(id), func(_ querier, c *change) error {
			if c.pending() && slices.ContainsFunc(c.Approvals, byPerson) {
				c.end(client.Failed, client.NoApprover, audit.System)
				u.Failed = append(u.Failed, id)
			}
			return nil
		})
	}, `progress @> jsonb_build_object('approvals', jsonb_build_array(jsonb_build_object('by', jsonb_build_object('person', $1::text))))`, person)
	if err == nil {
		err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) (err error) {
			u.Grants, err = s.endGrants(ctx, tx, "unenrolled", func(g storedGrant) bool { return g.Requester == person || slices.ContainsFunc(g.Votes, byPerson) })
			return err
		})
	}
	if err != nil {
		return u, fmt.Errorf("the accounts have ended, but maybe not every grant and approval; run assent unenroll %s: %w", person, err)
	}
	return u, nil
}
