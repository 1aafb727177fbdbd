package telegramsim

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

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

// A Press is a tap on its way to the bot.
type Press struct {
	at       time.Time
	answered chan struct{}
	toast    string
}

// Tap presses a button and returns the bot's toast. The button is looked for on m as given, not as
// the chat has it now, so an old snapshot plays a screen that has not caught up.
func (p *Phone) Tap(ctx context.Context, m Message, label string) (toast string, err error) {
	return p.tap(ctx, p.user, m, label)
}

func (c *chat) tap(ctx context.Context, from wireUser, m Message, label string) (toast string, err error) {
	b, ok := m.Button(label)
	if !ok {
		return "", fmt.Errorf("tap %q: message %d has the buttons %q", label, m.ID, m.Labels())
	}
	return c.press(from, m, b.Data).Toast(ctx)
}

// Press sends callback data as if from a button of m, and does not wait. The data can be anything,
// as it can from a modified client.
func (p *Phone) Press(m Message, data string) *Press { return p.press(p.user, m, data) }

func (c *chat) press(from wireUser, m Message, data string) *Press {
	press := &Press{at: time.Now(), answered: make(chan struct{})}
	c.change(func() {
		if current := c.find(m.ID); current != nil {
			m = *current
		}
		id := rand.Text()
		c.server.presses[id] = press
		c.server.push("callback_query", wireUpdate{Press: &wirePress{
			ID: id, From: from, Message: c.wire(m), Instance: strconv.FormatInt(c.address.ID, 10), Data: data,
		}})
	})
	return press
}

// Toast waits for the bot's answer, which may be empty.
func (p *Press) Toast(ctx context.Context) (string, error) {
	select {
	case <-p.answered:
		return p.toast, nil
	case <-ctx.Done():
		return "", fmt.Errorf("wait for the bot to answer a tap: %w", ctx.Err())
	}
}

// ExpirePresses makes every unanswered press too old to answer.
func (s *Server) ExpirePresses() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.presses)
}
