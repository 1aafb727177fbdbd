package telegram

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"assent/approval/identity"
	"assent/internal/postgres"
	"assent/messenger"
)

const (
	handleTimeout = 30 * time.Second
	toastTimeout  = 3 * time.Second
	maxToasts     = 32 // in flight at once
)

// receive acts on one update. An error means that Telegram must send it again. Unless the database
// is unavailable, a failed update is logged and dropped, or it would block all that follow it.
func (b *Bot) receive(ctx context.Context, update json.RawMessage) error {
	err := b.handle(ctx, update)
	if err == nil || postgres.Unavailable(err) || ctx.Err() != nil {
		return err
	}
	b.Log.Error("dropped a Telegram update that cannot be handled", "error", err)
	return nil
}

func (b *Bot) handle(ctx context.Context, raw json.RawMessage) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, handleTimeout)
	defer cancel()
	var update models.Update
	if err := json.Unmarshal(raw, &update); err != nil {
		return fmt.Errorf("decode the update: %s", b.redact(err.Error()))
	}
	switch {
	case update.CallbackQuery != nil:
		return b.press(ctx, update.CallbackQuery)
	case update.Message != nil && ownWords(update.Message):
		return b.read(ctx, update.Message)
	}
	return nil
}

// ownWords reports whether a person wrote m themselves, in their private chat with the bot.
func ownWords(m *models.Message) bool {
	return m.From != nil && private(m.Chat, *m.From) && m.ForwardOrigin == nil && m.ViaBot == nil
}

func private(chat models.Chat, user models.User) bool {
	return chat.Type == models.ChatTypePrivate && chat.ID == user.ID && !user.IsBot
}

// shared reports whether many people see a chat. The bot takes only button presses from there.
func shared(chat models.Chat) bool {
	return chat.Type == models.ChatTypeGroup || chat.Type == models.ChatTypeSupergroup || chat.Type == models.ChatTypeChannel
}

var (
	command  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/(\w+)(?:@\w+)?(?:[\s\pZ]+(.*))?$`) })
	deepLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/start(?:@\w+)? +(\S+)$`) })
)

func (b *Bot) read(ctx context.Context, m *models.Message) error {
	in := messenger.Incoming{From: account(*m.From), Ref: strconv.Itoa(m.ID), Text: m.Text}
	if m.ReplyToMessage != nil {
		in.Quoted = m.ReplyToMessage.Text
	}
	if match := deepLink().FindStringSubmatch(m.Text); match != nil {
		return b.Messenger.Open(ctx, in.From, match[1])
	}
	if match := command().FindStringSubmatch(m.Text); match != nil && (match[2] == "" || messenger.TakesArgument(match[1])) {
		in.Command, in.Text = strings.ToLower(match[1]), match[2]
	}
	return b.Messenger.Read(ctx, in)
}

func (b *Bot) press(ctx context.Context, q *models.CallbackQuery) (err error) {
	var toast string
	if chat, id := tapped(q.Message); private(chat, q.From) || shared(chat) && !q.From.IsBot {
		press := messenger.Press{From: account(q.From), Chat: strconv.FormatInt(chat.ID, 10), Ref: strconv.Itoa(id), Data: q.Data}
		if toast, err = b.Messenger.Press(ctx, press); err != nil {
			return err
		}
	}
	b.toast(ctx, q.ID, toast)
	return nil
}

// toast answers a press in the background, so that the next update need not wait. The press is
// already committed, whether or not the toast arrives.
func (b *Bot) toast(ctx context.Context, query, text string) {
	b.toasts <- struct{}{}
	go func() {
		defer func() { <-b.toasts }()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), toastTimeout)
		defer cancel()
		if err := b.call(ctx, "answerCallbackQuery", bot.AnswerCallbackQueryParams{CallbackQueryID: query, Text: text}, nil); err != nil {
			b.Log.Debug("cannot show a toast in Telegram", "error", err)
		}
	}()
}

// awaitToasts returns once none is in flight.
func (b *Bot) awaitToasts() {
	for range maxToasts {
		b.toasts <- struct{}{}
	}
	for range maxToasts {
		<-b.toasts
	}
}

func tapped(m models.MaybeInaccessibleMessage) (models.Chat, int) {
	switch {
	case m.Message != nil:
		return m.Message.Chat, m.Message.ID
	case m.InaccessibleMessage != nil:
		return m.InaccessibleMessage.Chat, m.InaccessibleMessage.MessageID
	}
	return models.Chat{}, 0
}

func account(u models.User) identity.Account {
	called := strings.TrimSpace(u.FirstName + " " + u.LastName)
	if u.Username != "" {
		called = strings.TrimSpace(called + " (@" + u.Username + ")")
	}
	return identity.Account{Channel: name, ID: strconv.FormatInt(u.ID, 10), Name: called, Language: u.LanguageCode}
}
