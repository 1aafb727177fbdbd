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
)

// A transactionRow is the authenticated part of a row of transactions. Its other columns only help
// to find it: wake_at, link_hash and waiting_for.
type transactionRow struct {
	ID             string          `json:"id"`
	Client         string          `json:"client"`
	Action         string          `json:"action"`
	Requester      string          `json:"requester"`
	IdempotencyKey zeronull.Text   `json:"idempotency_key,omitempty"`
	CreatedAt      time.Time       `json:"created_at"`
	ExpiresAt      time.Time       `json:"expires_at"`
	Terms          json.RawMessage `json:"terms"`
	Progress       json.RawMessage `json:"progress"`
	Outcome        client.Outcome  `json:"outcome"`

	EndedAt zeronull.Timestamptz `json:"-"`
}

var transactionSchema = rowauth.Schema[transactionRow]{
	Table: "transactions", Key: []string{"id"},
	Signed: []string{"client", "action", "requester", "idempotency_key", "created_at", "expires_at", "terms", "progress", "outcome", "ended_at"},
	Fields: func(r *transactionRow) []any {
		return []any{&r.ID, &r.Client, &r.Action, &r.Requester, &r.IdempotencyKey, &r.CreatedAt, &r.ExpiresAt, &r.Terms, &r.Progress, &r.Outcome, &r.EndedAt}
	},
	Name: func(r *transactionRow) string { return r.ID },
}

// decodeTransaction returns the transaction in a row, without its cards, or a [rowauth.AlteredError].
func (s *Service) decodeTransaction(stored rowauth.Row[transactionRow]) (*transaction, error) {
	r, err := s.transactions.Check(stored)
	if err != nil {
		return nil, err
	}
	t := &transaction{id: r.ID, createdAt: r.CreatedAt, expiresAt: r.ExpiresAt, idempotencyKey: string(r.IdempotencyKey), storedTerms: r.Terms}
	if err := errors.Join(json.Unmarshal(r.Terms, &t.terms), json.Unmarshal(r.Progress, &t.progress)); err != nil {
		return nil, fmt.Errorf("decode transaction %s: %w", r.ID, err)
	}
	if t.Outcome != r.Outcome { // it was edited before rows were signed
		return nil, rowauth.AlteredError{Table: transactionSchema.Table, Row: r.ID}
	}
	return t, nil
}

// encodeTransaction returns a transaction's row with its MAC.
func (s *Service) encodeTransaction(t *transaction) (r transactionRow, mac []byte, err error) {
	r = transactionRow{
		ID: t.id, Client: t.Client, Action: t.Action, Requester: t.Requester, IdempotencyKey: zeronull.Text(t.idempotencyKey),
		CreatedAt: t.createdAt, ExpiresAt: t.expiresAt, Terms: t.storedTerms, Outcome: t.Outcome, EndedAt: zeronull.Timestamptz(t.EndedAt),
	}
	if r.Terms == nil {
		if r.Terms, err = json.Marshal(t.terms); err != nil {
			return r, nil, err
		}
	}
	if r.Progress, err = json.Marshal(t.progress); err != nil {
		return r, nil, err
	}
	mac, err = s.transactions.MAC(&r)
	return r, mac, err
}

// selectTransactions returns those that meet an SQL condition, without their cards. It fails if one
// was altered, so that no total is worked out from part of them.
func (s *Service) selectTransactions(ctx context.Context, db querier, condition string, args ...any) ([]*transaction, error) {
	rows, err := s.transactions.Unchecked(ctx, db, condition, args...)
	all := make([]*transaction, len(rows))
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

// A loadedCard is a card as it is read along with its transaction.
type loadedCard struct {
	Token string
	Card  json.RawMessage
	MAC   []byte
}

// decodeCards leaves out the cards that were altered.
func (s *Service) decodeCards(transaction string, loaded []loadedCard) ([]*card, error) {
	cards := make([]*card, 0, len(loaded))
	for _, l := range loaded {
		r, err := s.cards.Check(rowauth.Row[cardRow]{Unchecked: cardRow{l.Token, transaction, l.Card}, MAC: l.MAC})
		if err != nil {
			continue
		}
		k := new(card)
		if err := json.Unmarshal(r.card, k); err != nil {
			return nil, fmt.Errorf("decode a card of %s: %w", transaction, err)
		}
		cards = append(cards, k)
	}
	return cards, nil
}
