package approval

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A handle finds one transaction.
type handle struct {
	idSQL   string // gives the transaction's id, with token as $1
	token   string
	missing error
}

func byID(id string) handle { return handle{`$1`, queryable(id), errNotFound} }

func byCard(token string) handle {
	return handle{`(SELECT transaction_id FROM cards WHERE token = $1)`, queryable(token), ErrNoCard}
}

// What is read with a transaction. One statement reads it all, from one snapshot: round trips and
// statements, more than the rows in them, are what a busy host spends its time on.
const (
	transactionColumns = `id, created_at, expires_at, terms, progress`
	surroundings       = `clock_timestamp(), (` + newestPolicyID + `), ` + usableChannels
	itsCards           = `ARRAY(SELECT card FROM cards WHERE transaction_id = t.id ORDER BY token)`
	itsTrail           = `ARRAY(SELECT body FROM audit_entries WHERE transaction_id = t.id ORDER BY id)`
)

func (t *transaction) targets() []any {
	return []any{&t.id, &t.createdAt, &t.expiresAt, &t.terms, &t.progress}
}

// A load is the reading of one transaction with its surroundings.
type load struct {
	handle
	// trail, unless nil, receives the text of the transaction's audit entries.
	trail *[]json.RawMessage

	change   change
	policyID int64
	absent   bool
}

// queueLocked is queue for a transaction and surroundings as they stand once its row's lock is held.
func (l *load) queueLocked(batch *pgx.Batch) {
	batch.Queue(`SELECT FROM transactions WHERE id = `+l.idSQL+` FOR NO KEY UPDATE`, l.token).QueryRow(l.scan())
	l.queue(batch)
}

func (l *load) queue(batch *pgx.Batch) {
	c := &l.change
	c.transaction = new(transaction)
	columns := transactionColumns + `, ` + surroundings + `, ` + itsCards
	targets := append(c.targets(), &c.now, &l.policyID, &c.connected, &c.cards)
	if l.trail != nil {
		columns, targets = columns+`, `+itsTrail, append(targets, l.trail)
	}
	batch.Queue(`SELECT `+columns+` FROM transactions t WHERE id = `+l.idSQL, l.token).QueryRow(l.scan(targets...))
}

func (l *load) scan(targets ...any) func(pgx.Row) error {
	return func(row pgx.Row) error {
		err := row.Scan(targets...)
		if errors.Is(err, pgx.ErrNoRows) {
			l.absent = true
			return nil // an error would have pgx prepare the whole batch again
		}
		return err
	}
}

// settled returns what a load has read, settled under the policy in force.
func (s *Service) settled(ctx context.Context, db querier, l *load) (*change, error) {
	if l.absent {
		return nil, l.missing
	}
	stored, err := s.policyByID(ctx, db, l.policyID)
	if err != nil {
		return nil, err
	}
	l.change.policy = stored.Policy
	l.change.settle()
	return &l.change, nil
}

// view returns a committed state of a transaction. One that is due to end, or to be chased, has
// that saved first.
func (s *Service) view(ctx context.Context, h handle) (*change, error) {
	return s.viewAfter(ctx, new(pgx.Batch), h, nil)
}

// viewAfter is view in the same round trip as batch. It also fills trail, unless that is nil.
func (s *Service) viewAfter(ctx context.Context, batch *pgx.Batch, h handle, trail *[]json.RawMessage) (*change, error) {
	l := &load{handle: h, trail: trail}
	l.queue(batch)
	if err := s.db.SendBatch(ctx, batch).Close(); err != nil {
		return nil, err
	}
	c, err := s.settled(ctx, s.db, l)
	if err != nil || len(c.entries) == 0 {
		return c, err
	}
	if err := s.settle(ctx, c.id); err != nil {
		return nil, err
	}
	return s.viewAfter(ctx, new(pgx.Batch), h, trail)
}

// isToken keeps strangers' bytes, which Postgres may not accept as text, out of queries.
func isToken(s string) bool {
	return len(s) <= 64 && strings.Trim(s, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

// queryable replaces what is no token by one that nothing has.
func queryable(token string) string {
	if !isToken(token) {
		return ""
	}
	return token
}
