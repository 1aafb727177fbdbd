package slack

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slack-go/slack"

	"assent/messenger"
)

// Name implements [messenger.Channel].
func (a *App) Name() string { return name }

// Limits implements [messenger.Channel]. It stays under the 3000 characters of a text object, with
// room for the longer names that commands have here.
func (a *App) Limits() messenger.Limits { return messenger.Limits{Size: 2900, Spans: 100} }

// Show implements [messenger.Channel]. A ref is a message's timestamp. It ignores m.ReplyTo: Slack
// folds a reply away in a thread, where part of a card could be missed.
func (a *App) Show(ctx context.Context, chat, ref string, m messenger.Message) (string, error) {
	conversation, err := a.conversation(ctx, chat)
	if err != nil {
		return "", err
	}
	if ref == "" {
		_, ref, err = a.api.PostMessageContext(ctx, conversation, a.content(m))
	} else {
		_, ref, _, err = a.api.UpdateMessageContext(ctx, conversation, ref, a.content(m))
	}
	if err != nil {
		return "", fmt.Errorf("write to Slack: %w", a.translate(err))
	} else if ref == "" { // the library takes a reply that says nothing for success
		return "", errors.New("write to Slack: its reply names no message")
	}
	return ref, nil
}

// conversation returns Slack's id for a chat. Assent names a direct chat by its user's id, which chat.update refuses.
func (a *App) conversation(ctx context.Context, chat string) (string, error) {
	if !strings.HasPrefix(chat, "U") && !strings.HasPrefix(chat, "W") {
		return chat, nil
	}
	if id, ok := a.directs.Load(chat); ok {
		return id.(string), nil
	}
	direct, _, _, err := a.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{chat}})
	if err != nil {
		return "", fmt.Errorf("open a conversation in Slack: %w", a.translate(err))
	} else if direct == nil || direct.ID == "" {
		return "", errors.New("open a conversation in Slack: its reply names none")
	}
	a.directs.Store(chat, direct.ID)
	return direct.ID, nil
}
