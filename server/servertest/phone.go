package servertest

import (
	"slices"
	"strings"

	"assent/approval/client"
	"assent/gate/login"
	"assent/messenger/telegram/telegramsim"
)

// accounts gives each phone its Telegram id. The newcomer is in the default policy but has not
// enrolled, and the stranger is in no policy and has never written to the bot.
var accounts = map[string]int64{
	"developer": 1001, "reviewer": 1002, "manager": 1003, "translator": 1004, "newcomer": 1005, "stranger": 666,
	"deputy": 1011, "on-call": 1012, "security": 1013, // of WithTeam
}

// A Phone is a simulated phone that fails the test when what it waits for does not come.
type Phone struct {
	*telegramsim.Phone
	h    *Host
	seen []int // the messages that NextCard has returned
}

// Phone returns the phone of someone in the default policy or that of [WithTeam], or of the stranger.
func (h *Host) Phone(name string) *Phone {
	h.t.Helper()
	id, ok := accounts[name]
	if !ok {
		h.t.Fatalf("nobody called %q has a phone", name)
	}
	return h.PhoneOf(telegramsim.User{ID: id, Name: name, Language: "en"})
}

// PhoneOf returns the phone of any account.
func (h *Host) PhoneOf(u telegramsim.User) *Phone {
	phone, _ := h.phones.LoadOrStore(u.ID, &Phone{Phone: h.Telegram.Phone(u), h: h})
	return phone.(*Phone)
}

// A Card is a snapshot of a message with buttons. It can be tapped even after the chat has moved on.
type Card struct {
	telegramsim.Message
	phone *Phone
}

// NextCard waits for a message with buttons that it has not returned before.
func (p *Phone) NextCard() Card {
	p.h.t.Helper()
	m := p.WaitFor("a new card", func(m telegramsim.Message) bool { return len(m.Buttons) > 0 && !slices.Contains(p.seen, m.ID) })
	p.seen = append(p.seen, m.ID)
	return Card{m, p}
}

// Scan opens a link, and waits for the card behind it. Take any earlier card with NextCard first.
func (p *Phone) Scan(link string) Card {
	p.h.t.Helper()
	p.h.Must(p.Open(link))
	return p.NextCard()
}

// WaitFor waits for a message from the bot. What says what it is, should it not come.
func (p *Phone) WaitFor(what string, match func(telegramsim.Message) bool) telegramsim.Message {
	p.h.t.Helper()
	m, err := p.Wait(p.h.Ctx, match)
	if err != nil {
		p.h.t.Fatalf("%s waited in vain for %s:\n%s", p.User().Name, what, p)
	}
	return m
}

// WaitForText waits for a message from the bot that contains text.
func (p *Phone) WaitForText(text string) telegramsim.Message {
	p.h.t.Helper()
	return p.WaitFor(text, func(m telegramsim.Message) bool { return strings.Contains(m.Text, text) })
}

// Tap presses a button, and returns the bot's toast. By then the press has been committed.
func (c Card) Tap(label string) string {
	c.phone.h.t.Helper()
	toast, err := c.phone.Tap(c.phone.h.Ctx, c.Message, label)
	c.phone.h.Must(err)
	return toast
}

// Closed waits for the card to lose its buttons, and returns it as it then looks.
func (c Card) Closed() telegramsim.Message {
	c.phone.h.t.Helper()
	return c.phone.WaitFor("the card to close", func(m telegramsim.Message) bool { return m.ID == c.ID && len(m.Buttons) == 0 })
}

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
