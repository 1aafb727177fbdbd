package telegramsim

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/time/rate"
)

// A Group is a chat of many people. Any phone can write and tap there, whether or not it has ever
// started the bot.
type Group struct {
	*chat
	barred *refusal // what the bot is told while it cannot write; under the server's lock
}

// Group returns the supergroup with that id, which is negative. On first use it is made with the
// bot as a member; until then the bot is told that there is no such chat.
func (s *Server) Group(id int64) *Group {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.groups[id] == nil {
		limit := rate.NewLimiter(rate.Every(time.Minute/20), 20)
		s.groups[id] = &Group{chat: s.newChat(wireChat{id, "supergroup"}, "group "+strconv.FormatInt(id, 10), limit)}
	}
	return s.groups[id]
}

// RemoveBot stops the bot from sending and editing.
func (g *Group) RemoveBot() {
	g.bar(refuse(http.StatusForbidden, "bot was kicked from the supergroup chat"))
}

// MuteBot leaves the bot a member without the right to write.
func (g *Group) MuteBot() { g.bar(badRequest("not enough rights to send text messages to the chat")) }

// Upgrade retires the group's id for another, as when a basic group becomes a supergroup.
func (g *Group) Upgrade(to int64) {
	r := badRequest("group chat was upgraded to a supergroup chat")
	r.Parameters.MigrateTo = to
	g.bar(r)
}

func (g *Group) bar(r *refusal)    { g.change(func() { g.barred = r }) }
func (g *Group) refusal() *refusal { return g.barred }

// Reply types a member's message as a reply to another, which a bot hears even in privacy mode.
func (g *Group) Reply(member *Phone, to Message, text string) {
	g.change(func() {
		m := g.add(Message{Text: text, ReplyTo: to.ID, from: member.user})
		if g.barred == nil {
			g.server.push("message", wireUpdate{Message: g.wire(m)})
		}
	})
}

// SendInGroup types a message in a group.
func (p *Phone) SendInGroup(group int64, text string) {
	p.server.Group(group).Reply(p, Message{}, text)
}

// Tap is [Phone.Tap] by a member, on a message of the group. Only they see the toast.
func (g *Group) Tap(ctx context.Context, member *Phone, m Message, label string) (toast string, err error) {
	return g.tap(ctx, member.user, m, label)
}

// Press is [Phone.Press] by a member, on a message of the group.
func (g *Group) Press(member *Phone, m Message, data string) *Press {
	return g.press(member.user, m, data)
}
