package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"assent/approval/client"
	"assent/approval/rowauth"
	"assent/approval/rules"
)

// A transactionRow is the authenticated part of a row of transactions. Its other columns only help
// to find it: wake_at, link_hash and waiting_for.
type transactionRow struct {
	ID, Client, Action, Requester string
	IdempotencyKey                zeronull.Text
	CreatedAt, ExpiresAt          time.Time
	Terms, Progress               json.RawMessage
	Outcome                       client.Outcome
	EndedAt                       zeronull.Timestamptz
}

var transactionSchema = rowauth.Schema[transactionRow]{
	Table: "transactions", Key: []string{"id"},
	Signed: []string{"client", "action", "requester", "idempotency_key", "created_at", "expires_at", "terms", "progress", "outcome", "ended_at"},
	Fields: func(r *transactionRow) []any {
		return []any{&r.ID, &r.Client, &r.Action, &r.Requester, &r.IdempotencyKey, &r.CreatedAt, &r.ExpiresAt, &r.Terms, &r.Progress, &r.Outcome, &r.EndedAt}
	},
	Name: func(r *transactionRow) string { return r.ID },
}

// StoredOutcomes is the query for [audit.Config.Transactions], with which the log is compared.
const StoredOutcomes = `SELECT id, created_at, outcome,
	progress ? 'consumed_at' AS consumed, progress ? 'exchanged' AS exchanged, progress ? 'voided' AS voided,
	CASE WHEN jsonb_typeof(progress->'entries') = 'number' THEN (progress->'entries')::numeric END AS entries FROM transactions`

func rowOf(t *rules.Transaction, terms json.RawMessage) (transactionRow, error) {
	progress, err := json.Marshal(t.Progress)
	return transactionRow{
		ID: t.ID, Client: t.Client, Action: t.Action, Requester: t.Requester, IdempotencyKey: zeronull.Text(t.IdempotencyKey),
		CreatedAt: t.CreatedAt, ExpiresAt: t.ExpiresAt, Terms: terms, Progress: progress, Outcome: t.Outcome, EndedAt: zeronull.Timestamptz(t.EndedAt),
	}, err
}

// decodeTransaction returns the transaction in a row, without its cards, or a [rowauth.AlteredError].
func (s *store) decodeTransaction(stored rowauth.Row[transactionRow]) (t rules.Transaction, err error) {
	r, err := s.transactions.Check(stored)
	if err != nil {
		return t, err
	}
	t = rules.Transaction{ID: r.ID, CreatedAt: r.CreatedAt, ExpiresAt: r.ExpiresAt, IdempotencyKey: string(r.IdempotencyKey)}
	// A row that makes no sense was edited before rows were signed, or with keys that have since been revoked.
	if errors.Join(json.Unmarshal(r.Terms, &t.Terms), json.Unmarshal(r.Progress, &t.Progress)) != nil || t.Outcome != r.Outcome {
		return t, rowauth.AlteredError{Table: transactionSchema.Table, Row: r.ID}
	}
	t.Distrusted = t.Generation != s.cfg.Keys.Generation()
	return t, nil
}

// selectTransactions returns those that meet an SQL condition, without their cards. It fails if one
// was altered, so that no total is worked out from part of them.
func (s *store) selectTransactions(ctx context.Context, db querier, condition string, args ...any) ([]rules.Transaction, error) {
	rows, err := s.transactions.Unchecked(ctx, db, condition, args...)
	all := make([]rules.Transaction, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		all[i], err = s.decodeTransaction(rows[i])
	}
	return all, err
}

// A cardRow is a row of cards.
type cardRow struct {
	token, transaction string
	card               json.RawMessage
}

var cardSchema = rowauth.Schema[cardRow]{
	Table: "cards", Key: []string{"token"}, Signed: []string{"transaction_id", "card"},
	Fields: func(r *cardRow) []any { return []any{&r.token, &r.transaction, &r.card} },
	Name:   func(r *cardRow) string { return "a card of " + r.transaction },
}

func cardRows(transaction string, cards []*rules.CardState) (rows []cardRow, err error) {
	for _, k := range cards {
		text, err := json.Marshal(k)
		if err != nil {
			return nil, err
		}
		rows = append(rows, cardRow{k.Token, transaction, text})
	}
	return rows, nil
}

// decodeCards checks again whose the cards are: a MAC does not prove that a row meets a query's condition.
func decodeCards(transaction string, rows []cardRow) (cards []*rules.CardState, err error) {
	for _, r := range rows {
		k := new(rules.CardState)
		if err := json.Unmarshal(r.card, k); err != nil {
			return nil, fmt.Errorf("decode a card of %s: %w", transaction, err)
		}
		if r.transaction == transaction {
			cards = append(cards, k)
		}
	}
	return cards, nil
}
