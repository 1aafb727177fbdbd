package messenger

import (
	"context"
	"errors"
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

// askForNote decides nothing: the card stays open until the note arrives. The prompt ends with the
// card's label, so a reply finds its card even if the prompt was sent twice, or just before a crash.
func (m *Messenger) askForNote(ctx context.Context, p Press, card approval.Card) (string, error) {
	_, err := m.db.Exec(ctx, `WITH old AS (DELETE FROM note_prompts WHERE channel = $1 AND chat = $2 AND asked_at < now() - $4::interval)
		INSERT INTO note_prompts (channel, chat, card) VALUES ($1, $2, $3)`, card.Channel, card.Chat, card.Token, promptLife)
	if err != nil {
		return "", fmt.Errorf("ask for a note: %w", err)
	}
	w := wordsOf(card)
	prompt := paragraphs(summary(card), plain(w.askNote), plain(w.request+" "+label(card.Token)))
	return w.noteToast, m.enqueue(ctx, replyTo(p.From, Message{Text: prompt, ReplyTo: p.Ref, WantsReply: true}))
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
	// This comes first, so that a second report of the message cannot land on another card.
	if err := m.moveOn(ctx, in, token); err != nil {
		return true, err
	}
	result, err := m.answer(ctx, approval.Answer{Token: token, From: in.From, Chat: in.From.ID, Note: in.Text})
	if err != nil {
		return true, err
	}
	return true, m.enqueue(ctx, replyTo(in.From, Message{Text: plain(result), ReplyTo: in.Ref}))
}

var errWhichRequest = errors.New("the note could be for more than one request")

// noteFor returns the token of the card that in is a note for, if any: the one whose prompt it
// quotes or, if it quotes nothing, the only one that has just asked. It never guesses.
func (m *Messenger) noteFor(ctx context.Context, in Incoming) (string, error) {
	if token, err := m.tiedTo(ctx, in); token != "" || err != nil {
		return token, err
	}
	recent, err := m.prompted(ctx, in, `NOT quote_only AND asked_at > now() - $3::interval`, unquotedWithin)
	if err != nil || len(recent) == 0 {
		return "", err
	} else if len(recent) > 1 || in.Quoted != "" {
		return "", errWhichRequest
	}
	// Someone who has since approved is only chatting.
	if card, err := m.approvals.Card(ctx, recent[0]); err != nil || !card.Answerable {
		return "", err
	}
	return recent[0], nil
}

// tiedTo returns the card whose prompt in quotes, or that in was taken for when first reported.
func (m *Messenger) tiedTo(ctx context.Context, in Incoming) (string, error) {
	tokens, err := m.prompted(ctx, in, `(note_ref = $3 OR $4)`, in.Ref, in.Quoted != "")
	for _, token := range tokens {
		if in.Quoted == "" || strings.HasSuffix(in.Quoted, label(token)) {
			return token, nil
		}
	}
	return "", err
}

// prompted returns the cards of those prompts in in's chat that meet an SQL condition.
func (m *Messenger) prompted(ctx context.Context, in Incoming, condition string, args ...any) ([]string, error) {
	rows, _ := m.db.Query(ctx, `SELECT DISTINCT card FROM note_prompts WHERE channel = $1 AND chat = $2 AND `+condition,
		append([]any{in.From.Channel, in.From.ID}, args...)...)
	tokens, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("find the request for a note: %w", err)
	}
	return tokens, nil
}

// moveOn records that in was a card's note or, with no token, a command. From then on the chat's
// prompts take only a reply, since the next message may well go on from this one.
func (m *Messenger) moveOn(ctx context.Context, in Incoming, token string) error {
	_, err := m.db.Exec(ctx, `UPDATE note_prompts SET quote_only = true, note_ref = coalesce(note_ref, CASE WHEN card = $3 THEN $4 END)
		WHERE channel = $1 AND chat = $2 AND (card = $3 OR NOT quote_only)`, in.From.Channel, in.From.ID, token, in.Ref)
	if err != nil {
		return fmt.Errorf("close the prompts for notes: %w", err)
	}
	return nil
}
