package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"assent/internal/query"
)

// save writes all of an update. Before is nil for a new transaction.
func (s *store) save(ctx context.Context, tx pgx.Tx, before *snapshot, u update) error {
	if len(u.Entries)+len(u.Changed) > 0 {
		if err := s.write(ctx, tx, before, u); err != nil {
			return err
		}
	}
	if u.Grant != nil {
		if err := s.saveGrant(ctx, tx, u); err != nil {
			return err
		}
	}
	return s.queueJobs(ctx, tx, u)
}

// write saves a transaction's row, cards and audit entries in one statement, and notifies those who wait for it.
// It writes nothing, and gives errOutdated, if the row has changed since before, or if a new one's idempotency key is taken.
func (s *store) write(ctx context.Context, db querier, before *snapshot, u update) error {
	var b query.Builder
	if err := errors.Join(s.withRow(&b, before, u), s.withCards(&b, u), s.cfg.Audit.AppendWith(&b, `EXISTS (SELECT FROM saved)`, u.Entries...)); err != nil {
		return fmt.Errorf("encode transaction %s: %w", u.ID, err)
	}
	if before != nil && len(u.Entries) > 0 { // nobody can be waiting for a new one
		b.Select(`pg_notify('`+changesChannel+`', `+b.Arg(notice(u.ID, u.Pending()))+`)`, nil)
	}
	err := b.Run(ctx, db, `FROM saved`)
	if errors.Is(err, pgx.ErrNoRows) {
		return errOutdated
	}
	return err
}

// withRow adds the clause "saved". It updates the row even if only cards have changed, since the
// row's version stands for them too.
func (s *store) withRow(b *query.Builder, before *snapshot, u update) (err error) {
	var terms json.RawMessage
	if before != nil {
		terms = before.terms
	} else if terms, err = json.Marshal(u.Terms); err != nil {
		return err
	}
	row, err := rowOf(&u.Transaction, terms)
	if err != nil {
		return err
	}
	mac, err := s.transactions.MAC(&row)
	var (
		linkHash   []byte
		waitingFor []string
	)
	if u.Pending() {
		linkHash, waitingFor = digest(s.linkToken(u.ID, u.Step)), u.WaitingFor()
	}
	const changing = `progress, outcome, ended_at, mac, link_hash, waiting_for, wake_at`
	values := b.Args(row.Progress, row.Outcome, row.EndedAt, mac, linkHash, waitingFor, zeronull.Timestamptz(u.WakeAt()))
	if before != nil {
		b.With("saved", `UPDATE transactions SET (`+changing+`) = (`+values+`) WHERE id = `+b.Arg(u.ID)+` AND xmin = `+b.Arg(before.version)+` RETURNING id`)
	} else {
		b.With("saved", `INSERT INTO transactions (id, client, action, requester, idempotency_key, created_at, expires_at, terms, `+changing+`)
			VALUES (`+b.Args(row.ID, row.Client, row.Action, row.Requester, row.IdempotencyKey, row.CreatedAt, row.ExpiresAt, row.Terms)+`, `+values+`)
			ON CONFLICT (client, idempotency_key) WHERE idempotency_key IS NOT NULL DO NOTHING RETURNING id`)
	}
	return err
}

func (s *store) withCards(b *query.Builder, u update) error {
	if len(u.Changed) == 0 {
		return nil
	}
	rows, err := cardRows(u.ID, u.Changed)
	if err != nil {
		return err
	}
	var tokens, cards []string
	var macs [][]byte
	for _, row := range rows {
		mac, err := s.cards.MAC(&row)
		if err != nil {
			return err
		}
		tokens, cards, macs = append(tokens, row.token), append(cards, string(row.card)), append(macs, mac)
	}
	b.With("saved_cards", `INSERT INTO cards (transaction_id, token, card, mac)
		SELECT * FROM saved, unnest(`+b.Arg(tokens)+`::text[], `+b.Arg(cards)+`::jsonb[], `+b.Arg(macs)+`::bytea[])
		ON CONFLICT (token) DO UPDATE SET card = excluded.card, mac = excluded.mac`)
	return nil
}
