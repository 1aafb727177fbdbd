package slacksim

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
)

func (s *Server) dispatch(method string, r *http.Request) (jsonObject, refusal) {
	switch t := token(r); {
	case t == "":
		return nil, "not_authed"
	case t != BotToken && t != AppToken:
		return nil, "invalid_auth"
	case (t == AppToken) != (method == "apps.connections.open"):
		return nil, "not_allowed_token_type"
	}
	switch method {
	case "auth.test":
		me := jsonObject{"team": "Example", "team_id": Team, "user": "assent", "user_id": Bot, "bot_id": "B0BOT"}
		if s.onGrid {
			me["enterprise_id"] = Organisation
		}
		return me, ""
	case "users.info":
		return s.userInfo(r.Form)
	case "apps.connections.open":
		ticket := rand.Text()
		s.tickets[ticket] = true
		return jsonObject{"url": "ws://" + r.Host + "/link?ticket=" + ticket}, ""
	case "conversations.open":
		return s.open(r.Form)
	case "conversations.replies":
		return s.in(r.Form, (*Conversation).replies)
	case "chat.postMessage":
		return s.in(r.Form, (*Conversation).post)
	case "chat.update":
		return s.in(r.Form, (*Conversation).update)
	case "chat.postEphemeral":
		return s.in(r.Form, (*Conversation).postEphemeral)
	}
	return nil, "unknown_method"
}

func (s *Server) open(form url.Values) (jsonObject, refusal) {
	p := s.people[form.Get("users")]
	switch {
	case p == nil:
		return nil, "user_not_found"
	case p.user.Team != Team && (!s.onGrid || p.user.Organisation != Organisation):
		return nil, "user_not_visible"
	case p.closed:
		return nil, "user_disabled"
	}
	return jsonObject{"channel": jsonObject{"id": p.id}}, ""
}

// userInfo describes outsiders too, as Slack does for those who share a channel with the app.
func (s *Server) userInfo(form url.Values) (jsonObject, refusal) {
	p := s.people[form.Get("user")]
	if p == nil {
		return nil, "user_not_found"
	}
	user := jsonObject{"id": p.user.ID, "name": p.user.Name, "team_id": p.user.Team}
	if p.user.Organisation != "" {
		user["enterprise_user"] = jsonObject{"id": p.user.ID, "enterprise_id": p.user.Organisation, "teams": []string{p.user.Team}}
	}
	return jsonObject{"user": user}, ""
}

// in runs a method on the conversation that a form names. A user's id names none.
func (s *Server) in(form url.Values, method func(*Conversation, url.Values) (jsonObject, refusal)) (jsonObject, refusal) {
	c := s.conversations[form.Get("channel")]
	switch {
	case c == nil, c.closed && c.direct():
		return nil, "channel_not_found"
	case c.closed:
		return nil, "not_in_channel"
	}
	return method(c, form)
}

func (c *Conversation) post(form url.Values) (jsonObject, refusal) {
	m, refused := parseMessage(form)
	if refused != "" {
		return nil, refused
	}
	m.Unfurls = form.Get("unfurl_links") != "false" || form.Get("unfurl_media") != "false"
	return jsonObject{"channel": c.id, "ts": c.add(m).TS}, ""
}

func (c *Conversation) update(form url.Values) (jsonObject, refusal) {
	old := c.find(form.Get("ts"))
	if old == nil {
		return nil, "message_not_found"
	} else if old.User != Bot {
		return nil, "cant_update_message"
	}
	m, refused := parseMessage(form)
	if refused != "" {
		return nil, refused
	}
	m.TS, m.Conversation, m.Thread, m.Unfurls = old.TS, old.Conversation, old.Thread, old.Unfurls
	*old = m
	return jsonObject{"channel": c.id, "ts": m.TS, "text": m.Fallback}, ""
}

func (c *Conversation) postEphemeral(form url.Values) (jsonObject, refusal) {
	p := c.server.people[form.Get("user")]
	if p == nil || c.direct() && c != p.Conversation {
		return nil, "user_not_in_channel"
	}
	m, refused := parseMessage(form)
	if refused != "" {
		return nil, refused
	}
	m.TS, m.Conversation = c.server.timestamp(), c.id
	p.ephemeral = append(p.ephemeral, m)
	return jsonObject{"message_ts": m.TS}, ""
}

// replies lists a thread, its head first.
func (c *Conversation) replies(form url.Values) (jsonObject, refusal) {
	head := form.Get("ts")
	if c.find(head) == nil {
		return nil, "thread_not_found"
	}
	var thread []jsonObject
	for _, m := range slices.DeleteFunc(slices.Clone(c.messages), func(m Message) bool { return m.TS != head && m.Thread != head }) {
		thread = append(thread, jsonObject{"type": "message", "ts": m.TS, "user": m.User, "text": m.Fallback, "blocks": m.blocks})
	}
	return jsonObject{"messages": thread}, ""
}
