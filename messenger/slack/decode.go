package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"assent/approval/identity"
	"assent/messenger"
)

// An interaction is something that a person did in Slack.
type interaction struct {
	from identity.Account
	// team is the workspace that Slack names for the person. See [App.checkMember].
	team         string
	conversation string
	// act is nil if there is nothing to do.
	act func(context.Context) (toast string, err error)
}

// decode reads only the fields that Assent acts on, so that a change to the others cannot break it.
func (a *App) decode(e envelope) (it interaction) {
	var err error
	switch e.Type {
	case "interactive":
		it, err = decodeAs(e, a.decodePress)
	case "slash_commands":
		it, err = decodeAs(e, a.decodeCommand)
	case "events_api":
		it, err = decodeAs(e, a.decodeMessage)
	}
	if err != nil {
		a.Log.Error("dropped a Slack envelope that cannot be read", "type", e.Type, "error", err)
	}
	return it
}

func decodeAs[Payload any](e envelope, read func(Payload) interaction) (interaction, error) {
	var p Payload
	if err := json.Unmarshal(e.Payload, &p); err != nil {
		return interaction{}, err
	}
	return read(p), nil
}

type buttonPayload struct {
	Type string `json:"type"`
	User struct {
		ID   string `json:"id"`
		Name string `json:"username"`
		Team string `json:"team_id"`
	} `json:"user"`
	Container struct {
		Type         string `json:"type"`
		Conversation string `json:"channel_id"`
		Message      string `json:"message_ts"`
	} `json:"container"`
	Actions []struct {
		Value string `json:"value"`
	} `json:"actions"`
}

func (a *App) decodePress(i buttonPayload) interaction {
	if i.Type != "block_actions" || i.Container.Type != "message" || len(i.Actions) != 1 {
		return interaction{}
	}
	p := messenger.Press{From: account(i.User.ID, i.User.Name), Chat: i.Container.Conversation, Ref: i.Container.Message, Data: i.Actions[0].Value}
	if direct(p.Chat) {
		p.Chat = p.From.ID
	}
	return interaction{p.From, i.User.Team, i.Container.Conversation, func(ctx context.Context) (string, error) { return a.Messenger.Press(ctx, p) }}
}

type commandPayload struct {
	User         string `json:"user_id"`
	Name         string `json:"user_name"`
	Team         string `json:"team_id"`
	Conversation string `json:"channel_id"`
	Text         string `json:"text"`
	Trigger      string `json:"trigger_id"`
}

// decodeCommand takes a slash command from anywhere, since nobody else sees one. The reply goes to the direct chat.
func (a *App) decodeCommand(c commandPayload) interaction {
	from := account(c.User, c.Name)
	return interaction{from, c.Team, c.Conversation, func(ctx context.Context) (toast string, err error) {
		if !direct(c.Conversation) {
			toast = answeredInPrivate
		}
		return toast, a.runCommand(ctx, from, c.Trigger, c.Text)
	}}
}

type messageEvent struct {
	Type         string       `json:"type"`
	Subtype      string       `json:"subtype"`
	Kind         string       `json:"channel_type"`
	Conversation string       `json:"channel"`
	User         string       `json:"user"`
	Team         string       `json:"team"`
	UserTeam     string       `json:"user_team"`
	Bot          string       `json:"bot_id"`
	Text         string       `json:"text"`
	Ref          string       `json:"ts"`
	Thread       string       `json:"thread_ts"`
	Attachments  []attachment `json:"attachments"`
}

type attachment struct {
	Forwarded bool `json:"is_share"`
}

type eventPayload struct {
	Team    string       `json:"team_id"`
	Message messageEvent `json:"event"`
}

func (a *App) decodeMessage(e eventPayload) interaction {
	m := e.Message
	if !m.ownWords() {
		return interaction{}
	}
	from := account(m.User, "")
	return interaction{from, cmp.Or(m.UserTeam, m.Team, e.Team), m.Conversation, func(ctx context.Context) (string, error) { return "", a.read(ctx, from, m) }}
}

// ownWords reports whether a person has just written m themselves, in their direct chat with the app.
func (m messageEvent) ownWords() bool {
	return m.Type == "message" && m.Kind == "im" && m.Bot == "" && !slices.Contains(m.Attachments, attachment{Forwarded: true}) &&
		slices.Contains([]string{"", "file_share", "thread_broadcast"}, m.Subtype)
}

func direct(conversation string) bool { return strings.HasPrefix(conversation, "D") }

func account(id, handle string) identity.Account {
	if handle != "" {
		handle = "@" + handle
	}
	return identity.Account{Channel: name, ID: id, Name: handle}
}
