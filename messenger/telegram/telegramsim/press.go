package telegramsim

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"time"
)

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
