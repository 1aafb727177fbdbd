package teams

import (
	"encoding/json"
	"slices"
	"strings"

	"assent/approval/identity"
)

// An activity is something that happened in Teams. It has only the fields that Assent acts on, so
// that a change to the others cannot break it.
type activity struct {
	Type       string `json:"type"`
	Name       string `json:"name"`
	ID         string `json:"id"`
	ReplyTo    string `json:"replyToId"`
	ChannelID  string `json:"channelId"`
	ServiceURL string `json:"serviceUrl"`
	Locale     string `json:"locale"`
	From       struct {
		ObjectID string `json:"aadObjectId"`
		Name     string `json:"name"`
	} `json:"from"`
	Conversation struct {
		ID     string `json:"id"`
		Type   string `json:"conversationType"`
		Tenant string `json:"tenantId"`
	} `json:"conversation"`
	ChannelData struct {
		Tenant identifier `json:"tenant"`
	} `json:"channelData"`

	Text        string     `json:"text"`
	Attachments []attached `json:"attachments"`
	Entities    []struct {
		Quote *struct {
			Ref string `json:"messageId"`
		} `json:"quotedReply"`
	} `json:"entities"`
	// Value has a different shape for each Name.
	Value json.RawMessage `json:"value"`
}

type attached struct {
	Content json.RawMessage `json:"content"`
}

type identifier struct {
	ID string `json:"id"`
}

// account goes by the person's id in Microsoft Entra. Unlike their id in Teams, an admin can look it up,
// and it is the same for every bot.
func (a activity) account() identity.Account {
	return identity.Account{Channel: name, ID: strings.ToLower(a.From.ObjectID), Name: a.From.Name, Language: a.Locale}
}

func (a activity) direct() bool { return a.Conversation.Type == "personal" }

// chat is the id that a policy or a card has for the conversation. Teams adds the thread to that of a channel.
func (a activity) chat() string {
	if a.direct() {
		return a.account().ID
	}
	channel, _, _ := strings.Cut(a.Conversation.ID, ";")
	return channel
}

// embeds reports whether the message contains another, as a "Reply" or a "Forward". Teams marks that in
// the HTML copy that it attaches.
func (a activity) embeds(kind string) bool {
	return slices.ContainsFunc(a.Attachments, func(part attached) bool {
		var html string
		return json.Unmarshal(part.Content, &html) == nil && strings.Contains(html, "schema.skype.com/"+kind)
	})
}

// quotes returns the refs of the messages that Teams says this one replies to.
func (a activity) quotes() (refs []string) {
	for _, e := range a.Entities {
		if e.Quote != nil {
			refs = append(refs, e.Quote.Ref)
		}
	}
	return refs
}

// submitted returns what the card's action sent, if a person has just pressed one.
func (a activity) submitted() (_ actionData, ok bool) {
	var value struct {
		Trigger string `json:"trigger"`
		Action  struct {
			Data actionData `json:"data"`
		} `json:"action"`
	}
	ok = a.Name == "adaptiveCard/action" && json.Unmarshal(a.Value, &value) == nil && value.Trigger != "automatic"
	return value.Action.Data, ok
}
