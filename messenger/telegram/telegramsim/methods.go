package telegramsim

import (
	"regexp"
	"slices"
	"sync"
	"time"
)

// chat finds the chat that a call names, if the bot may write there now.
func (s *Server) chat(p params) (*chat, *refusal) {
	var id int64
	if r := p.decode(map[string]any{"chat_id": &id}); r != nil {
		return nil, r
	}
	r := badRequest("chat not found")
	if phone := s.phones[id]; phone != nil {
		r = phone.refusal()
	} else if group := s.groups[id]; group != nil {
		r = group.refusal()
	}
	if r != nil {
		return nil, r
	}
	return s.chats[id], s.throttle(s.chats[id])
}

func (s *Server) sendMessage(p params) (*wireMessage, *refusal) {
	c, r := s.chat(p)
	if r != nil {
		return nil, r
	}
	m, r := readContent(p)
	if r != nil {
		return nil, r
	}
	var quoted struct {
		ID       int  `json:"message_id"`
		Optional bool `json:"allow_sending_without_reply"`
	}
	if r := p.decode(map[string]any{"reply_parameters": &quoted}); r != nil {
		return nil, r
	}
	if c.find(quoted.ID) != nil {
		m.ReplyTo = quoted.ID
	} else if quoted.ID != 0 && !quoted.Optional {
		return nil, badRequest("message to be replied not found")
	}
	return c.wire(c.add(m)), nil
}

func (s *Server) editText(p params) (*wireMessage, *refusal) {
	c, r := s.chat(p)
	if r != nil {
		return nil, r
	}
	var id int
	if r := p.decode(map[string]any{"message_id": &id}); r != nil {
		return nil, r
	}
	m := c.find(id)
	if m == nil {
		return nil, badRequest("message to edit not found")
	}
	next, r := readContent(p)
	switch {
	case r != nil:
		return nil, r
	case !m.FromBot || m.WantsReply || next.WantsReply:
		return nil, badRequest("message can't be edited")
	case m.looksLike(next):
		return nil, badRequest("message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message")
	}
	m.Text, m.Entities, m.Buttons, m.Previews = next.Text, next.Entities, next.Buttons, next.Previews
	m.Edits++
	c.changed.Notify()
	return c.wire(*m), nil
}

// answerWithin is how long a press can be answered.
const answerWithin = 15 * time.Second

func (s *Server) answerPress(p params) *refusal {
	id := p["callback_query_id"]
	press := s.presses[id]
	if press == nil || time.Since(press.at) > answerWithin {
		return badRequest("query is too old and response timeout expired or query ID is invalid")
	}
	if len(encode(p["text"])) > maxToast {
		return badRequest("MESSAGE_TOO_LONG")
	}
	delete(s.presses, id)
	press.toast = p["text"]
	close(press.answered)
	return nil
}

var commandName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9_]{1,32}$`) })

func (s *Server) setCommands(p params) *refusal {
	var commands []struct {
		Name        string `json:"command"`
		Description string `json:"description"`
	}
	if r := p.decode(map[string]any{"commands": &commands}); r != nil {
		return r
	}
	var names []string
	for _, c := range commands {
		if !commandName().MatchString(c.Name) {
			return badRequest("BOT_COMMAND_INVALID")
		}
		if c.Description == "" || len(encode(c.Description)) > 256 {
			return badRequest("BOT_COMMAND_DESCRIPTION_INVALID")
		}
		names = append(names, c.Name)
	}
	s.commands[p["language_code"]] = names
	return nil
}

// Commands lists the bot's menu in a language; "" is the default menu.
func (s *Server) Commands(language string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commands[language])
}
