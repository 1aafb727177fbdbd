package teams

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"assent/messenger"
)

// Name implements [messenger.Channel].
func (b *Bot) Name() string { return name }

// Limits implements [messenger.Channel]. Text that takes the most JSON to draw stays under the 80 KB
// that Teams promises to deliver.
func (b *Bot) Limits() messenger.Limits { return messenger.Limits{Size: 3000, Spans: 100} }

// promptMemory is how long a quoting reply can still be matched to a prompt. Its reply box always can.
const promptMemory = time.Hour

type sentPrompt struct{ chat, ref string }

// Show implements [messenger.Channel]. A ref is an activity's id. It ignores m.ReplyTo: a channel
// folds replies away in a thread, where part of a card could be missed.
func (b *Bot) Show(ctx context.Context, chat, ref string, m messenger.Message) (string, error) {
	conversation, err := b.conversation(ctx, chat)
	if err != nil {
		return "", err
	}
	path, sent := "v3/conversations/"+url.PathEscape(conversation)+"/activities", identifier{ref}
	if ref == "" {
		sent, err = b.create(ctx, path, b.draw(m))
	} else {
		_, err = b.call(ctx, http.MethodPut, path+"/"+url.PathEscape(ref), b.draw(m))
	}
	if errors.Is(err, messenger.ErrBlocked) {
		b.directs.Delete(chat)
	}
	if err != nil {
		return "", fmt.Errorf("write to Teams: %w", err)
	}
	if m.WantsReply {
		prompt := sentPrompt{chat, sent.ID}
		b.prompts.Store(prompt, textOf(m.Text))
		time.AfterFunc(promptMemory, func() { b.prompts.Delete(prompt) })
	}
	return sent.ID, nil
}

// conversation returns the id that Teams has for a chat. Asking for a person's again gives the same one.
func (b *Bot) conversation(ctx context.Context, chat string) (string, error) {
	if strings.HasPrefix(chat, "19:") { // a channel or a group chat
		return chat, nil
	}
	if known, ok := b.directs.Load(chat); ok {
		return known.(string), nil
	}
	type channelData struct {
		Tenant identifier `json:"tenant"`
	}
	direct, err := b.create(ctx, "v3/conversations", struct {
		Bot         identifier   `json:"bot"`
		Members     []identifier `json:"members"`
		Tenant      string       `json:"tenantId"`
		ChannelData channelData  `json:"channelData"`
	}{identifier{b.id()}, []identifier{{chat}}, b.tenant, channelData{identifier{b.tenant}}})
	if err != nil {
		return "", fmt.Errorf("open a conversation in Teams: %w", err)
	}
	b.directs.Store(chat, direct.ID)
	return direct.ID, nil
}
