package messenger

import (
	"context"
	"errors"
	"time"

	"assent/approval/identity"
)

// replyLife is how long an answer to something that a person did is still worth sending.
const replyLife = 10 * time.Minute

// reply is the job that sends any message other than a card. Its arguments are stored in the database,
// so they must not contain a link's token.
type reply struct {
	Channel string    `json:"channel"`
	Chat    string    `json:"chat"`
	Message Message   `json:"message"`
	Until   time.Time `json:"until"`
	// Replaces is the ref of a message to redraw, in place of sending one.
	Replaces string `json:"replaces,omitempty"`
}

func (reply) Kind() string { return "reply" }

func replyTo(a identity.Account, m Message) reply {
	return reply{Channel: a.Channel, Chat: a.ID, Message: m, Until: time.Now().Add(replyLife)}
}

// say queues t, so that a slow or rate-limited chat never delays other people.
func (m *Messenger) say(ctx context.Context, to identity.Account, t text) error {
	return m.enqueue(ctx, replyTo(to, Message{Text: t}))
}

func (m *Messenger) sendReply(ctx context.Context, r reply) error {
	if time.Now().After(r.Until) {
		return nil
	}
	return m.send(ctx, r)
}

func (m *Messenger) send(ctx context.Context, r reply) error {
	return m.inTurn(ctx, r.Channel, r.Chat, func(ctx context.Context, ch Channel) error { return m.write(ctx, ch, r) })
}

// write needs the chat's turn. It logs and drops the errors that a retry will not fix.
func (m *Messenger) write(ctx context.Context, ch Channel, r reply) error {
	_, err := ch.Show(ctx, r.Chat, r.Replaces, r.Message)
	if isPermanent(err) || errors.Is(err, ErrGone) {
		m.log.Warn("cannot write to a chat", "channel", r.Channel, "chat", r.Chat, "error", err)
		return nil
	}
	return err
}

// signIn is the job that answers /web. The link is made as it is sent, so its token is never stored.
type signIn struct {
	To    identity.Account `json:"to"`
	Until time.Time        `json:"until"`
}

func (signIn) Kind() string { return "sign_in" }

func (m *Messenger) sendSignIn(ctx context.Context, job signIn) error {
	if time.Now().After(job.Until) {
		return nil
	}
	w, name, err := m.wordsFor(ctx, job.To)
	if err != nil {
		return err
	}
	// Within the turn, so that a job that must wait for the chat makes no link meanwhile.
	return m.inTurn(ctx, job.To.Channel, job.To.ID, func(ctx context.Context, ch Channel) error {
		token, err := m.identities.RequestSignIn(ctx, job.To)
		if errors.Is(err, identity.ErrNoPerson) {
			return m.say(ctx, job.To, fill(w.stranger, value(job.To.ID)))
		} else if err != nil {
			return err
		}
		offer := fill(w.signIn, strong(name).clip(nameRoom), plain(m.signInLink(token)), number(int(identity.SignInTTL/time.Minute)))
		return m.write(ctx, ch, replyTo(job.To, Message{Text: offer}))
	})
}
