package messenger

import (
	"context"
	"errors"

	"assent/approval/identity"
)

// offerLogin shows a login only to an account that may answer it.
func (m *Messenger) offerLogin(ctx context.Context, to identity.Account, token string) error {
	to, w, name, err := m.reached(ctx, to)
	if err != nil {
		return err
	}
	login, err := m.identities.Login(ctx, token, to)
	if errors.Is(err, identity.ErrMayNotLogIn) {
		return m.say(ctx, to, plain(w.mayNotLogIn))
	}
	if err == nil && login.State != "open" {
		err = identity.ErrNoChallenge
	}
	if err != nil {
		return err
	}
	var replaces text
	if login.Replaces != "" {
		replaces = fill(w.loginReplaces, value(login.Replaces))
	}
	return m.offer(ctx, to, w, Message{
		Text:    paragraphs(fill(w.loginOffer, strong(name).clip(nameRoom), value(login.Machine), value(login.Code)), replaces, plain(w.loginWarning)),
		Buttons: [][]Button{{button(w.register, loginButton, token), button(w.refuse, refuseLoginButton, token)}},
	})
}

func (m *Messenger) answerLogin(ctx context.Context, p Press, token string, confirm bool) (string, error) {
	from, w, name, err := m.reached(ctx, p.From)
	if err != nil {
		return "", err
	}
	var result text
	switch login, err := m.identities.AnswerLogin(ctx, token, from, confirm); {
	case errors.Is(err, identity.ErrNoChallenge):
		result = plain(w.deadLink)
	case errors.Is(err, identity.ErrMayNotLogIn):
		result = plain(w.mayNotLogIn)
	case err != nil:
		return "", err
	case confirm:
		result = fill(w.loggedIn, value(login.Machine), strong(name).clip(nameRoom))
	default:
		result = fill(w.loginRefused, value(login.Machine))
	}
	return m.conclude(ctx, p, result)
}

// reached returns an account with its person, the words that they read, and their name.
func (m *Messenger) reached(ctx context.Context, a identity.Account) (_ identity.Account, w *words, name string, err error) {
	if a, err = m.approvals.People.Reached(ctx, a); err == nil {
		w, name, err = m.wordsFor(ctx, a)
	}
	return a, w, name, err
}
