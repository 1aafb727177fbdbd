package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/policy"
	"assent/approval/rules"
	"assent/audit"
	"assent/internal/query"
)

// Retain does what the policy's `retention` asks: it redacts the transactions that ended longer ago, and deletes their cards
// and grants. It passes over one that is in use or was altered. Any number of replicas may run it at once.
func (s *Operator) Retain(ctx context.Context) (done Redacted, err error) {
	var b query.Builder
	world := s.selectWorld(&b, false)
	if err := b.Run(ctx, s.db, ""); err != nil {
		return done, fmt.Errorf("apply retention: %w", err)
	}
	state, _, err := world.state(ctx, s.db)
	if err != nil || state.Policy.Retention() == 0 {
		return done, err
	}
	state.Now = slices.MinFunc([]time.Time{world.time, time.Now()}, time.Time.Compare) // one clock that jumps ahead erases nothing
	record := audit.Entry{Actor: audit.System, Reason: "retention", Note: "older than " + policy.FormatDuration(state.Policy.Retention())}
	cutoff := state.Now.Add(-state.Policy.Retention())
	done, err = s.RedactPolicies(ctx, cutoff, record)
	for after := ""; err == nil; {
		var ids []string
		rows, _ := s.db.Query(ctx, `SELECT id FROM transactions WHERE id > $1 AND ended_at < $2 AND NOT progress ? 'retired' ORDER BY id LIMIT $3`, after, cutoff, redactionBatch)
		if ids, err = pgx.CollectRows(rows, pgx.RowTo[string]); len(ids) == 0 {
			break
		}
		after, err = ids[len(ids)-1], s.retire(ctx, state, ids, record, &done)
	}
	if err != nil {
		return done, fmt.Errorf("apply retention: %w", err)
	}
	return done, nil
}

// retire takes a batch one by one if an altered entry spoils it.
func (s *Operator) retire(ctx context.Context, state rules.State, ids []string, record audit.Entry, done *Redacted) error {
	var batch Redacted
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		due, err := s.eraseDue(ctx, tx, state, ids)
		if err != nil || len(due) == 0 {
			return err
		}
		batch.Transactions = len(due)
		batch.Entries, err = s.cfg.Audit.Redact(ctx, tx, audit.Redaction{Entry: record, Targets: audit.Targets{Transactions: due}, Blank: rules.EraseEntry})
		return err
	})
	switch {
	case err == nil:
		done.Entries, done.Transactions = done.Entries+batch.Entries, done.Transactions+batch.Transactions
	case !errors.As(err, new(audit.Fault)):
		return err
	case len(ids) == 1:
		s.cfg.Log.Error("retention passes over a transaction", "transaction", ids[0], "error", err)
	default:
		for _, id := range ids {
			if err := s.retire(ctx, state, []string{id}, record, done); err != nil {
				return err
			}
		}
	}
	return nil
}

// eraseDue returns the ids of those that it erased. It goes by each row's authenticated time, not by the query's.
func (s *Operator) eraseDue(ctx context.Context, tx pgx.Tx, state rules.State, ids []string) (due []string, err error) {
	rows, err := s.transactions.Unchecked(ctx, tx, `id = ANY ($1) ORDER BY id FOR NO KEY UPDATE SKIP LOCKED`, ids)
	if err != nil {
		return nil, err
	}
	var erased []rules.Transaction
	for _, row := range rows {
		state.Transaction, err = s.decodeTransaction(row)
		if err != nil || state.InUse() != "" || state.GrantedUntil.After(state.Now) || state.Now.Sub(state.EndedAt) < state.Policy.Retention() {
			continue
		}
		t := state.Erased()
		t.Retired = len(state.OpenWindows()) == 0
		erased, due = append(erased, t), append(due, t.ID)
	}
	_, err = tx.Exec(ctx, `WITH old AS (DELETE FROM cards WHERE transaction_id = ANY ($1)) DELETE FROM grants WHERE terms->>'transaction' = ANY ($1)`, due)
	if err != nil {
		return nil, err
	}
	return due, s.replace(ctx, tx, erased...)
}
