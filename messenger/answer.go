package messenger

import (
	"context"
	"time"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
)

// answer records an answer, and returns the text that tells the person its result.
func (m *Messenger) answer(ctx context.Context, a rules.Answer) (string, error) {
	answered, err := m.approvals.People.Answer(ctx, a)
	if err != nil {
		return "", err
	}
	status, card, w := answered.Status, answered.Card, m.wordsForAnswer(ctx, a.From, answered)
	if a.Approve && card.Outcome == client.Pending && (status == rules.Counted || status == rules.Repeated) {
		if err := m.dropPrompts(ctx, a.From, card); err != nil {
			return "", err
		}
	}
	return report(w, status, a, card), nil
}

func (m *Messenger) wordsForAnswer(ctx context.Context, from identity.Account, answered approval.Answered) *words {
	switch {
	case answered.Status == rules.WrongCard:
		return wordsIn(from.Language)
	case answered.Card.Group:
		return m.wordsForMember(ctx, from, answered.Card)
	}
	return wordsOf(answered.Card)
}

func report(w *words, status rules.AnswerStatus, a rules.Answer, card approval.Card) string {
	switch {
	case status == rules.Counted && a.LowerTo != "":
		return fill(w.youApprovedLess, plain(card.Adjustable.Current)).String()
	case status == rules.NotLower && card.Adjustable != nil:
		return amountLimits(w, card.Adjustable).String()
	case status == rules.Counted && a.Approve:
		return join(" ", plain(w.youApproved), reportGrant(w, a, card)).String()
	case status == rules.Counted:
		return w.youDenied
	case status == rules.Repeated:
		return w.repeated
	case status == rules.Ended:
		return fill(w.tooLate, plain(headline(w, card))).String()
	case status == rules.NeededLater:
		return w.neededLater
	case status == rules.StepOver:
		return w.stepOver
	case status == rules.WrongAccount && card.Reason == client.WrongAccount:
		return w.wrongAccountDeclined
	case status == rules.WrongAccount:
		return w.wrongAccount
	}
	return w.unknownButton
}

// reportGrant tells someone who chose the grant whether it has started.
func reportGrant(w *words, a rules.Answer, card approval.Card) text {
	switch {
	case !a.Grant:
		return nil
	case !card.GrantedUntil.IsZero():
		return fill(w.grantedFor, w.span(max(time.Until(card.GrantedUntil).Round(time.Minute), time.Minute)))
	case card.Outcome == client.Pending:
		return plain(w.grantWaits)
	case card.Outcome == client.Confirmed:
		return plain(w.grantMissed)
	}
	return nil
}
