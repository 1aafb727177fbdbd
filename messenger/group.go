package messenger

import (
	"context"
	"time"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rules"
)

// promptWithin bounds the attempt to reach a direct chat while its owner waits for a toast.
const promptWithin = 2 * time.Second

func (p Press) inGroup() bool { return p.Chat != p.From.ID }

// answerInGroup records any member's answer, but trusts only an approver to say which message
// was tapped. Anyone else could name another card's message, and have it redrawn as a stray copy.
func (m *Messenger) answerInGroup(ctx context.Context, a rules.Answer) (string, error) {
	may, err := m.approvals.People.MayAnswer(ctx, a.Token, a.From)
	if err != nil {
		return "", err
	}
	if !may {
		a.Tapped = ""
	}
	return m.answer(ctx, a)
}

// promptFromGroup asks in the presser's direct chat, because the bot reads nothing in a group.
// It skips the queue, so that the toast can say if that chat cannot be reached.
func (m *Messenger) promptFromGroup(ctx context.Context, p Press, card approval.Card, w *words, wants wanted) (string, error) {
	switch reached, err := m.promptNow(ctx, p.From, promptFor(w, card, wants)); {
	case err != nil:
		return "", err
	case !reached:
		return w.prompts[wants].unreachable, m.dropPrompts(ctx, p.From, card)
	}
	return w.prompts[wants].inDirect, nil
}

// promptNow reports false if a retry would not help. After a temporary failure it queues prompt.
func (m *Messenger) promptNow(ctx context.Context, to identity.Account, prompt Message) (bool, error) {
	ch, err := m.channel(to.Channel)
	if err != nil {
		return false, err
	}
	sending, cancel := context.WithTimeout(ctx, promptWithin)
	defer cancel()
	if _, err = ch.Show(sending, to.ID, "", prompt); err == nil || isPermanent(err) {
		return err == nil, nil
	}
	return true, m.enqueue(ctx, replyTo(to, prompt))
}

// wordsForMember returns the words in the language of whoever pressed a group's card.
// Their answer is committed by then, so if that lookup fails it falls back to the card's language.
func (m *Messenger) wordsForMember(ctx context.Context, a identity.Account, card approval.Card) *words {
	a, err := m.identities.Identify(ctx, m.db, a)
	p, policyErr := m.approvals.Policies.InForce(ctx)
	if err != nil || policyErr != nil {
		return wordsOf(card)
	}
	person, _ := p.Person(a.Person)
	return wordsIn(append([]string{person.Language, a.Language}, languagesOf(card)...)...)
}
