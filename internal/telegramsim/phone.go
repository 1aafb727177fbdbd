package telegramsim

import (
	"context"
	"fmt"
	"regexp"
	"slices"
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
	server *Server
	user   wireUser

	// The server's lock guards the rest.
	started, blocked bool
	messages         []Message
	lastID           int
	limit            *rate.Limiter
	quietUntil       time.Time
}

// Phone returns the phone of the user with that id, making it on first use. The bot cannot write
// to it before it has written to the bot.
func (s *Server) Phone(u User) *Phone {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phones[u.ID] == nil {
		user := wireUser{ID: u.ID, FirstName: u.Name, Username: u.Username, Language: u.Language}
		s.phones[u.ID] = &Phone{server: s, user: user, limit: rate.NewLimiter(1, 5)}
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
		p.server.push("message", update{Message: p.wire(p.add(m))})
	})
}

// SendInGroup types a message in a group that has the bot as a member. The bot cannot answer there.
func (p *Phone) SendInGroup(group int64, text string) {
	p.change(func() {
		m := p.wire(Message{ID: 1, Text: text, At: time.Now()})
		m.Chat = wireChat{group, "supergroup"}
		p.server.push("message", update{Message: m})
	})
}

// Block stops the bot from writing, until the user writes again.
func (p *Phone) Block() { p.change(func() { p.blocked = true }) }

// Delete removes a message from the chat. The bot is not told.
func (p *Phone) Delete(m Message) {
	p.change(func() {
		p.messages = slices.DeleteFunc(p.messages, func(o Message) bool { return o.ID == m.ID })
	})
}

// Messages returns both sides of the chat as it looks now, oldest first.
func (p *Phone) Messages() []Message {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	return slices.Clone(p.messages)
}

// Wait returns the newest message from the bot that matches, as soon as there is one.
func (p *Phone) Wait(ctx context.Context, match func(Message) bool) (Message, error) {
	var found Message
	err := p.server.Wait(ctx, func() bool {
		for _, m := range slices.Backward(p.Messages()) {
			if m.FromBot && match(m) {
				found = m
				return true
			}
		}
		return false
	})
	if err != nil {
		return found, fmt.Errorf("wait for a message on %s's phone: %w; the chat holds:%s", p.user.FirstName, err, p)
	}
	return found, nil
}

// String draws the chat, for a failing test to print.
func (p *Phone) String() string {
	var b strings.Builder
	for _, m := range p.Messages() {
		fmt.Fprintf(&b, "\n#%d %.600q %q", m.ID, m.Text, m.Labels())
	}
	return b.String()
}

func (p *Phone) change(f func()) {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	f()
	p.server.notify()
}

func (p *Phone) add(m Message) Message {
	p.lastID++
	m.ID, m.At = p.lastID, time.Now()
	p.messages = append(p.messages, m)
	return m
}

func (p *Phone) find(id int) *Message {
	if i := slices.IndexFunc(p.messages, func(m Message) bool { return m.ID == id }); i >= 0 {
		return &p.messages[i]
	}
	return nil
}

// wire is m as the bot sees it.
func (p *Phone) wire(m Message) *wireMessage {
	w := &wireMessage{
		ID: m.ID, From: p.user, Chat: wireChat{p.user.ID, "private"}, Date: m.At.Unix(),
		Text: m.Text, Entities: m.Entities, Markup: markup{Keyboard: m.Buttons},
	}
	if m.FromBot {
		w.From = p.server.self
	} else if command, _, _ := strings.Cut(m.Text, " "); strings.HasPrefix(command, "/") {
		w.Entities = []Entity{{"bot_command", 0, len(encode(command))}}
	}
	if m.Forwarded {
		w.Origin = &wireOrigin{"hidden_user", w.Date, "Somebody else"}
	}
	if quoted := p.find(m.ReplyTo); quoted != nil {
		w.ReplyTo = p.wire(*quoted)
		w.ReplyTo.ReplyTo = nil
	}
	return w
}
