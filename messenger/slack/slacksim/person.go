package slacksim

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A User is an account. With no Team it is of the app's own workspace. Organisation is its
// Enterprise Grid organisation, if any.
type User struct{ ID, Name, Team, Organisation string }

// A Person is a user at their screen, with their direct messages with the app.
type Person struct {
	*Conversation
	user      User
	ephemeral []Message
}

// Person returns the person with that id, making them on first use.
func (s *Server) Person(u User) *Person {
	return read(s, func() *Person {
		if s.people[u.ID] == nil {
			u.Team = cmp.Or(u.Team, Team)
			s.people[u.ID] = &Person{Conversation: s.conversation("D" + u.ID), user: u}
		}
		return s.people[u.ID]
	})
}

// Ephemeral returns what the app has shown to this person alone, oldest first.
func (p *Person) Ephemeral() []Message {
	return read(p.server, func() []Message { return slices.Clone(p.ephemeral) })
}

// Send types in the direct messages. What begins with a slash is a command, and not a message.
func (p *Person) Send(text string) *Envelope {
	if strings.HasPrefix(text, "/") {
		return p.Command(p.id, text)
	}
	return p.write(text, "", nil)
}

// Reply types in the thread of a direct message.
func (p *Person) Reply(ts, text string) *Envelope { return p.write(text, ts, nil) }

// Forward passes on what somebody else wrote, with a comment.
func (p *Person) Forward(comment, text string) *Envelope {
	return p.write(comment, "", []jsonObject{{"is_share": true, "text": text}})
}

var address = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://\S+`) })

func (p *Person) write(text, thread string, attachments []jsonObject) (e *Envelope) {
	s := p.server
	s.change(func() {
		m := Message{Conversation: p.id, TS: s.timestamp(), Thread: thread, User: p.user.ID, Text: text}
		m.Fallback = address().ReplaceAllString(escape(text), "<$0>")
		p.messages = append(p.messages, m)
		event := jsonObject{"type": "message", "channel_type": "im", "channel": p.id, "ts": m.TS, "user": m.User, "team": p.user.Team, "text": m.Fallback}
		if thread != "" {
			event["thread_ts"] = thread
		}
		if attachments != nil {
			event["attachments"] = attachments
		}
		e = s.pushEvent(event)
	})
	return e
}

// Command types a slash command in a conversation. Any but /assent never reaches the app, and gives nil.
func (p *Person) Command(conversation, line string) (e *Envelope) {
	command, text, _ := strings.Cut(line, " ")
	if command != "/assent" {
		return nil
	}
	p.server.change(func() {
		e = p.server.push("slash_commands", jsonObject{
			"command": command, "text": text, "team_id": p.user.Team, "channel_id": conversation,
			"user_id": p.user.ID, "user_name": p.user.Name, "trigger_id": p.server.timestamp(),
		})
	})
	return e
}

// Press sends a value as if from a button of a message. The value can be anything, and the message
// need not have that button any more.
func (p *Person) Press(conversation, ts, value string) (e *Envelope) {
	p.server.change(func() {
		e = p.server.push("interactive", jsonObject{
			"type":      "block_actions",
			"team":      jsonObject{"id": Team}, // where the app is installed, whoever presses
			"user":      jsonObject{"id": p.user.ID, "username": p.user.Name, "team_id": p.user.Team},
			"channel":   jsonObject{"id": conversation},
			"container": jsonObject{"type": "message", "channel_id": conversation, "message_ts": ts, "is_ephemeral": false},
			"actions":   []jsonObject{{"type": "button", "value": value, "action_ts": p.server.timestamp()}},
		})
	})
	return e
}
