package approval

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// sweep expires and chases what nobody is reading. Each half of the union reads only what is due.
func (s *Service) sweep(ctx context.Context) error {
	return s.each(ctx, s.settle, `SELECT id FROM transactions WHERE outcome = 'pending' AND expires_at <= now()
		UNION ALL SELECT id FROM transactions WHERE wake_at <= now()`)
}

// eachPending is each for the pending transactions that meet an SQL condition, oldest deadline first.
func (s *Service) eachPending(ctx context.Context, visit func(ctx context.Context, id string) error, condition string, args ...any) error {
	return s.each(ctx, visit, `SELECT id FROM transactions WHERE outcome = 'pending' AND `+condition+` ORDER BY expires_at`, args...)
}

// each calls visit with the ids that a query selects. One that fails does not hold up the rest,
// unless the database is away. One that was altered is passed over.
func (s *Service) each(ctx context.Context, visit func(ctx context.Context, id string) error, query string, args ...any) error {
	rows, _ := s.db.Query(ctx, query, args...)
	ids, failures := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, id := range ids {
		err := visit(ctx, id)
		if Unavailable(err) || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		if !isAltered(err) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
