package messenger

import (
	"context"
	"errors"
	"strings"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
)

// A button's data is one of these, a colon and a token. Buttons outlive versions: keep the letters.
const (
	approveButton = "a"
	denyButton    = "d"
	noteButton    = "n"
	showButton    = "s"
	enrolButton   = "e"

	loginButton       = "l"
	refuseLoginButton = "r"
)

func button(caption, kind, token string) Button {
	return Button{Label: caption, Data: kind + ":" + token}
}

// A Press is a tap on a [Button].
type Press struct {
	// From and Chat are on the messenger's word. A direct chat goes by its account's id.
	From identity.Account
	Chat string
	// Ref names the message that was tapped.
	Ref string
	// Data comes from the person's app, which can send anything.
	Data string
}

// Press acts on a tap, and returns a line of at most 200 UTF-16 units to flash at the person.
func (m *Messenger) Press(ctx context.Context, p Press) (toast string, err error) {
	switch kind, token, _ := strings.Cut(p.Data, ":"); kind {
	case approveButton, denyButton:
		toast, err = m.answer(ctx, approval.Answer{Token: token, From: p.From, Chat: p.Chat, Tapped: p.Ref, Approve: kind == approveButton})
	case noteButton:
		toast, err = m.onOpenCard(ctx, p, token, m.askForNote)
	case showButton:
		toast, err = m.onOpenCard(ctx, p, token, m.showAgain)
	case enrolButton:
		toast, err = m.enrol(ctx, p, token)
	case loginButton, refuseLoginButton:
		toast, err = m.answerLogin(ctx, p, token, kind == loginButton)
	default:
		err = approval.ErrNoCard
	}
	if errors.Is(err, approval.ErrNoCard) {
		return wordsIn(p.From.Language).unknownButton, nil
	}
	return plain(toast).clip(Limits{Size: 200, Spans: 2}).String(), err
}

// answer records an answer, and says what became of it.
func (m *Messenger) answer(ctx context.Context, a approval.Answer) (string, error) {
	verdict, err := m.approvals.Answer(ctx, a)
	if err != nil {
		return "", err
	}
	// The answer is committed. Without the card the words are vaguer, which is no reason to repeat it.
	card, err := m.approvals.Card(ctx, a.Token)
	w := wordsIn(a.From.Language)
	if err == nil && verdict != approval.WrongCard {
		w = wordsOf(card)
	}
	switch {
	case verdict == approval.Counted && a.Approve:
		return w.youApproved, nil
	case verdict == approval.Counted:
		return w.youDenied, nil
	case verdict == approval.Repeated:
		return w.repeated, nil
	case verdict == approval.Ended:
		return fill(w.tooLate, plain(headline(w, card))).String(), nil
	case verdict == approval.StepOver:
		return w.stepOver, nil
	case verdict == approval.WrongAccount && card.Reason == client.WrongAccount:
		return w.wrongAccountDeclined, nil
	case verdict == approval.WrongAccount:
		return w.wrongAccount, nil
	}
	return w.unknownButton, nil
}

// onOpenCard runs act for a button that decides nothing, if the card is the presser's and is open.
func (m *Messenger) onOpenCard(ctx context.Context, p Press, token string, act func(context.Context, Press, approval.Card) (string, error)) (string, error) {
	card, err := m.approvals.Card(ctx, token)
	switch {
	case err != nil:
		return "", err
	case card.Channel != p.From.Channel || card.Chat != p.From.ID || card.Chat != p.Chat:
		return "", approval.ErrNoCard
	}
	if strings.HasPrefix(p.Data, noteButton) { // that button is on a copy of the card
		if err := m.enqueue(ctx, approval.ShowCard{Token: token, Tapped: p.Ref}); err != nil {
			return "", err
		}
	}
	if !card.Answerable {
		return headline(wordsOf(card), card), nil
	}
	return act(ctx, p, card)
}
