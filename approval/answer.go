package approval

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"assent/approval/rules"
)

// Answered is what became of an answer.
type Answered struct {
	Status rules.AnswerStatus
	// Card is the pressed card as the answer left it. It is empty if the status is [rules.WrongCard].
	Card Card
}

// Answer records one answer from a chat. On a nil error the answer, or its refusal, is
// committed with its audit entry. A connection lost during commit leaves that unknown; repeating
// the call is safe. An unknown token gives [ErrNoCard].
func (s *People) Answer(ctx context.Context, a rules.Answer) (Answered, error) {
	if !a.From.InChat() { // or it would get past the check of a passkey
		return Answered{}, ErrNoCard
	}
	l := byCard(a.Token)
	l.account = a.From
	u, err := s.update(ctx, l, func(_ querier, t *snapshot) (rules.Event, error) {
		a.From = t.account
		return a, nil
	})
	return answered(u, a.From, err)
}

func answered(u update, from rules.Account, err error) (Answered, error) {
	if err != nil || u.Status == rules.WrongCard {
		return Answered{Status: u.Status}, answerError(err)
	}
	return Answered{u.Status, draw(&u.State, u.Answered, from)}, nil
}

// answerError does not tell a transaction that is not for someone from one that does not exist.
func answerError(err error) error {
	switch {
	case errors.Is(err, ErrNoCard), errors.Is(err, errNotFound), errors.Is(err, rules.ErrNotAsked):
		return ErrNoCard
	case err != nil:
		return fmt.Errorf("record answer: %w", err)
	}
	return nil
}

// MayAnswer reports whether an account's answer on a card would count now. It records nothing.
func (s *People) MayAnswer(ctx context.Context, token string, from rules.Account) (bool, error) {
	l := byCard(token)
	l.account, l.oneCard = from, true
	t, err := s.view(ctx, l)
	return err == nil && t.MayAnswer(t.Card(token), t.account), err
}

// Reached notes that an account has written to the bot, and returns it with its person, if any.
// Cards that wait for that person, and notices that wait for a review, are sent now if they could not be before.
func (s *People) Reached(ctx context.Context, a rules.Account) (rules.Account, error) {
	a, err := s.cfg.Identities.Refresh(ctx, a)
	if err != nil || a.Person == "" {
		return a, err
	}
	err = s.each(ctx, func(ctx context.Context, id string) error {
		_, err := s.update(ctx, byID(id), always(rules.Reachable{Account: a}))
		return err
	}, `SELECT id FROM (SELECT id, expires_at FROM transactions WHERE outcome = 'pending' AND $1 = ANY(waiting_for)
		UNION ALL SELECT id, expires_at FROM transactions WHERE `+unreviewed+` AND progress->'glass'->'told' ? $1) due ORDER BY expires_at`, a.Person)
	if err != nil {
		return a, fmt.Errorf("send waiting cards: %w", err)
	}
	return a, nil
}

// Waiting returns a card for each transaction that waits for an account's answer, the most urgent
// first: its own or, if it has none, a group's. Pass it an account that [People.Reached] has returned.
func (s *People) Waiting(ctx context.Context, a rules.Account) (cards []Card, err error) {
	err = s.eachPending(ctx, func(ctx context.Context, id string) error {
		t, err := s.view(ctx, byID(id))
		if err != nil {
			return err
		}
		if k := cmp.Or(t.DirectCard(a), t.GroupCard(a)); k != nil {
			cards = append(cards, draw(&t.State, k, a))
		}
		return nil
	}, `($3 = ANY(waiting_for) OR EXISTS (SELECT FROM cards WHERE transaction_id = id AND card->'to'->>'channel' = $1 AND card->'to'->>'id' = $2))`,
		a.Channel, a.ID, a.Person)
	if err != nil {
		return nil, fmt.Errorf("list waiting cards: %w", err)
	}
	return cards, nil
}

// CountWaiting returns how many transactions wait for a person, with a card or without.
func (s *People) CountWaiting(ctx context.Context, person string) (n int, err error) {
	if err := s.db.QueryRow(ctx, `SELECT count(*) FROM transactions WHERE outcome = 'pending' AND `+waitsFor, person).Scan(&n); err != nil {
		return 0, fmt.Errorf("count waiting transactions: %w", err)
	}
	return n, nil
}

// DirectCard returns an account's own copy of a group's card, and has it sent if there was none.
// It gives [ErrNoCard] unless the card's step waits for that account.
func (s *People) DirectCard(ctx context.Context, groupToken string, a rules.Account) (Card, error) {
	l := byCard(groupToken)
	l.account = a
	u, err := s.update(ctx, l, func(_ querier, t *snapshot) (rules.Event, error) {
		a = t.account
		return rules.CopyWanted{Token: groupToken, By: a}, nil
	})
	if err != nil && !errors.Is(err, rules.ErrNotAsked) {
		return Card{}, fmt.Errorf("copy a group's card: %w", err)
	}
	if k := u.DirectCard(a); k != nil {
		return draw(&u.State, k, a), nil
	}
	return Card{}, ErrNoCard
}
