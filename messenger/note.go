package messenger

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rules"
)

const (
	// unquotedWithin is how long after the press a message that quotes nothing can be the note.
	unquotedWithin = 10 * time.Minute
	// promptLife is how long a prompt is kept: longer than any transaction can wait.
	promptLife = 8 * 24 * time.Hour
)

var summaryRoom = Limits{Size: 160, Spans: 12}

// summary names a request in a line. It may be truncated, so it must never be shown with an Approve button.
func summary(card approval.Card) text {
	t := sentence(card.Question)
	for _, f := range card.Question.Fields {
		if f.Block { // usually the command, which tells two requests apart
			return lines(t.clip(summaryRoom), value(f.Text).clip(nameRoom))
		}
	}
	return t.clip(summaryRoom)
}

// denyWithNote asks for the note, and the card stays open until that arrives. A press whose denial
// would not count is refused and logged at once, as one of "Deny" is.
func (m *Messenger) denyWithNote(ctx context.Context, p Press, token string) (string, error) {
	a := rules.Answer{Token: token, From: p.From, Chat: p.Chat, Tapped: p.Ref, NoteFollows: true}
	answered, err := m.approvals.People.Answer(ctx, a)
	if err != nil {
		return "", err
	}
	card, w := answered.Card, m.wordsForAnswer(ctx, p.From, answered)
	switch {
	case answered.Status != rules.NoteAwaited:
		return report(w, answered.Status, a, card), nil
	case !card.Answerable:
		return headline(w, card), nil
	}
	if err := m.expectNote(ctx, p.From, card); err != nil {
		return "", err
	}
	if card.Group {
		return m.askForNoteFromGroup(ctx, p, card, w)
	}
	prompt := notePrompt(w, card)
	prompt.ReplyTo = p.Ref
	return w.noteToast, m.enqueue(ctx, replyTo(p.From, prompt))
}

// notePrompt ends with the card's label, so a reply finds its card even if the prompt was sent
// twice, or just before a crash.
func notePrompt(w *words, card approval.Card) Message {
	ask := plain(w.askNote)
	if card.Group {
		ask = join(" ", ask, plain(w.noteIsShared))
	}
	return Message{Text: paragraphs(summary(card), ask, plain(w.request+" "+approval.Label(card.Token))), WantsReply: true}
}

func (m *Messenger) expectNote(ctx context.Context, from identity.Account, card approval.Card) error {
	_, err := m.db.Exec(ctx, `WITH old AS (DELETE FROM note_prompts WHERE channel = $1 AND chat = $2 AND asked_at < now() - $5::interval)
		INSERT INTO note_prompts (channel, chat, card, transaction_id) VALUES ($1, $2, $3, $4)`,
		from.Channel, from.ID, card.Token, card.Transaction, promptLife)
	if err != nil {
		return fmt.Errorf("ask for a note: %w", err)
	}
	return nil
}

// dropNote stops a message that quotes nothing from denying the card's transaction. It is for someone
// who never got the prompt, or who has approved since.
func (m *Messenger) dropNote(ctx context.Context, from identity.Account, card approval.Card) error {
	_, err := m.db.Exec(ctx, `UPDATE note_prompts SET quote_only = true WHERE channel = $1 AND chat = $2 AND transaction_id = $3`,
		from.Channel, from.ID, card.Transaction)
	if err != nil {
		return fmt.Errorf("close the prompt for a note: %w", err)
	}
	return nil
}

// takeNote denies the request that in is a note for. It reports false if no note was expected.
func (m *Messenger) takeNote(ctx context.Context, in Incoming, w *words) (bool, error) {
	token, err := m.noteFor(ctx, in)
	switch {
	case errors.Is(err, errWhichRequest):
		return true, m.say(ctx, in.From, plain(w.whichNote))
	case err != nil || token == "":
		return false, err
	case strings.TrimSpace(in.Text) == "":
		return true, m.say(ctx, in.From, plain(w.noteNotText))
	}
	// This comes first, so that a redelivery of the message cannot deny another card.
	if err := m.closePrompts(ctx, in, token); err != nil {
		return true, err
	}
	card, err := m.approvals.Cards.Get(ctx, token) // for its chat, which may be a group
	if err != nil {
		return true, err
	}
	result, err := m.answer(ctx, rules.Answer{Token: token, From: in.From, Chat: card.Chat, Note: in.Text})
	if err != nil {
		return true, err
	}
	return true, m.enqueue(ctx, replyTo(in.From, Message{Text: plain(result), ReplyTo: in.Ref}))
}

var errWhichRequest = errors.New("the note could be for more than one request")

// noteFor returns the token of the card that in is a note for, if any: the one whose prompt it
// quotes or, if it quotes nothing, the only one that has just asked. It never guesses.
func (m *Messenger) noteFor(ctx context.Context, in Incoming) (string, error) {
	if token, err := m.linkedCard(ctx, in); token != "" || err != nil {
		return token, err
	}
	recent, err := m.prompted(ctx, in, `NOT quote_only AND asked_at > now() - $3::interval`, unquotedWithin)
	if err != nil || len(recent) == 0 {
		return "", err
	} else if len(recent) > 1 || in.Quoted != "" {
		return "", errWhichRequest
	}
	// Someone who has since approved is only chatting.
	if card, err := m.approvals.Cards.Get(ctx, recent[0]); err != nil || !card.Answerable {
		return "", err
	}
	return recent[0], nil
}

// linkedCard returns the card whose prompt the message quotes, or that an earlier delivery of the same
// message was matched to.
func (m *Messenger) linkedCard(ctx context.Context, in Incoming) (string, error) {
	tokens, err := m.prompted(ctx, in, `(note_ref = $3 OR $4)`, in.Ref, in.Quoted != "")
	for _, token := range tokens {
		if in.Quoted == "" || strings.HasSuffix(in.Quoted, approval.Label(token)) {
			return token, nil
		}
	}
	return "", err
}

// prompted returns the cards of the prompts in the sender's chat that meet an SQL condition.
func (m *Messenger) prompted(ctx context.Context, in Incoming, condition string, args ...any) ([]string, error) {
	rows, _ := m.db.Query(ctx, `SELECT DISTINCT card FROM note_prompts WHERE channel = $1 AND chat = $2 AND `+condition,
		append([]any{in.From.Channel, in.From.ID}, args...)...)
	tokens, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("find the request for a note: %w", err)
	}
	return tokens, nil
}

// closePrompts records that the message was a card's note or, with no token, a command. From then on
// the chat's open prompts accept only a quoting reply, since the next message may continue this one.
func (m *Messenger) closePrompts(ctx context.Context, in Incoming, token string) error {
	_, err := m.db.Exec(ctx, `UPDATE note_prompts SET quote_only = true, note_ref = coalesce(note_ref, CASE WHEN card = $3 THEN $4 END)
		WHERE channel = $1 AND chat = $2 AND (card = $3 OR NOT quote_only)`, in.From.Channel, in.From.ID, token, in.Ref)
	if err != nil {
		return fmt.Errorf("close the prompts for notes: %w", err)
	}
	return nil
}
