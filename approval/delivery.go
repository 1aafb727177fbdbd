package approval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"assent/approval/rules"
)

// Get returns the card with this token as it should now look, or [ErrNoCard].
func (s *Cards) Get(ctx context.Context, token string) (Card, error) {
	return s.GetIn(ctx, token, rules.Account{})
}

// GetIn is [Cards.Get] for a caller who knows the card's chat, which saves a query.
func (s *Cards) GetIn(ctx context.Context, token string, chat rules.Account) (Card, error) {
	l := byCard(token)
	l.account, l.oneCard = chat, true
	t, err := s.view(ctx, l)
	if err != nil {
		return Card{}, fmt.Errorf("read card: %w", err)
	}
	k := t.Card(token)
	if !chat.Is(k.To) && k.To.Person != "" {
		return s.GetIn(ctx, token, k.To)
	}
	owner := k.To
	if (k.Kind == rules.NoticeCard || t.Answerable(k, owner)) && t.account.Person != owner.Person { // the account is no longer theirs
		owner.Person = ""
	}
	card := draw(&t.State, k, owner)
	if card.read = t; k.Kind == rules.NoticeCard && owner.Person != "" {
		card.Record = s.cfg.Issuer + RecordPath + t.ID
	}
	return card, nil
}

// Shown stores ref, the channel's own record of the messages that show a card that [Cards.Get] returned.
// If whole is set every part has been sent, and the card counts as delivered.
func (s *Cards) Shown(ctx context.Context, card Card, ref string, whole bool) error {
	shown := rules.CardShown{Token: card.Token, Ref: ref, Whole: whole}
	err := s.writeIfUnchanged(ctx, card.read, shown)
	if errors.Is(err, errOutdated) {
		_, err = s.update(ctx, lookup{card: card.Token, oneCard: true}, always(shown))
	}
	if err != nil {
		return fmt.Errorf("record delivery: %w", err)
	}
	return nil
}

// writeIfUnchanged needs no lock and no second read, because showing a card leads to no job.
func (s *Cards) writeIfUnchanged(ctx context.Context, before *snapshot, shown rules.CardShown) error {
	state := before.State
	state.Now = state.Now.Add(time.Since(before.readAt))
	after, effects, err := rules.Apply(state, shown)
	if err != nil { // something has fallen due meanwhile
		return errOutdated
	}
	return s.write(ctx, s.db, before, update{after, effects})
}

// Failed gives up on a card, and tells the client if it had not arrived. The transaction stays
// open: others may answer, and [People.Reached] sends the card again.
func (s *Cards) Failed(ctx context.Context, card Card, why rules.Failure) (err error) {
	if why == rules.Blocked {
		err = s.cfg.Identities.MarkBlocked(ctx, s.db, rules.Account{Channel: card.Channel, ID: card.Chat})
	}
	if err == nil {
		_, err = s.update(ctx, lookup{card: card.Token, oneCard: true}, always(rules.CardFailed{Token: card.Token, Why: why}))
	}
	if err != nil {
		return fmt.Errorf("record failed delivery: %w", err)
	}
	return nil
}
