package messenger

import (
	"context"
	"errors"
	"time"

	"assent/approval/identity"
)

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
