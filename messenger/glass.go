package messenger

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rules"
)

var reasonRoom = Limits{Size: 1200, Spans: 2}

// listBreakable answers /breakglass. Its buttons only bring the whole card.
func (m *Messenger) listBreakable(ctx context.Context, a identity.Account, w *words) error {
	ch, err := m.channel(a.Channel)
	if err != nil {
		return err
	}
	cards, err := m.approvals.People.Breakable(ctx, a)
	if err != nil {
		return err
	}
	if len(cards) == 0 {
		return m.say(ctx, a, plain(w.nothingBreakable))
	}
	transaction := func(c approval.Card) string { return c.Transaction }
	return m.enqueue(ctx, replyTo(a, cardList(w, w.breakable, w.andOlder, cards, ch.Limits(), showGlassButton, transaction)))
}

func (m *Messenger) showGlassCard(ctx context.Context, p Press, transaction string) (string, error) {
	card, err := m.approvals.People.GlassCard(ctx, transaction, p.From)
	switch {
	case errors.Is(err, approval.ErrNoCard):
		return wordsIn(p.From.Language).nothingBreakable, nil
	case err != nil || !card.Delivered:
		return "", err
	}
	return "", m.enqueue(ctx, moveCard{Token: card.Token, From: card.Ref})
}

func (m *Messenger) askForReason(ctx context.Context, p Press, token string) (string, error) {
	card, err := m.approvals.Cards.Get(ctx, token)
	switch {
	case err != nil:
		return "", err
	case card.Kind != rules.GlassCard || card.Channel != p.From.Channel || card.Chat != p.Chat:
		return "", approval.ErrNoCard
	case !card.Answerable:
		return headline(wordsOf(card), card), nil
	}
	return m.prompt(ctx, p, card, wordsOf(card), wantsReason)
}

// takeReason shows the reason back above a button, so that no typed message confirms anything. The reason is too long
// for the button, which has its hash: whoever can write to the database cannot put other words in its place.
func (m *Messenger) takeReason(ctx context.Context, in Incoming, card approval.Card, w *words) error {
	reason := rules.CleanNote(in.Text)
	switch {
	case !card.Answerable || card.Kind != rules.GlassCard:
		return m.say(ctx, in.From, fill(w.tooLate, plain(headline(w, card))))
	case !rules.IsReason(reason):
		return m.say(ctx, in.From, fill(w.badReason, number(rules.MaxReason)))
	}
	if err := m.closePrompts(ctx, in, prompt{card.Token, wantsReason}); err != nil {
		return err
	}
	if _, err := m.db.Exec(ctx, `UPDATE note_prompts SET reason = $4 WHERE channel = $1 AND chat = $2 AND card = $3`, in.From.Channel, in.From.ID, card.Token, reason); err != nil {
		return fmt.Errorf("keep a reason: %w", err)
	}
	return m.enqueue(ctx, replyTo(in.From, Message{
		Text:    paragraphs(summary(card), lines(plain(w.confirmGlass), block(reason).clip(reasonRoom))),
		Buttons: [][]Button{{button(w.confirmNow, reasonButton, card.Token+":"+hashOf(reason))}},
		ReplyTo: in.Ref,
	}))
}

func hashOf(reason string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(reason))) }

func (m *Messenger) breakGlass(ctx context.Context, p Press, data string) (string, error) {
	token, hash, _ := strings.Cut(data, ":")
	card, err := m.approvals.Cards.Get(ctx, token)
	if err != nil {
		return "", err
	}
	rows, _ := m.db.Query(ctx, `SELECT reason FROM note_prompts WHERE channel = $1 AND chat = $2 AND card = $3 AND reason IS NOT NULL`, p.From.Channel, p.From.ID, card.Token)
	reasons, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return "", fmt.Errorf("read a reason: %w", err)
	}
	i := slices.IndexFunc(reasons, func(reason string) bool { return hashOf(reason) == hash })
	if i < 0 {
		return "", approval.ErrNoCard
	}
	answered, err := m.approvals.People.BreakGlass(ctx, token, p.From, reasons[i])
	if err != nil {
		return "", err
	}
	card, w := answered.Card, wordsOf(answered.Card)
	if answered.Status == rules.Counted || answered.Status == rules.Repeated {
		return m.replacePressed(ctx, p, card, w.youBrokeGlass)
	}
	return m.replacePressed(ctx, p, card, report(w, answered.Status, rules.Answer{}, card))
}

func (m *Messenger) reviewGlass(ctx context.Context, p Press, token string) (string, error) {
	from, w, _, err := m.reached(ctx, p.From)
	if err != nil {
		return "", err
	}
	return w.reviewed, m.approvals.People.ReviewNotice(ctx, token, from)
}
