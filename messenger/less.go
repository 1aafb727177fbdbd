package messenger

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"assent/approval"
	"assent/approval/rules"
)

// maxAmountLength leaves room for an amount in a button's data.
const maxAmountLength = 32

func amountLimits(w *words, a *approval.Adjustable) text {
	if a.Min == "" {
		return fill(w.amountBelow, plain(a.Label).clip(nameRoom), plain(a.Current))
	}
	return fill(w.amountFrom, plain(a.Label).clip(nameRoom), plain(a.Current), plain(a.Min))
}

// typedAmount matches a number with its thousands apart or not, and a currency's sign or code.
var typedAmount = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\p{Sc}?\pZ?([1-9]\d{0,2}(?:[,\pZ]\d{3})+|\d+)(?:\.(\d+)|,(\d\d?))?\pZ?(?:\p{Sc}|[A-Z]{3}|usd|eur)?$`)
})

// readAmount turns a number as people type it into a plain decimal, or else returns "". The person confirms the result.
func readAmount(typed string) string {
	match := typedAmount().FindStringSubmatch(strings.TrimSpace(typed))
	if match == nil {
		return ""
	}
	whole := strings.Join(strings.FieldsFunc(match[1], func(r rune) bool { return r < '0' || r > '9' }), "")
	return strings.TrimSuffix(whole+"."+match[2]+match[3], ".")
}

// takeAmount shows the number back on a button, so that no typed message approves anything. The prompt stays open, for a correction.
func (m *Messenger) takeAmount(ctx context.Context, in Incoming, card approval.Card, w *words) error {
	a := card.Adjustable
	if !card.Answerable || a == nil {
		return m.say(ctx, in.From, fill(w.tooLate, plain(headline(w, card))))
	}
	amount, ok := a.Lower(a.Current, readAmount(in.Text))
	if !ok && (!a.Lowered() || amount != a.Current) || len(amount) > maxAmountLength {
		return m.say(ctx, in.From, amountLimits(w, a))
	}
	return m.enqueue(ctx, replyTo(in.From, Message{
		Text:    paragraphs(summary(card), fill(w.confirmAmount, plain(a.Label).clip(nameRoom), strong(amount), plain(a.Asked))),
		Buttons: [][]Button{{button(fill(w.approveAmount, plain(amount)).String(), amountButton, card.Token+":"+amount)}},
		ReplyTo: in.Ref,
	}))
}

func (m *Messenger) approveLess(ctx context.Context, p Press, data string) (string, error) {
	token, amount, _ := strings.Cut(data, ":")
	card, err := m.approvals.Cards.Get(ctx, token)
	switch {
	case err != nil:
		return "", err
	case amount == "", !card.Group && (card.Channel != p.From.Channel || card.Chat != p.Chat):
		return "", approval.ErrNoCard
	}
	if err := m.dropPrompts(ctx, p.From, card); err != nil {
		return "", err
	}
	if card.Group { // a stranger who has its token is shown nothing of it
		card = approval.Card{Chat: card.Chat}
	}
	result, err := m.answer(ctx, rules.Answer{Token: token, From: p.From, Chat: card.Chat, Approve: true, LowerTo: amount})
	if err != nil {
		return "", err
	}
	return m.replacePressed(ctx, p, card, result)
}
