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

func byID(id string) handle { return handle{`$1`, id, errNotFound} }

func byCard(token string) handle {
	return handle{`(SELECT transaction_id FROM cards WHERE token = $1)`, token, ErrNoCard}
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

// lock returns a transaction with its surroundings as they stand once its row's lock is held.
func (s *Service) lock(ctx context.Context, tx pgx.Tx, h handle) (*change, error) {
	var batch pgx.Batch
	batch.Queue(`SELECT FROM transactions WHERE id = `+h.idSQL+` FOR NO KEY UPDATE`, h.token).
		QueryRow(func(row pgx.Row) error { return row.Scan() })
	return s.load(ctx, tx, &batch, h, nil)
}

// view returns a committed state of a transaction, and the text of its audit entries if trail is not
// nil. A transaction that is due to end, or to be chased, is settled first.
func (s *Service) view(ctx context.Context, h handle, trail *[]json.RawMessage) (*change, error) {
	for {
		c, err := s.load(ctx, s.db, new(pgx.Batch), h, trail)
		if err != nil {
			return nil, err
		}
		if c.settle(); len(c.entries) == 0 {
			return c, nil
		}
		if err := s.settle(ctx, c.id); err != nil {
			return nil, err
		}
	}
}

// load reads a transaction in the same round trip as batch, and after it.
func (s *Service) load(ctx context.Context, db querier, batch *pgx.Batch, h handle, trail *[]json.RawMessage) (*change, error) {
	if !isToken(h.token) {
		return nil, h.missing
	}
	c := &change{transaction: new(transaction)}
	var policyID int64
	columns := transactionColumns + `, ` + surroundings + `, ` + itsCards
	targets := append(c.targets(), &c.now, &policyID, &c.connected, &c.cards)
	if trail != nil {
		columns, targets = columns+`, `+itsTrail, append(targets, trail)
	}
	batch.Queue(`SELECT `+columns+` FROM transactions t WHERE id = `+h.idSQL, h.token).
		QueryRow(func(row pgx.Row) error { return row.Scan(targets...) })
	if err := db.SendBatch(ctx, batch).Close(); errors.Is(err, pgx.ErrNoRows) {
		return nil, h.missing
	} else if err != nil {
		return nil, err
	}
	stored, err := s.policyByID(ctx, db, policyID)
	if err != nil {
		return nil, err
	}
	c.policy = stored.Policy
	return c, nil
}

// isToken keeps strangers' bytes, which Postgres may not accept as text, out of queries.
func isToken(s string) bool {
	return len(s) <= 64 && strings.Trim(s, "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}
