package servertest

import (
	"strings"

	"assent/approval/client"
	"assent/gate/login"
	"assent/messenger/telegram/telegramsim"
)

// Login logs a machine in as one of the people who have a [Host.Phone]. The policy must pin their
// account, and list them in login.people. To use it as the saved login, call its Save.
func (h *Host) Login(person string) login.Login {
	h.t.Helper()
	l, _, err := login.Login{URL: h.Address()}.Obtain(h.Ctx, person+"-laptop", login.Login{}, func(a client.LoginAttempt) {
		h.Phone(person).OpenLogin(a).Tap("Confirm")
	})
	h.Must(err)
	return l
}

// OpenLogin opens a login's link, and waits for the card with its code.
func (p *Phone) OpenLogin(a client.LoginAttempt) Card {
	p.h.t.Helper()
	p.h.Must(p.Open(a.Link))
	m := p.WaitFor("a login's card", func(m telegramsim.Message) bool { return strings.Contains(m.Text, a.UserCode) })
	p.seen = append(p.seen, m.ID)
	return Card{m, p}
}
