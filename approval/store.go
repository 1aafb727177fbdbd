package approval

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"assent/approval/client"
	"assent/audit"
)

// update runs rule on a locked and settled transaction, and commits whatever came of both.
// An error from rule rolls all of it back, so a refusal that must be logged is not an error.
func (s *Service) update(ctx context.Context, h handle, rule func(querier, *change) error) error {
	l := &load{handle: h}
	return s.transact(ctx, l.queueLocked, func(tx querier, writes *pgx.Batch) error {
		c, err := s.settled(ctx, tx, l)
		if err != nil {
			return err
		}
		if err := rule(tx, c); err != nil {
			return err
		}
		if err := s.complete(ctx, tx, c); err != nil {
			return err
		}
		return s.queueUpdate(writes, c)
	})
}

func (s *Service) settle(ctx context.Context, id string) error {
	return s.update(ctx, byID(id), func(querier, *change) error { return nil })
}

// queueUpdate saves a change to an existing transaction. The row changes only along with an audit entry.
func (s *Service) queueUpdate(batch *pgx.Batch, c *change) error {
	if len(c.entries) > 0 {
		c.Revision++
		link, waitingFor := s.lookups(c)
		batch.Queue(`UPDATE transactions SET progress = $2, outcome = $3, ended_at = $4, link_hash = $5, waiting_for = $6, wake_at = $7 WHERE id = $1`,
			c.id, c.progress, c.Outcome, orNull(c.EndedAt), link, waitingFor, orNull(c.wakeAt()))
		batch.Queue(`SELECT pg_notify($1, $2)`, changesChannel, c.notice())
	}
	return s.queueEffects(batch, c)
}

// A newRow is a row of transactions, as queueInsert sends it.
type newRow struct {
	ID         string    `json:"id"`
	Key        string    `json:"key,omitempty"`
	CreatedAt  time.Time `json:"created_at"`
	ExpiresAt  time.Time `json:"expires_at"`
	Terms      *terms    `json:"terms"`
	Progress   *progress `json:"progress"`
	EndedAt    time.Time `json:"ended_at,omitzero"`
	WakeAt     time.Time `json:"wake_at,omitzero"`
	Link       []byte    `json:"link"`
	WaitingFor []string  `json:"waiting_for"`
}

// queueInsert saves new transactions. Nobody can be waiting on them yet, so it sends no notice:
// commits with a NOTIFY take turns, and only those with a job need one.
func (s *Service) queueInsert(batch *pgx.Batch, all []*change) error {
	if len(all) == 0 {
		return nil
	}
	rows := make([]newRow, len(all))
	for i, c := range all {
		link, waitingFor := s.lookups(c)
		rows[i] = newRow{c.id, c.idempotencyKey, c.createdAt, c.expiresAt, &c.terms, &c.progress, c.EndedAt, c.wakeAt(), link, waitingFor}
	}
	batch.Queue(`INSERT INTO transactions (id, client, action, requester, idempotency_key, created_at, expires_at, terms, progress,
			outcome, ended_at, wake_at, link_hash, waiting_for)
		SELECT id, terms->>'client', terms->>'action', coalesce(terms->>'requester', ''), key, created_at, expires_at, terms, progress,
			progress->>'outcome', ended_at, wake_at, decode(link, 'base64'), waiting_for
		FROM jsonb_to_recordset($1) r (id text, key text, created_at timestamptz, expires_at timestamptz, terms jsonb, progress jsonb,
			ended_at timestamptz, wake_at timestamptz, link text, waiting_for text[])`, rows)
	return s.queueEffects(batch, all...)
}

// complete adds what the pure rules cannot: the cards of people whose turn has come, and the receipt.
func (s *Service) complete(ctx context.Context, tx querier, c *change) (err error) {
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

func (s *Service) sendCards(ctx context.Context, tx querier, c *change) error {
	if len(c.unasked)+len(c.unposted) == 0 {
		return nil
	}
	accounts, err := s.identities.Accounts(ctx, tx, c.unasked...)
	if err == nil {
		c.askAll(accounts)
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

// queueEffects saves the changes' cards, grants, jobs and audit entries.
func (s *Service) queueEffects(batch *pgx.Batch, all ...*change) error {
	var (
		entries []audit.Entry
		jobs    []job
	)
	for _, c := range all {
		for _, k := range c.editedCards {
			batch.Queue(`INSERT INTO cards VALUES ($1, $2, $3) ON CONFLICT (token) DO UPDATE SET card = $3`, k.Token, c.id, k)
		}
		if g := c.newGrant; g != nil {
			batch.Queue(`INSERT INTO grants (id, key, expires_at, terms) VALUES ($1, $2, $3, $4)`, g.ID, c.grantKey(), g.ExpiresAt, g)
		}
		entries = append(entries, c.entries...)
		jobs = append(jobs, jobsOf(c.Crowding, c.shows)...)
		jobs = append(jobs, jobsOf(c.Crowding, c.jobs)...)
	}
	queueJobs(batch, jobs)
	return s.audit.Queue(batch, entries...)
}
