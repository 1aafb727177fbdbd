package messenger

import (
	"context"
	"slices"

	"assent/approval"
	"assent/approval/identity"
)

const (
	mostListed    = 10
	buttonsPerRow = 3
)

func (m *Messenger) listPending(ctx context.Context, a identity.Account, w *words) error {
	ch, err := m.channel(a.Channel)
	if err != nil {
		return err
	}
	cards, err := m.approvals.Waiting(ctx, a)
	if err != nil {
		return err
	}
	return m.enqueue(ctx, replyTo(a, pendingList(w, cards, ch.Limits())))
}

// pendingList names as many cards as fit. Its buttons only bring a card back: a summary is not
// enough to approve on.
func pendingList(w *words, cards []approval.Card, limits Limits) Message {
	if len(cards) == 0 {
		return Message{Text: plain(w.nothingWaits)}
	}
	list := fill(w.waiting, number(len(cards)))
	var buttons []Button
	for i, card := range cards[:min(len(cards), mostListed)] {
		item := lines(fill("{}. {}", number(i+1), summary(card)), plain(fill(w.deadline, moment(card.Deadline)).String()))
		longer := paragraphs(list, item)
		if _, rest := longer.cut(limits.less(Limits{Size: 100, Spans: 4})); len(rest) > 0 {
			break
		}
		list, buttons = longer, append(buttons, button(fill(w.show, number(i+1)).String(), showButton, card.Token))
	}
	if left := len(cards) - len(buttons); left > 0 {
		list = paragraphs(list, fill(w.andMore, number(left)))
	}
	return Message{Text: list, Buttons: slices.Collect(slices.Chunk(buttons, buttonsPerRow))}
}

func (m *Messenger) showAgain(ctx context.Context, _ Press, card approval.Card) (string, error) {
	return "", m.enqueue(ctx, moveCard{Token: card.Token, From: card.Ref})
}
