package approval

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/audit"
)

// An alteredTransaction is the error for a row of transactions that the host did not write.
// Nothing in it can be believed, so to all but its caller the transaction does not exist.
type alteredTransaction struct {
	id      string
	missing error
}

func (e alteredTransaction) Error() string {
	return fmt.Sprintf("transaction %.64q was altered in the database", e.id)
}

func (e alteredTransaction) Unwrap() error { return e.missing }

func isAltered(err error) bool { return errors.As(err, new(alteredTransaction)) }

// failIfAltered returns err, after ending the altered transaction that it may name. The row keeps its
// wrong MAC, as evidence: signing it would vouch for the rest of it.
func (s *store) failIfAltered(ctx context.Context, err error) error {
	altered, ok := errors.AsType[alteredTransaction](err)
	if !ok {
		return err
	}
	failure := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		var wasPending bool
		err := tx.QueryRow(ctx, `WITH before AS (SELECT outcome = 'pending' AS pending FROM transactions WHERE id = $1 FOR NO KEY UPDATE)
			UPDATE transactions SET outcome = CASE WHEN pending THEN 'failed' ELSE outcome END, ended_at = coalesce(ended_at, now()),
				wake_at = NULL, link_hash = NULL, waiting_for = NULL
			FROM before WHERE id = $1 RETURNING pending`, altered.id).Scan(&wasPending)
		if err != nil || !wasPending {
			return err
		}
		if _, err := tx.Exec(ctx, `SELECT pg_notify($1, $2)`, changesChannel, notice(queryable(altered.id), false)); err != nil {
			return err
		}
		return s.cfg.Audit.Append(ctx, tx, audit.Entry{Event: string(client.Failed), Actor: audit.System, Reason: string(client.Tampered), Transaction: altered.id})
	})
	if failure != nil {
		return fmt.Errorf("end an altered transaction: %w", failure)
	}
	return err
}
