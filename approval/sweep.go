package approval

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/internal/postgres"
)

// Run expires transactions and wakes waiting clients until ctx ends, and then releases them all.
// It outlasts any outage of the database.
func (s *Operator) Run(ctx context.Context) {
	const pause = 500 * time.Millisecond
	var wg sync.WaitGroup
	wg.Go(func() { postgres.Repeat(ctx, s.cfg.Log, "listen for changes", pause, s.listen) })
	wg.Go(func() { postgres.Repeat(ctx, s.cfg.Log, "expire transactions", pause, s.sweep) })
	wg.Wait()
	close(s.waiters.released)
}

// Ready returns nil if the database answers, contains a policy, takes writes and has room on its disk.
func (s *Operator) Ready(ctx context.Context) error {
	if _, err := s.newestPolicy(ctx); err != nil {
		return err
	}
	return postgres.CheckWritable(ctx, s.db)
}

// Pending counts the pending transactions.
func (s *Operator) Pending(ctx context.Context) (n int, err error) {
	if err := s.db.QueryRow(ctx, `SELECT count(*) FROM transactions WHERE outcome = 'pending'`).Scan(&n); err != nil {
		return 0, fmt.Errorf("count pending transactions: %w", err)
	}
	return n, nil
}

// sweep expires, reminds and escalates the transactions that nobody is reading. Each half of the union
// reads only what is due.
func (s *store) sweep(ctx context.Context) error {
	return s.each(ctx, s.settle, `SELECT id FROM transactions WHERE outcome = 'pending' AND expires_at <= now()
		UNION ALL SELECT id FROM transactions WHERE wake_at <= now()`)
}

// eachPending is each for the pending transactions that meet an SQL condition, earliest deadline first.
func (s *store) eachPending(ctx context.Context, visit func(ctx context.Context, id string) error, condition string, args ...any) error {
	return s.each(ctx, visit, `SELECT id FROM transactions WHERE outcome = 'pending' AND `+condition+` ORDER BY expires_at`, args...)
}

// each calls visit with the ids that a query selects. One that fails does not stop the rest,
// unless the database is unavailable. One that was altered is skipped.
func (s *store) each(ctx context.Context, visit func(ctx context.Context, id string) error, query string, args ...any) error {
	rows, _ := s.db.Query(ctx, query, args...)
	ids, failures := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, id := range ids {
		err := visit(ctx, id)
		if postgres.Unavailable(err) || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		if !isAltered(err) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
