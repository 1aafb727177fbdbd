package telegramsim

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/time/rate"
)

// A User is a Telegram account.
type User struct {
	ID       int64
	Name     string
	Username string
	Language string // such as "en" or "ru"
}

// A Phone is one user's private chat with the bot.
type Phone struct {
	*chat
	user wireUser

	started, blocked bool // under the server's lock
}

// Phone returns the phone of the user with that id, making it on first use. The bot cannot write
// to it before it has written to the bot.
func (s *Server) Phone(u User) *Phone {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phones[u.ID] == nil {
		user := wireUser{ID: u.ID, FirstName: u.Name, Username: u.Username, Language: u.Language}
		s.phones[u.ID] = &Phone{chat: s.newChat(wireChat{u.ID, "private"}, u.Name, rate.NewLimiter(1, 5)), user: user}
	}
	return s.phones[u.ID]
}

// User returns the phone's owner.
func (p *Phone) User() User {
	return User{p.user.ID, p.user.FirstName, p.user.Username, p.user.Language}
}

// Start presses the chat's Start button.
func (p *Phone) Start() { p.Send("/start") }

// StartedEarlier lets the bot write, as if Start had been pressed long ago: no update is sent.
func (p *Phone) StartedEarlier() {
	p.change(func() { p.started, p.blocked = true, false })
}

var deepLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^https://t\.me/(\w+)\?start=([A-Za-z0-9_-]{1,64})$`) })

// Open follows a deep link to the bot and presses Start, as after scanning its QR code.
func (p *Phone) Open(link string) error {
	parts := deepLink().FindStringSubmatch(link)
	if bot := p.server.config.Username; parts == nil || !strings.EqualFold(parts[1], bot) {
		return fmt.Errorf("open %q: want https://t.me/%s?start= and 1 to 64 of A-Za-z0-9_-", link, bot)
	}
	p.Send("/start " + parts[2])
	return nil
}

// Send types a message. Like all writing to the bot, it lifts a block.
func (p *Phone) Send(text string) { p.write(Message{Text: text}) }

// Reply types a message as a reply to another.
func (p *Phone) Reply(to Message, text string) { p.write(Message{Text: text, ReplyTo: to.ID}) }

// Forward passes on text that somebody else wrote.
func (p *Phone) Forward(text string) { p.write(Message{Text: text, Forwarded: true}) }

func (p *Phone) write(m Message) {
	p.change(func() {
		p.started, p.blocked = true, false
		m.from = p.user
		p.server.push("message", wireUpdate{Message: p.wire(p.add(m))})
	})
}

// Block stops the bot from writing, until the user writes again.
func (p *Phone) Block() { p.change(func() { p.blocked = true }) }

// refusal is why the bot cannot write to the phone, if it cannot.
func (p *Phone) refusal() *refusal {
	switch {
	case p.blocked:
		return refuse(http.StatusForbidden, "bot was blocked by the user")
	case !p.started:
		return refuse(http.StatusForbidden, "bot can't initiate conversation with a user")
	}
	return nil
}
