package approval

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"assent/approval/client"
	"assent/audit"
)

// errNeedsAllCards has update run a rule again, with every card of the transaction.
var errNeedsAllCards = errors.New("the change concerns other cards too")

// update runs rule on a locked and settled transaction, and commits whatever came of both.
// An error from rule rolls all of it back, so a refusal that must be logged is not an error.
func (s *Service) update(ctx context.Context, h handle, rule func(querier, *change) error) error {
	var c *change
	l := &load{handle: h}
	err := s.transact(ctx, func(reads *pgx.Batch) { s.queueLocked(reads, l) }, func(tx querier, writes *pgx.Batch) (err error) {
		if c, err = s.settled(ctx, tx, l); err != nil {
			return err
		}
		if c.oneCard && len(c.entries) > 0 {
			return errNeedsAllCards
		}
		if err := rule(tx, c); err != nil {
			return err
		}
		if err := s.complete(ctx, tx, c); err != nil {
			return err
		}
		return s.queueUpdate(writes, c)
	})
	switch {
	case errors.Is(err, errNeedsAllCards):
		h.oneCard = false
		return s.update(ctx, h, rule)
	case err == nil && c.irreversible():
		s.committed(Revision{c.id, c.Revision})
	}
	return s.failIfAltered(ctx, err)
}

// settle saves whatever is due in a transaction.
func (s *Service) settle(ctx context.Context, id string) error {
	return s.update(ctx, byID(id), func(querier, *change) error { return nil })
}

// queueUpdate saves a change to an existing transaction. The row changes only along with an audit entry.
func (s *Service) queueUpdate(batch *pgx.Batch, c *change) error {
	if len(c.entries) > 0 {
		c.Revision++
		row, mac, err := s.encodeTransaction(c.transaction)
		if err != nil {
			return err
		}
		link, waitingFor := s.lookups(c)
		batch.Queue(`UPDATE transactions SET progress = $2, outcome = $3, ended_at = $4, mac = $5, link_hash = $6, waiting_for = $7, wake_at = $8 WHERE id = $1`,
			c.id, row.Progress, row.Outcome, row.EndedAt, mac, link, waitingFor, zeronull.Timestamptz(c.wakeAt()))
		batch.Queue(`SELECT pg_notify($1, $2)`, changesChannel, c.notice())
	}
	return s.queueEffects(batch, c)
}

// A newRow is a row of transactions, as queueInsert sends it.
type newRow struct {
	transactionRow
	MAC        []byte    `json:"mac"`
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
		row, mac, err := s.encodeTransaction(c.transaction)
		if err != nil {
			return err
		}
		link, waitingFor := s.lookups(c)
		rows[i] = newRow{row, mac, c.EndedAt, c.wakeAt(), link, waitingFor}
	}
	batch.Queue(`INSERT INTO transactions (id, client, action, requester, idempotency_key, created_at, expires_at, terms, progress,
			outcome, ended_at, mac, wake_at, link_hash, waiting_for)
		SELECT id, client, action, requester, idempotency_key, created_at, expires_at, terms, progress,
			outcome, ended_at, decode(mac, 'base64'), wake_at, decode(link, 'base64'), waiting_for
		FROM jsonb_to_recordset($1) r (id text, client text, action text, requester text, idempotency_key text, created_at timestamptz,
			expires_at timestamptz, terms jsonb, progress jsonb, outcome text, ended_at timestamptz, mac text, wake_at timestamptz,
			link text, waiting_for text[])`, rows)
	return s.queueEffects(batch, all...)
}

// complete adds what the pure rules cannot: the cards of people whose turn has come, and the receipt.
func (s *Service) complete(ctx context.Context, tx querier, c *change) (err error) {
	if c.Outcome == client.Confirmed && c.Receipt == "" {
		c.Receipt, err = s.signReceipt(c)
	}
	if !c.pending() || c.oneCard {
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
		if err := s.queueCardsAndGrant(batch, c); err != nil {
			return err
		}
		entries = append(entries, c.entries...)
		jobs = append(jobs, jobsOf(c.Crowding, c.shows)...)
		jobs = append(jobs, jobsOf(c.Crowding, c.jobs)...)
	}
	queueJobs(batch, jobs)
	return s.audit.Queue(batch, entries...)
}

func (s *Service) queueCardsAndGrant(batch *pgx.Batch, c *change) (err error) {
	cards := make([]cardRow, len(c.editedCards))
	for i, k := range c.editedCards {
		cards[i] = cardRow{token: k.Token, transaction: c.id}
		if cards[i].card, err = json.Marshal(k); err != nil {
			return err
		}
	}
	if err := s.cards.Queue(batch, cards...); err != nil || c.newGrant == nil {
		return err
	}
	grant := grantRow{id: c.newGrant.ID, key: c.grantKey(), expiresAt: c.newGrant.ExpiresAt}
	if grant.terms, err = json.Marshal(c.newGrant); err != nil {
		return err
	}
	return s.grants.Queue(batch, grant)
}
