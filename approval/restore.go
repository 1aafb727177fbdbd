package approval

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/rowauth"
	"assent/approval/rules"
)

// Voided counts what [Operator.VoidRestored] ended.
type Voided struct {
	Pending, Confirmed, Grants int
}

// VoidRestored ends all that could still allow an action in a database that was restored: what
// became of it after the backup is lost, so it may have been denied, revoked or used.
// It may be repeated.
func (s *Operator) VoidRestored(ctx context.Context) (n Voided, err error) {
	if err := s.voidGrants(ctx, &n); err != nil {
		return Voided{}, err
	}
	// use_within is stored in nanoseconds.
	rows, _ := s.db.Query(ctx, `SELECT id FROM transactions WHERE outcome = 'pending'
		OR outcome = 'confirmed' AND extract(epoch FROM now() - (progress->>'ended_at')::timestamptz) * 1e9 <= (terms->>'use_within')::numeric ORDER BY created_at`)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return Voided{}, fmt.Errorf("void transactions: %w", err)
	}
	for _, id := range ids {
		switch u, err := s.update(ctx, byID(id), always(rules.Restored{})); {
		case err != nil && !isAltered(err):
			return Voided{}, fmt.Errorf("void transaction %s: %w", id, err)
		case len(u.Entries) == 0:
		case u.Voided:
			n.Confirmed++
		case u.Reason == client.Restored:
			n.Pending++
		}
	}
	if err := s.voidGrants(ctx, &n); err != nil { // a replica that has not noticed the loss may have started one meanwhile
		return Voided{}, err
	}
	return n, s.cfg.Identities.VoidRestored(ctx)
}

func (s *Operator) voidGrants(ctx context.Context, n *Voided) error {
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		ended, err := s.endGrants(ctx, tx, string(client.Restored), func(storedGrant) bool { return true })
		n.Grants += len(ended)
		return err
	})
	if err != nil {
		return fmt.Errorf("void grants: %w", err)
	}
	return nil
}

// A Revision is a state of a transaction that was once committed.
type Revision struct {
	Transaction string `json:"transaction"`
	Number      int    `json:"number"`
}

// Lost reports whether db lacks any of these revisions, and so has gone back in time.
func Lost(ctx context.Context, db rowauth.Querier, revisions []Revision) (lost bool, err error) {
	if len(revisions) == 0 {
		return false, nil
	}
	err = db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM jsonb_to_recordset($1) r (transaction text, number jsonb)
		WHERE NOT coalesce((SELECT progress->'revision' >= number FROM transactions WHERE id = transaction), false))`, revisions).Scan(&lost)
	if err != nil {
		return false, fmt.Errorf("look for recent changes: %w", err)
	}
	return lost, nil
}
