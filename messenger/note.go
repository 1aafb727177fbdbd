package messenger

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval"
)

const (
	// unquotedWithin is how long after the press a message that quotes nothing can be the note.
	unquotedWithin = 10 * time.Minute
	// promptLife is longer than any transaction's.
	promptLife = 8 * 24 * time.Hour
)

var summaryRoom = Limits{Size: 160, Spans: 12}

// summary names a request in a line. It may be cut, so it must never stand above Approve.
func summary(card approval.Card) text {
	t := sentence(card.Question)
	for _, f := range card.Question.Fields {
		if f.Block { // the command, as a rule, and what tells two requests apart
			return lines(t.clip(summaryRoom), value(f.Text).clip(nameRoom))
		}
	}
	return t.clip(summaryRoom)
}

// askForNote decides nothing: the card stays open until the note arrives.
func (m *Messenger) askForNote(ctx context.Context, p Press, card approval.Card) (string, error) {
	w := wordsOf(card)
	prompt := replyTo(p.From, Message{Text: paragraphs(summary(card), plain(w.askNote)), ReplyTo: p.Ref, WantsReply: true})
	err := m.db.QueryRow(ctx, `WITH old AS (DELETE FROM note_prompts WHERE channel = $1 AND chat = $2 AND asked_at < now() - $4::interval)
		INSERT INTO note_prompts (channel, chat, card) VALUES ($1, $2, $3) RETURNING id`,
		card.Channel, card.Chat, card.Token, promptLife).Scan(&prompt.Prompt)
	if err != nil {
		return "", fmt.Errorf("ask for a note: %w", err)
	}
	return w.noteToast, m.enqueue(ctx, prompt)
}

func (m *Messenger) promptSent(ctx context.Context, id int64, ref string) error {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	if _, err := m.db.Exec(ctx, `UPDATE note_prompts SET prompt_ref = $2 WHERE id = $1`, id, ref); err != nil {
		return fmt.Errorf("record a prompt for a note: %w", err)
	}
	return nil
}

// takeNote denies the request that in is a note for. It never guesses between requests.
// It reports false if no note was expected.
func (m *Messenger) takeNote(ctx context.Context, in Incoming, w *words) (bool, error) {
	tokens, certain, err := m.awaitingNote(ctx, in)
	switch {
	case err != nil || len(tokens) == 0:
		return false, err
	case !certain:
		return true, m.say(ctx, in.From, plain(w.whichNote))
	case strings.TrimSpace(in.Text) == "":
		return true, m.say(ctx, in.From, plain(w.noteNotText))
	}
	// Tie the message to its card first, so that a second report of it cannot land on another.
	_, err = m.db.Exec(ctx, `UPDATE note_prompts SET note_ref = $4 WHERE channel = $1 AND chat = $2 AND card = $3`,
		in.From.Channel, in.From.ID, tokens[0], in.Ref)
	if err != nil {
		return true, fmt.Errorf("take a note: %w", err)
	}
	result, err := m.answer(ctx, approval.Answer{Token: tokens[0], From: in.From, Chat: in.From.ID, Note: in.Text})
	if err != nil {
		return true, err
	}
	return true, m.enqueue(ctx, replyTo(in.From, Message{Text: plain(result), ReplyTo: in.Ref}))
}

// awaitingNote returns the cards that in may be a note for. It is certain of the first if in quotes
// that card's prompt, or quotes nothing while no other card has lately asked for a note.
func (m *Messenger) awaitingNote(ctx context.Context, in Incoming) (tokens []string, certain bool, err error) {
	find := func(condition string, args ...any) ([]string, error) {
		rows, _ := m.db.Query(ctx, `SELECT DISTINCT card FROM note_prompts WHERE channel = $1 AND chat = $2 AND `+condition,
			append([]any{in.From.Channel, in.From.ID}, args...)...)
		return pgx.CollectRows(rows, pgx.RowTo[string])
	}
	tokens, err = find(`(prompt_ref = $3 OR note_ref = $4)`, in.ReplyTo, in.Ref)
	if certain = len(tokens) == 1; !certain && err == nil {
		tokens, err = find(`note_ref IS NULL AND asked_at > now() - $3::interval`, unquotedWithin)
		certain = len(tokens) == 1 && in.ReplyTo == ""
	}
	if err != nil {
		return nil, false, fmt.Errorf("find the request for a note: %w", err)
	}
	return tokens, certain, nil
}
