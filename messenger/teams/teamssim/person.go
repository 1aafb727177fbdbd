package teamssim

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
)

// A Conversation is a person's chat with the bot, or a channel.
type Conversation struct {
	ID string

	s        *Server
	kind     string
	shut     bool
	messages []Message
}

// Channel returns a channel of a team that has the app.
func (s *Server) Channel(id string) *Conversation {
	return read(s, func() *Conversation { return s.conversation(id, "channel") })
}

func (s *Server) conversation(id, kind string) *Conversation {
	if s.conversations[id] == nil {
		s.conversations[id] = &Conversation{ID: id, s: s, kind: kind}
	}
	return s.conversations[id]
}

// Messages returns the bot's, oldest first.
func (c *Conversation) Messages() []Message {
	return read(c.s, func() []Message { return slices.Clone(c.messages) })
}

// Shut blocks or removes the bot.
func (c *Conversation) Shut() { c.s.change(func() { c.shut = true }) }

// A Person has the app installed, and so a conversation with the bot.
type Person struct {
	*Conversation
	ObjectID, Name string
}

// Person returns the one with an id in Microsoft Entra.
func (s *Server) Person(objectID, name string) *Person {
	return read(s, func() *Person {
		if s.people[objectID] == nil {
			s.people[objectID] = &Person{s.conversation("a:1/"+s.nextID(), "personal"), objectID, name}
		}
		return s.people[objectID]
	})
}

func (p *Person) activity(kind string, in *Conversation) Object {
	return Object{
		"type": kind, "id": read(p.s, p.s.nextID), "channelId": "msteams", "serviceUrl": p.s.RegionalURL, "locale": "en-US",
		"from":         Object{"id": "29:1" + p.Name, "name": p.Name, "aadObjectId": p.ObjectID},
		"recipient":    Object{"id": "28:" + AppID, "name": "Assent"},
		"conversation": Object{"id": in.ID, "conversationType": in.kind, "tenantId": Tenant},
		"channelData":  Object{"tenant": Object{"id": Tenant}},
		"entities":     []Object{{"type": "clientInfo", "locale": "en-US", "platform": "Web"}},
	}
}

// Typing returns the activity for a message in the person's chat. [Server.Deliver] sends it.
func (p *Person) Typing(text string) Object {
	a := p.activity("message", p.Conversation)
	a["text"], a["textFormat"] = text, "plain"
	return a
}

// Quoting returns the activity for a reply to m, which has only the beginning of its text.
func (p *Person) Quoting(m Message, text string) Object {
	a := p.Typing(fmt.Sprintf(`<quoted messageId=%q/> %s`, m.ID, text))
	a["entities"] = []Object{{"type": "quotedReply", "quotedReply": Object{"messageId": m.ID, "preview": fmt.Sprintf("%.20s", m.Summary)}}}
	return a
}

// Pressing returns the activity for a press on m that sends any data.
func (p *Person) Pressing(m Message, data map[string]string) Object {
	a := p.activity("invoke", m.Conversation)
	a["id"], a["name"], a["replyToId"] = fmt.Sprint("f:", a["id"]), "adaptiveCard/action", m.ID
	a["value"] = Object{"trigger": "manual", "action": Object{"type": "Action.Execute", "verb": "press", "data": data}}
	if m.Conversation.kind == "channel" {
		a["conversation"].(Object)["id"] = m.Conversation.ID + ";messageid=" + m.ID
	}
	return a
}

// Submitting returns the activity for text that is sent from the box on m.
func (p *Person) Submitting(m Message, text string) Object {
	data := maps.Clone(m.Buttons[0].Data)
	data[m.Input] = text
	return p.Pressing(m, data)
}

// Opening returns the activity for the message that a link to the bot's chat has ready to send.
func (p *Person) Opening(link string) (Object, error) {
	u, err := url.Parse(link)
	if err != nil || u.Host+u.Path != "teams.microsoft.com/l/chat/0/0" || u.Query().Get("users") != "28:"+AppID {
		return nil, fmt.Errorf("%s does not open a chat with the bot", link)
	}
	return p.Typing(u.Query().Get("message")), nil
}
