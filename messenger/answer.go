package messenger

import (
	"context"
	"time"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
)

// answer records an answer, and says what became of it.
func (m *Messenger) answer(ctx context.Context, a approval.Answer) (string, error) {
	answered, err := m.approvals.Answer(ctx, a)
	if err != nil {
		return "", err
	}
	verdict, card, w := answered.Verdict, answered.Card, m.wordsForAnswer(ctx, a.From, answered)
	if a.Approve && card.Outcome == client.Pending && (verdict == approval.Counted || verdict == approval.Repeated) {
		if err := m.dropNote(ctx, a.From, card); err != nil {
			return "", err
		}
	}
	return report(w, verdict, a, card), nil
}

func (m *Messenger) wordsForAnswer(ctx context.Context, from identity.Account, answered approval.Answered) *words {
	switch {
	case answered.Verdict == approval.WrongCard:
		return wordsIn(from.Language)
	case answered.Card.Group:
		return m.wordsForMember(ctx, from, answered.Card)
	}
	return wordsOf(answered.Card)
}

func report(w *words, verdict approval.Verdict, a approval.Answer, card approval.Card) string {
	switch {
	case verdict == approval.Counted && a.Approve:
		return join(" ", plain(w.youApproved), reportGrant(w, a, card)).String()
	case verdict == approval.Counted:
		return w.youDenied
	case verdict == approval.Repeated:
		return w.repeated
	case verdict == approval.Ended:
		return fill(w.tooLate, plain(headline(w, card))).String()
	case verdict == approval.StepOver:
		return w.stepOver
	case verdict == approval.WrongAccount && card.Reason == client.WrongAccount:
		return w.wrongAccountDeclined
	case verdict == approval.WrongAccount:
		return w.wrongAccount
	}
	return w.unknownButton
}

// reportGrant tells someone who chose the grant whether it has started.
func reportGrant(w *words, a approval.Answer, card approval.Card) text {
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
