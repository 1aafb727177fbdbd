package approval

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/audit"
)

// Voided counts what [Service.VoidRestored] ended.
type Voided struct {
	Pending, Confirmed, Grants int
}

// VoidRestored ends all that could still allow an action in a database that was restored: what
// became of it after the backup is lost, so it may have been denied, revoked or used.
// No host may serve the database until it has returned nil. It may be repeated.
func (s *Service) VoidRestored(ctx context.Context) (n Voided, err error) {
	if n.Grants, err = s.voidGrants(ctx); err != nil {
		return Voided{}, fmt.Errorf("void grants: %w", err)
	}
	// use_within is stored in nanoseconds.
	rows, _ := s.db.Query(ctx, `SELECT id FROM transactions WHERE outcome = 'pending'
		OR outcome = 'confirmed' AND extract(epoch FROM now() - ended_at) * 1e9 <= (terms->>'use_within')::numeric ORDER BY created_at`)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return Voided{}, fmt.Errorf("void transactions: %w", err)
	}
	for _, id := range ids {
		if err := s.update(ctx, byID(id), func(_ querier, c *change) error { c.void(&n); return nil }); err != nil {
			return Voided{}, fmt.Errorf("void transaction %s: %w", id, err)
		}
	}
	return n, s.identities.VoidRestored(ctx)
}

// void leaves a confirmation its outcome, which is history. Marking it consumed instead would add a
// top-up to its run's budget.
func (c *change) void(n *Voided) {
	switch {
	case c.pending():
		c.end(client.Failed, client.Restored, audit.System)
		n.Pending++
	case c.Outcome == client.Confirmed && !c.Voided && !c.stale() && (c.ConsumedAt.IsZero() || !c.Exchanged):
		c.Voided = true
		c.record(audit.Entry{Event: "voided", Actor: audit.System, Reason: string(client.Restored)})
		n.Confirmed++
	}
}

func (s *Service) voidGrants(ctx context.Context) (n int, err error) {
	err = pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		grants, err := liveGrants(ctx, tx, `true FOR UPDATE`)
		for _, g := range grants {
			if err == nil {
				err = s.endGrant(ctx, tx, g.Grant, audit.System, string(client.Restored))
			}
		}
		n = len(grants)
		return err
	})
	return n, err
}
