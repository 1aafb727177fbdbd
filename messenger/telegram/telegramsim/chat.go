package telegramsim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"assent/internal/wait"
)

// A chat is what a [Phone] and a [Group] have in common.
type chat struct {
	server  *Server
	address wireChat
	title   string

	// The server's lock guards the rest.
	messages   []Message   // in order of ID
	changed    wait.Signal // when a message is added, edited or deleted
	lastID     int
	limit      *rate.Limiter
	quietUntil time.Time
}

func (s *Server) newChat(address wireChat, title string, limit *rate.Limiter) *chat {
	s.chats[address.ID] = &chat{server: s, address: address, title: title, limit: limit}
	return s.chats[address.ID]
}

// Delete removes a message from the chat. The bot is not told.
func (c *chat) Delete(m Message) {
	c.change(func() {
		c.messages = slices.DeleteFunc(c.messages, func(o Message) bool { return o.ID == m.ID })
		c.changed.Notify()
	})
}

// Messages returns the whole chat as it looks now, oldest first.
func (c *chat) Messages() []Message {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	return slices.Clone(c.messages)
}

// Wait returns the newest message from the bot that matches, as soon as there is one.
func (c *chat) Wait(ctx context.Context, match func(Message) bool) (found Message, err error) {
	err = c.changed.Until(ctx, func() bool {
		for _, m := range slices.Backward(c.Messages()) {
			if m.FromBot && match(m) {
				found = m
				return true
			}
		}
		return false
	})
	if err != nil {
		return Message{}, fmt.Errorf("wait for a message in the chat of %s: %w; the chat contains:%s", c.title, err, c)
	}
	return found, nil
}

// String draws the chat, for a failing test to print.
func (c *chat) String() string {
	var b strings.Builder
	for _, m := range c.Messages() {
		fmt.Fprintf(&b, "\n#%d %.600q %q", m.ID, m.Text, m.Labels())
	}
	return b.String()
}

func (c *chat) change(f func()) {
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	f()
	c.server.changed.Notify()
}

func (c *chat) add(m Message) Message {
	c.lastID++
	m.ID, m.At = c.lastID, time.Now()
	c.messages = append(c.messages, m)
	c.changed.Notify()
	return m
}

func (c *chat) find(id int) *Message {
	if i, found := slices.BinarySearchFunc(c.messages, id, func(m Message, id int) int { return m.ID - id }); found {
		return &c.messages[i]
	}
	return nil
}

// wire is m as the bot sees it.
func (c *chat) wire(m Message) *wireMessage {
	w := &wireMessage{
		ID: m.ID, From: m.from, Chat: c.address, Date: m.At.Unix(),
		Text: m.Text, Entities: m.Entities, Markup: markup{Keyboard: m.Buttons},
	}
	if m.FromBot {
		w.From = c.server.self
	} else if command, _, _ := strings.Cut(m.Text, " "); strings.HasPrefix(command, "/") {
		w.Entities = []Entity{{Type: "bot_command", Offset: 0, Length: len(encode(command))}}
	}
	if m.Forwarded {
		w.Origin = &wireOrigin{"hidden_user", w.Date, "Somebody else"}
	}
	if quoted := c.find(m.ReplyTo); quoted != nil {
		w.ReplyTo = c.wire(*quoted)
		w.ReplyTo.ReplyTo = nil
	}
	return w
}
