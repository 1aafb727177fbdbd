package approval

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/riverqueue/river"

	"assent/approval/client"
)

// update runs rule on a locked and settled transaction, and commits whatever came of both.
// An error from rule rolls all of it back, so a refusal that must be logged is not an error.
func (s *Service) update(ctx context.Context, id string, rule func(pgx.Tx, *change) error) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		c, err := s.load(ctx, tx, id, "FOR NO KEY UPDATE")
		if err != nil {
			return err
		}
		c.settle()
		if err := rule(tx, c); err != nil {
			return err
		}
		return s.save(ctx, tx, c)
	})
}

func (s *Service) settle(ctx context.Context, id string) error {
	return s.update(ctx, id, func(pgx.Tx, *change) error { return nil })
}

// view shows look a committed state of a transaction, with one snapshot for all that it reads.
// A transaction that is due to end, or to be chased, is settled first.
func (s *Service) view(ctx context.Context, id string, look func(pgx.Tx, *change) error) error {
	snapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	for {
		var due bool
		err := pgx.BeginTxFunc(ctx, s.db, snapshot, func(tx pgx.Tx) error {
			c, err := s.load(ctx, tx, id, "")
			if err != nil {
				return err
			}
			c.settle()
			if due = len(c.entries) > 0; due {
				return nil
			}
			return look(tx, c)
		})
		if err != nil || !due {
			return err
		}
		if err := s.settle(ctx, id); err != nil {
			return err
		}
	}
}

// load reads a transaction in one round trip. The cards, the clock and the policy are read by
// later statements than the row, so they are as they stand once the lock is held.
func (s *Service) load(ctx context.Context, tx pgx.Tx, id, lock string) (*change, error) {
	if !isToken(id) {
		return nil, notFound()
	}
	var (
		c        = &change{transaction: &transaction{id: id}}
		policyID int64
		batch    pgx.Batch
		found    = true
	)
	batch.Queue(`SELECT created_at, expires_at, terms, progress FROM transactions WHERE id = $1 `+lock, id).QueryRow(func(row pgx.Row) error {
		err := row.Scan(&c.createdAt, &c.expiresAt, &c.terms, &c.progress)
		if found = !errors.Is(err, pgx.ErrNoRows); !found {
			return nil
		}
		return err
	})
	batch.Queue(`SELECT clock_timestamp(), (`+newestPolicyID+`), (SELECT jsonb_agg(card ORDER BY token) FROM cards WHERE transaction_id = $1)`, id).
		QueryRow(func(row pgx.Row) error { return row.Scan(&c.now, &policyID, &c.cards) })
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, err
	}
	if !found {
		return nil, notFound()
	}
	stored, err := s.policyByID(ctx, tx, policyID)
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

// save writes a change to an existing transaction. The row changes only along with an audit entry.
func (s *Service) save(ctx context.Context, tx pgx.Tx, c *change) error {
	if err := s.complete(ctx, tx, c); err != nil {
		return err
	}
	var batch pgx.Batch
	if len(c.entries) > 0 {
		c.Revision++
		link, waitingFor := s.lookups(c)
		batch.Queue(`UPDATE transactions SET progress = $2, outcome = $3, ended_at = $4, link_hash = $5, waiting_for = $6, wake_at = $7 WHERE id = $1`,
			c.id, c.progress, c.Outcome, orNull(c.EndedAt), link, waitingFor, orNull(c.wakeAt()))
		batch.Queue(`SELECT pg_notify($1, $2)`, changesChannel, c.id)
	}
	return s.saveEffects(ctx, tx, c, &batch)
}

// complete adds what the pure rules cannot: the cards of people whose turn has come, and the receipt.
func (s *Service) complete(ctx context.Context, tx pgx.Tx, c *change) (err error) {
	if c.Outcome == client.Confirmed && c.Receipt == "" {
		c.Receipt, err = s.signReceipt(c)
	}
	if !c.pending() {
		return err
	}
	if err := s.sendCards(ctx, tx, c); err != nil || !c.stranded() {
		return err
	}
	c.escalate("unreachable")
	return s.sendCards(ctx, tx, c)
}

func (s *Service) sendCards(ctx context.Context, tx pgx.Tx, c *change) error {
	if len(c.unasked)+len(c.unposted) == 0 {
		return nil
	}
	accounts, err := s.identities.Accounts(ctx, tx, c.unasked...)
	if err != nil {
		return err
	}
	all, err := channels(ctx, tx)
	if err == nil {
		c.askAll(accounts, all)
	}
	return err
}

func orNull(t time.Time) pgtype.Timestamptz { return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()} }

// lookups returns the columns by which a pending transaction is found.
func (s *Service) lookups(c *change) (linkHash []byte, waitingFor []string) {
	if !c.pending() {
		return nil, nil
	}
	return digest(s.linkToken(c.transaction)), c.candidates(c.Step)
}

// saveEffects sends batch along with the change's cards, and adds its audit entries and jobs.
func (s *Service) saveEffects(ctx context.Context, tx pgx.Tx, c *change, batch *pgx.Batch) error {
	for _, k := range c.editedCards {
		batch.Queue(`INSERT INTO cards VALUES ($1, $2, $3) ON CONFLICT (token) DO UPDATE SET card = $3`, k.Token, c.id, k)
	}
	if g := c.newGrant; g != nil {
		batch.Queue(`INSERT INTO grants (id, key, expires_at, terms) VALUES ($1, $2, $3, $4)`, g.ID, c.grantKey(), g.ExpiresAt, g)
	}
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	if err := s.audit.Append(ctx, tx, c.entries...); err != nil {
		return err
	}
	for _, show := range c.shows {
		c.jobs = append(c.jobs, show)
	}
	return enqueue(ctx, s.jobs, tx, c.jobs)
}

func enqueue[Args river.JobArgs](ctx context.Context, jobs *river.Client[pgx.Tx], tx pgx.Tx, all []Args) error {
	if len(all) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(all))
	for i, args := range all {
		params[i].Args = args
	}
	_, err := jobs.InsertManyTx(ctx, tx, params)
	return err
}

// eachPending calls visit, oldest deadline first, with the pending transactions that meet an SQL
// condition. One that fails does not hold up the rest, unless the database is away.
func (s *Service) eachPending(ctx context.Context, visit func(ctx context.Context, id string) error, condition string, args ...any) error {
	rows, _ := s.db.Query(ctx, `SELECT id FROM transactions WHERE outcome = 'pending' AND `+condition+` ORDER BY expires_at`, args...)
	ids, failures := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, id := range ids {
		err := visit(ctx, id)
		if Unavailable(err) || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// sweep expires and chases what nobody is reading.
func (s *Service) sweep(ctx context.Context) error {
	return s.eachPending(ctx, s.settle, `(expires_at <= now() OR wake_at <= now())`)
}
