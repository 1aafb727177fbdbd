package messenger

import (
	"context"
	"slices"

	"assent/approval"
	"assent/approval/identity"
)

const (
	maxListed     = 10
	buttonsPerRow = 3
)

// moreRoom is kept for the line that counts what a list leaves out.
var moreRoom = Limits{Size: 100, Spans: 4}

// A listItem is an entry of a list, with the button that acts on it.
type listItem struct {
	text   text
	button Button
}

// numbered lists as many entries as fit, and counts the rest with the phrase more.
func numbered(list text, entries []listItem, more string, limits Limits) Message {
	var buttons []Button
	for i, e := range entries[:min(len(entries), maxListed)] {
		longer := paragraphs(list, fill("{}. {}", number(i+1), e.text))
		if !longer.fits(limits.less(moreRoom)) {
			break
		}
		list, buttons = longer, append(buttons, e.button)
	}
	if left := len(entries) - len(buttons); left > 0 {
		list = paragraphs(list, fill(more, number(left)))
	}
	return Message{Text: list, Buttons: slices.Collect(slices.Chunk(buttons, buttonsPerRow))}
}

func (m *Messenger) listPending(ctx context.Context, a identity.Account, w *words) error {
	ch, err := m.channel(a.Channel)
	if err != nil {
		return err
	}
	cards, err := m.approvals.People.Waiting(ctx, a)
	if err != nil {
		return err
	}
	away, err := m.awayNotice(ctx, a, w)
	switch {
	case err != nil:
		return err
	case len(away) == 0:
		return m.enqueue(ctx, replyTo(a, pendingList(w, cards, ch.Limits())))
	}
	waiting, err := m.approvals.People.CountWaiting(ctx, a.Person) // most have no card yet
	if err != nil {
		return err
	}
	return m.say(ctx, a, paragraphs(away, fill(w.waiting, number(waiting))))
}

// pendingList names as many cards as fit. Its buttons only bring a card back: a summary is not
// enough to approve on.
func pendingList(w *words, cards []approval.Card, limits Limits) Message {
	if len(cards) == 0 {
		return Message{Text: plain(w.nothingWaits)}
	}
	return cardList(w, w.waiting, w.andMore, cards, limits, showButton, func(c approval.Card) string { return c.Token })
}

func cardList(w *words, heading, more string, cards []approval.Card, limits Limits, kind string, token func(approval.Card) string) Message {
	entries := make([]listItem, len(cards))
	for i, card := range cards {
		item := lines(summary(card), fill(w.deadline, moment(card.Deadline)))
		entries[i] = listItem{item, button(fill(w.show, number(i+1)).String(), kind, token(card))}
	}
	return numbered(fill(heading, number(len(cards))), entries, more, limits)
}

// showAgain brings a listed card to the bottom of the presser's direct chat. A group's card stays
// where it is, and the presser gets a copy.
func (m *Messenger) showAgain(ctx context.Context, p Press, token string) (string, error) {
	card, err := m.approvals.Cards.Get(ctx, token)
	switch {
	case err != nil:
		return "", err
	case !card.Group && (card.Channel != p.From.Channel || card.Chat != p.Chat):
		return "", approval.ErrNoCard
	case card.Group:
		if card, err = m.approvals.People.DirectCard(ctx, token, p.From); err != nil {
			return "", err
		}
	case !card.Answerable:
		return headline(wordsOf(card), card), nil
	}
	return "", m.enqueue(ctx, moveCard{Token: card.Token, From: card.Ref})
}
