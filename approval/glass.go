package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"assent/approval/identity"
	"assent/approval/passkey"
	"assent/approval/rules"
)

// Breakable returns a card for each waiting request whose glass an account can break, and at most [InboxPageSize].
// The newest come first, since an emergency has usually just begun. It records nothing, so the cards' tokens are empty.
func (s *People) Breakable(ctx context.Context, a rules.Account) (cards []Card, err error) {
	err = s.each(ctx, func(ctx context.Context, id string) error {
		t, err := s.view(ctx, byID(id))
		if err == nil && t.MayBreakGlass(a) {
			cards = append(cards, draw(&t.State, &rules.CardState{Kind: rules.GlassCard, To: a, Entitled: true, Languages: t.Languages(a)}, a))
		}
		return err
	}, `SELECT id FROM transactions WHERE outcome = 'pending' AND terms->'break_glass'->'people' ? $1 AND terms->'channels' ? $2
		ORDER BY created_at DESC LIMIT $3`, a.Person, a.Channel, InboxPageSize)
	if err != nil {
		return nil, fmt.Errorf("list requests for breaking the glass: %w", err)
	}
	return cards, nil
}

// GlassCard returns the card on which an account in a chat can break a transaction's glass, and has it sent if
// there was none. It gives [ErrNoCard] if they cannot.
func (s *People) GlassCard(ctx context.Context, id string, a rules.Account) (Card, error) {
	u, err := s.update(ctx, lookup{id: id, account: a}, func(_ querier, t *snapshot) (rules.Event, error) {
		a = t.account
		return rules.GlassCardWanted{By: a}, nil
	})
	u.Answered = u.GlassCardOf(a)
	shown, err := answered(u, a, err)
	return shown.Card, err
}

// BreakGlass confirms the transaction of a card that [People.GlassCard] sent to this account. Its guarantees are
// those of [People.Answer].
func (s *People) BreakGlass(ctx context.Context, token string, from rules.Account, reason string) (Answered, error) {
	if !from.InChat() { // or it would get past the check of a passkey
		return Answered{}, ErrNoCard
	}
	l := byCard(token)
	l.account = from
	u, err := s.update(ctx, l, func(_ querier, t *snapshot) (rules.Event, error) {
		from = t.account
		return rules.BreakGlass{From: from, Reason: reason}, nil
	})
	return answered(u, from, err)
}

// WebGlass is a press of "Break the glass" on a page.
type WebGlass struct {
	By                  identity.Session
	Transaction, Reason string
	// Assertion is the browser's response to [People.GlassOptions], if it has one.
	Assertion string
}

func (g WebGlass) approval(of *snapshot) passkey.Approval {
	return passkey.Approval{Created: of.Created(), Person: g.By.Person, GlassReason: rules.CleanNote(g.Reason)}
}

// BreakGlassOnWeb is [People.BreakGlass] for a page. It needs a passkey wherever an approval would.
func (s *People) BreakGlassOnWeb(ctx context.Context, g WebGlass) (Answered, error) {
	from := rules.WebAccount(g.By.Person)
	u, err := s.update(ctx, lookup{id: g.Transaction, account: from}, func(tx querier, t *snapshot) (rules.Event, error) {
		ring, err := s.cfg.Identities.LockKeyring(ctx, tx, g.By)
		return rules.BreakGlass{From: t.account, Reason: g.Reason, HasPasskey: ring.Has, Signature: s.signature(g.Assertion, g.approval(t), ring)}, err
	})
	return answered(u, from, err)
}

// GlassOptions is [People.ApprovalOptions] for breaking the glass.
func (s *People) GlassOptions(ctx context.Context, g WebGlass) (o passkey.Options, err error) {
	t, err := s.view(ctx, byID(g.Transaction))
	switch {
	case errors.Is(err, errNotFound), err == nil && !t.MayBreakGlass(rules.WebAccount(g.By.Person)):
		return o, ErrNoCard
	case err != nil:
		return o, err
	}
	return s.optionsFor(ctx, g.approval(t))
}

// ReviewGlass records that an account's person has looked into a broken glass, unless someone already has.
// It gives [ErrNoCard] if that is not for them to do.
func (s *People) ReviewGlass(ctx context.Context, id string, by rules.Account, note string) error {
	return s.reviewGlass(ctx, byID(id), by, note)
}

// ReviewNotice is [People.ReviewGlass] for the transaction of a card.
func (s *People) ReviewNotice(ctx context.Context, token string, by rules.Account) error {
	return s.reviewGlass(ctx, byCard(token), by, "")
}

func (s *People) reviewGlass(ctx context.Context, l lookup, by rules.Account, note string) error {
	l.account = by
	_, err := s.update(ctx, l, func(_ querier, t *snapshot) (rules.Event, error) {
		return rules.ReviewGlass{By: t.account, Note: note}, nil
	})
	return answerError(err)
}

// unreviewed is the condition of the index transactions_to_review.
const unreviewed = `progress ? 'glass' AND NOT progress->'glass' ? 'reviewed_by'`

// Unreviewed lists the transactions whose glass was broken, that nobody has reviewed and that a person may see, the oldest first.
func (s *People) Unreviewed(ctx context.Context, person string) (list []rules.Transaction, err error) {
	p, err := s.newestPolicy(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := s.transactions.Unchecked(ctx, s.db, unreviewed+` ORDER BY ended_at`)
	if err != nil {
		return nil, fmt.Errorf("list broken glass: %w", err)
	}
	for _, row := range rows {
		t, err := s.decodeTransaction(row) // an altered row is reported, and hides no other
		if err != nil || t.Glass == nil {
			continue
		}
		if p.IsAuditor(person) || slices.Contains(t.Glass.Told, person) || person == t.Glass.By.Person || person == t.Requester {
			list = append(list, t)
		}
	}
	return list, nil
}
