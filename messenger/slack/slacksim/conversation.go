package slacksim

import (
	"slices"
	"strings"
	"time"
)

// A Conversation is a channel, or one person's direct messages with the app.
type Conversation struct {
	server     *Server
	id         string
	messages   []Message
	closed     bool
	quietUntil time.Time
}

// Channel returns the channel with that id, making it on first use, with the app and everybody in it.
func (s *Server) Channel(id string) *Conversation {
	return read(s, func() *Conversation { return s.conversation(id) })
}

func (s *Server) conversation(id string) *Conversation {
	if s.conversations[id] == nil {
		s.conversations[id] = &Conversation{server: s, id: id}
	}
	return s.conversations[id]
}

// ID returns Slack's id for the conversation.
func (c *Conversation) ID() string { return c.id }

func (c *Conversation) direct() bool { return strings.HasPrefix(c.id, "D") }

// Messages returns the conversation as it looks now, oldest first.
func (c *Conversation) Messages() []Message {
	return read(c.server, func() []Message { return slices.Clone(c.messages) })
}

// Shut keeps the app out, as when it is removed from a channel or a person is deactivated.
func (c *Conversation) Shut() { c.server.change(func() { c.closed = true }) }

// Delete removes a message. The app is not told.
func (c *Conversation) Delete(ts string) {
	c.server.change(func() { c.messages = slices.DeleteFunc(c.messages, func(m Message) bool { return m.TS == ts }) })
}

func (c *Conversation) add(m Message) Message {
	m.Conversation, m.TS = c.id, c.server.timestamp()
	c.messages = append(c.messages, m)
	if c.direct() { // the app hears its own messages too
		c.server.pushEvent(jsonObject{"type": "message", "channel_type": "im", "channel": c.id, "ts": m.TS, "user": Bot, "bot_id": "B0BOT", "text": m.Fallback})
	}
	return m
}

func (c *Conversation) find(ts string) *Message {
	if i := slices.IndexFunc(c.messages, func(m Message) bool { return m.TS == ts }); i >= 0 {
		return &c.messages[i]
	}
	return nil
}
