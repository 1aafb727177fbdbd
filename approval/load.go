package approval

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A loader reads a transaction and its surroundings in one round trip: those, more than the
// statements in them, are what a busy host spends its time on.
type loader struct {
	pgx.Batch
	change   *change
	policyID int64
}

func newLoader(id string) *loader {
	return &loader{change: &change{transaction: &transaction{id: id}}}
}

// row queues the read of the transaction that a clause selects, if there is one.
func (l *loader) row(into *transaction, clause string, args ...any) {
	l.Queue(`SELECT id, created_at, expires_at, terms, progress FROM transactions `+clause, args...).Query(func(rows pgx.Rows) error {
		if !rows.Next() {
			return rows.Err()
		}
		return rows.Scan(&into.id, &into.createdAt, &into.expiresAt, &into.terms, &into.progress)
	})
}

// surroundings queues the read of the clock, the policy, the channels and the cards. Queued after a
// lock, it finds them as they stand once that is held.
func (l *loader) surroundings() {
	c := l.change
	l.Queue(`SELECT clock_timestamp(), (`+newestPolicyID+`), (`+usableChannels+`),
		(SELECT jsonb_agg(card ORDER BY token) FROM cards WHERE transaction_id = $1)`, c.id).
		QueryRow(func(row pgx.Row) error { return row.Scan(&c.now, &l.policyID, &c.connected, &c.cards) })
}

// run sends what is queued, and returns the policy in force.
func (s *Service) run(ctx context.Context, db querier, l *loader) (*storedPolicy, error) {
	if err := db.SendBatch(ctx, &l.Batch).Close(); err != nil {
		return nil, err
	}
	stored, err := s.policyByID(ctx, db, l.policyID)
	if err == nil {
		l.change.policy = stored.Policy
	}
	return stored, err
}

// existing is run for a loader of a stored transaction.
func (s *Service) existing(ctx context.Context, db querier, l *loader) (*change, error) {
	if !isToken(l.change.id) {
		return nil, notFound()
	}
	if _, err := s.run(ctx, db, l); err != nil {
		return nil, err
	}
	if !l.change.stored() {
		return nil, notFound()
	}
	return l.change, nil
}

func (t *transaction) stored() bool { return t.Outcome != "" }

func (s *Service) lock(ctx context.Context, tx pgx.Tx, id string) (*change, error) {
	l := newLoader(id)
	l.row(l.change.transaction, `WHERE id = $1 FOR NO KEY UPDATE`, id)
	l.surroundings()
	return s.existing(ctx, tx, l)
}

// view returns a committed state of a transaction, and from the same snapshot its trail if that is
// not nil. A transaction that is due to end, or to be chased, is settled first.
func (s *Service) view(ctx context.Context, id string, trail *[]json.RawMessage) (*change, error) {
	for {
		l := newLoader(id)
		l.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
		l.row(l.change.transaction, `WHERE id = $1`, id)
		if l.surroundings(); trail != nil {
			s.audit.QueueTrail(&l.Batch, id, trail)
		}
		l.Queue(`COMMIT`)
		c, err := s.existing(ctx, s.db, l)
		if err != nil {
			return nil, err
		}
		if c.settle(); len(c.entries) == 0 {
			return c, nil
		}
		if err := s.settle(ctx, id); err != nil {
			return nil, err
		}
	}
}

// isToken keeps strangers' bytes, which Postgres may not accept as text, out of queries.
func isToken(s string) bool {
	return len(s) <= 64 && strings.Trim(s, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}
