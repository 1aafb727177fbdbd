package messenger

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rules"
)

const (
	// unquotedWithin is how long after the press a message that quotes nothing can be the reply.
	unquotedWithin = 10 * time.Minute
	// promptLife is how long a prompt is kept: longer than any transaction can wait.
	promptLife = 8 * 24 * time.Hour
)

// wanted is what the bot has asked a person to type. The values are stored.
type wanted string

const (
	wantsNote   wanted = "note"
	wantsAmount wanted = "amount"
	wantsReason wanted = "reason"
)

// A prompt is the bot asking for a text about a card.
type prompt struct {
	Card  string // its token
	Wants wanted
}

// label ends the prompt's message, so a reply finds its prompt even if that was sent twice, or just before a crash.
func (p prompt) label() string {
	if p.Wants == wantsNote {
		return approval.Label(p.Card)
	}
	return approval.Label(p.Card) + "-" + string(p.Wants)
}

var summaryRoom = Limits{Size: 160, Spans: 12}

// summary names a request in a line. It may be truncated, so nobody may approve on it who has not had the whole card.
func summary(card approval.Card) text {
	t := sentence(card.Question)
	for _, f := range card.Question.Fields {
		if f.Block { // usually the command, which tells two requests apart
			return lines(t.clip(summaryRoom), value(f.Text).clip(nameRoom))
		}
	}
	return t.clip(summaryRoom)
}

// askForText asks for a denial's note or an approval's amount, and the card stays open until that arrives. A press
// whose answer would not count is refused and logged at once, as one of "Deny" or "Approve" is.
func (m *Messenger) askForText(ctx context.Context, p Press, token string, wants wanted) (string, error) {
	a := rules.Answer{Token: token, From: p.From, Chat: p.Chat, Tapped: p.Ref, Approve: wants == wantsAmount, TextFollows: true}
	answered, err := m.approvals.People.Answer(ctx, a)
	if err != nil {
		return "", err
	}
	card, w := answered.Card, m.wordsForAnswer(ctx, p.From, answered)
	switch {
	case answered.Status != rules.TextAwaited:
		return report(w, answered.Status, a, card), nil
	case !card.Answerable:
		return headline(w, card), nil
	case wants == wantsAmount && !card.Adjustable.Offered():
		return "", approval.ErrNoCard
	}
	return m.prompt(ctx, p, card, w, wants)
}

// prompt replaces any other kind of prompt for the card as the one that a message which quotes nothing is for.
func (m *Messenger) prompt(ctx context.Context, p Press, card approval.Card, w *words, wants wanted) (toast string, err error) {
	_, err = m.db.Exec(ctx, `WITH old AS (DELETE FROM note_prompts WHERE channel = $1 AND chat = $2 AND asked_at < now() - $5::interval),
			replaced AS (UPDATE note_prompts SET quote_only = true WHERE channel = $1 AND chat = $2 AND transaction_id = $4 AND wants <> $6)
		INSERT INTO note_prompts (channel, chat, card, transaction_id, wants) VALUES ($1, $2, $3, $4, $6)`,
		p.From.Channel, p.From.ID, card.Token, card.Transaction, promptLife, wants)
	if err != nil {
		return "", fmt.Errorf("ask for a %s: %w", wants, err)
	}
	if card.Group {
		return m.promptFromGroup(ctx, p, card, w, wants)
	}
	ask := promptFor(w, card, wants)
	ask.ReplyTo = p.Ref
	return w.prompts[wants].toast, m.enqueue(ctx, replyTo(p.From, ask))
}

func promptFor(w *words, card approval.Card, wants wanted) Message {
	ask := plain(w.prompts[wants].ask)
	if wants == wantsAmount {
		ask = join(" ", ask, amountLimits(w, card.Adjustable))
	} else if card.Group {
		ask = join(" ", ask, plain(w.noteIsShared))
	}
	return Message{Text: paragraphs(summary(card), ask, plain(w.request+" "+prompt{card.Token, wants}.label())), WantsReply: true}
}

// dropPrompts stops a message that quotes nothing from being taken for the card's transaction. It is for someone
// who never got the prompt, or who has approved since.
func (m *Messenger) dropPrompts(ctx context.Context, from identity.Account, card approval.Card) error {
	_, err := m.db.Exec(ctx, `UPDATE note_prompts SET quote_only = true WHERE channel = $1 AND chat = $2 AND transaction_id = $3`,
		from.Channel, from.ID, card.Transaction)
	if err != nil {
		return fmt.Errorf("close the prompts for a request: %w", err)
	}
	return nil
}

// takeReply acts on a message that answers a prompt. It reports false if no text was expected.
func (m *Messenger) takeReply(ctx context.Context, in Incoming, w *words) (bool, error) {
	p, err := m.promptOf(ctx, in)
	switch {
	case errors.Is(err, errWhichRequest):
		return true, m.say(ctx, in.From, plain(w.whichRequest))
	case err != nil || p.Card == "":
		return false, err
	}
	card, err := m.approvals.Cards.Get(ctx, p.Card)
	switch {
	case err != nil:
		return true, err
	case p.Wants == wantsNote:
		return true, m.takeNote(ctx, in, card, w)
	case !card.Group && (card.Channel != in.From.Channel || card.Chat != in.From.ID): // prompts are not authenticated
		return false, nil
	case p.Wants == wantsAmount:
		return true, m.takeAmount(ctx, in, card, w)
	}
	return true, m.takeReason(ctx, in, card, w)
}

// takeNote denies the card's request.
func (m *Messenger) takeNote(ctx context.Context, in Incoming, card approval.Card, w *words) error {
	if strings.TrimSpace(in.Text) == "" {
		return m.say(ctx, in.From, plain(w.noteNotText))
	}
	// This comes first, so that a redelivery of the message cannot deny another card.
	if err := m.closePrompts(ctx, in, prompt{card.Token, wantsNote}); err != nil {
		return err
	}
	result, err := m.answer(ctx, rules.Answer{Token: card.Token, From: in.From, Chat: card.Chat, Note: in.Text}) // the chat may be a group
	if err != nil {
		return err
	}
	return m.enqueue(ctx, replyTo(in.From, Message{Text: plain(result), ReplyTo: in.Ref}))
}

var errWhichRequest = errors.New("the message could be for more than one request")

// promptOf returns the prompt that a message answers, if any: the one that it quotes or, if it quotes nothing,
// the only one that has just been sent. It never guesses.
func (m *Messenger) promptOf(ctx context.Context, in Incoming) (none prompt, err error) {
	if p, err := m.linkedPrompt(ctx, in); p != none || err != nil {
		return p, err
	}
	recent, err := m.prompts(ctx, in, `NOT quote_only AND asked_at > now() - $3::interval`, unquotedWithin)
	if err != nil || len(recent) == 0 {
		return none, err
	} else if len(recent) > 1 || in.Quoted != "" {
		return none, errWhichRequest
	}
	// Someone who has since approved is only chatting.
	if card, err := m.approvals.Cards.Get(ctx, recent[0].Card); err != nil || !card.Answerable {
		return none, err
	}
	return recent[0], nil
}

// linkedPrompt returns the prompt that the message quotes, or that an earlier delivery of the same message was matched to.
func (m *Messenger) linkedPrompt(ctx context.Context, in Incoming) (prompt, error) {
	prompts, err := m.prompts(ctx, in, `(note_ref = $3 OR $4)`, in.Ref, in.Quoted != "")
	for _, p := range prompts {
		if in.Quoted == "" || strings.HasSuffix(in.Quoted, p.label()) {
			return p, nil
		}
	}
	return prompt{}, err
}

// prompts returns those in the sender's chat that meet an SQL condition.
func (m *Messenger) prompts(ctx context.Context, in Incoming, condition string, args ...any) ([]prompt, error) {
	rows, _ := m.db.Query(ctx, `SELECT DISTINCT card, wants FROM note_prompts WHERE channel = $1 AND chat = $2 AND `+condition,
		append([]any{in.From.Channel, in.From.ID}, args...)...)
	prompts, err := pgx.CollectRows(rows, pgx.RowToStructByPos[prompt])
	if err != nil {
		return nil, fmt.Errorf("find the request for a reply: %w", err)
	}
	return prompts, nil
}

// closePrompts records that the message answered a prompt or, with none, was a command. From then on
// the chat's open prompts accept only a quoting reply, since the next message may continue this one.
func (m *Messenger) closePrompts(ctx context.Context, in Incoming, answered prompt) error {
	_, err := m.db.Exec(ctx, `UPDATE note_prompts SET quote_only = true, note_ref = coalesce(note_ref, CASE WHEN (card, wants) = ($3, $4) THEN $5 END)
		WHERE channel = $1 AND chat = $2 AND (card = $3 OR NOT quote_only)`, in.From.Channel, in.From.ID, answered.Card, answered.Wants, in.Ref)
	if err != nil {
		return fmt.Errorf("close the chat's prompts: %w", err)
	}
	return nil
}

// Forget deletes what the bot keeps about a transaction, or about some chats, and the prompts that are too old to be answered.
func Forget(ctx context.Context, db *pgxpool.Pool, transaction string, chats []string) error {
	_, err := db.Exec(ctx, `WITH turns AS (DELETE FROM chat_turns WHERE chat = ANY ($2))
		DELETE FROM note_prompts WHERE transaction_id = $1 OR chat = ANY ($2) OR asked_at < now() - $3::interval`, transaction, chats, promptLife)
	if err != nil {
		return fmt.Errorf("delete the bot's prompts: %w", err)
	}
	return nil
}

// replacePressed puts the result of a press in the place of the message that asked for it, and returns it as the toast.
func (m *Messenger) replacePressed(ctx context.Context, p Press, card approval.Card, result string) (string, error) {
	job := replyTo(p.From, Message{Text: paragraphs(summary(card), strong(result))})
	job.Replaces = p.Ref
	return result, m.enqueue(ctx, job)
}
