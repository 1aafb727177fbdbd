// Package telegram is the Telegram channel. It receives by long polling or by webhook, and confirms
// an update to Telegram only once its effect is committed.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"assent/approval"
	"assent/internal/secret"
	"assent/messenger"
)

const (
	name        = "telegram"
	displayName = "Telegram"
	webhookPath = "/telegram/webhook"
)

// Descriptor describes the channel to the rest of Assent.
var Descriptor = messenger.Descriptor{
	Name:          name,
	DisplayName:   displayName,
	BotName:       "Telegram bot",
	Variables:     []string{"TELEGRAM_BOT_TOKEN"},
	VariablesHelp: "the token from @BotFather",
	FirstSteps: `  1. In Telegram, send /newbot to @BotFather, and copy the token that it gives you.
  2. Stop this host, and start it again with TELEGRAM_BOT_TOKEN set to that token.`,
	Route:       webhookPath,
	NewSettings: func() messenger.Settings { return new(Settings) },
}

// Settings implements [messenger.Settings].
type Settings struct {
	Token string `kong:"-"`
	// APIURL replaces https://api.telegram.org.
	APIURL  string `kong:"-"`
	Webhook bool   `name:"telegram-webhook" env:"ASSENT_TELEGRAM_WEBHOOK" help:"Have Telegram call the https public URL, in place of long polling."`
}

// Load implements [messenger.Settings].
func (s *Settings) Load(getenv func(string) string, publicURL string) (bool, error) {
	s.Token, s.APIURL = getenv("TELEGRAM_BOT_TOKEN"), getenv("TELEGRAM_API_URL")
	if s.Webhook && !strings.HasPrefix(strings.ToLower(publicURL), "https:") {
		return false, errors.New("--telegram-webhook needs an https --public-url: Telegram calls no other")
	}
	return s.Token != "", nil
}

const callTimeout = 10 * time.Second

var errBadToken = fmt.Errorf("the Telegram bot %w", messenger.ErrBadToken)

// A Bot implements [messenger.Bot].
type Bot struct {
	messenger.Deps
	token  string
	apiURL string
	// webhookURL is empty if the bot polls.
	webhookURL string
	// webhookSecret proves that an update is Telegram's. It must not be derived from the token, or
	// whoever has the token could answer as anyone.
	webhookSecret string

	http      *http.Client
	toasts    chan struct{} // a semaphore for the toasts in flight
	connected atomic.Bool
	heardAt   atomic.Int64 // when this replica last called Messenger.Heard, in Unix nanoseconds
}

var tokenShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9]{1,18}:[A-Za-z0-9_-]+$`) })

// NewBot implements [messenger.Settings].
func (s *Settings) NewBot(deps messenger.Deps) (messenger.Bot, error) {
	b := &Bot{
		Deps:   deps,
		token:  secret.Trim(s.Token),
		apiURL: strings.TrimRight(cmp.Or(strings.TrimSpace(s.APIURL), "https://api.telegram.org"), "/"),
		http:   newHTTPClient(), toasts: make(chan struct{}, maxToasts),
	}
	if s.Webhook {
		b.webhookURL, b.webhookSecret = deps.PublicURL+webhookPath, deps.Secret("telegram webhook")
	}
	return b, b.check()
}

func newHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	return &http.Client{Transport: transport, Timeout: pollTimeout + callTimeout}
}

func (b *Bot) check() error {
	if !tokenShape().MatchString(b.token) {
		return fmt.Errorf("%w: it should be digits, a colon and letters, as @BotFather gives it, with no quotes or spaces", errBadToken)
	}
	if u, err := url.Parse(b.apiURL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("the Telegram API address should look like https://api.telegram.org")
	}
	if u, err := url.Parse(b.webhookURL); b.webhookURL != "" && (err != nil || !reachable(u)) {
		return fmt.Errorf("cannot use %q as the Telegram webhook: give the host a public https address, or use polling", b.webhookURL)
	}
	return nil
}

// reachable allows plain HTTP for a Bot API server on the same machine.
func reachable(u *url.URL) bool {
	local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && local
}

// Connect learns the bot's name, records the channel, and tells Telegram how to deliver updates.
// Pending updates are kept. Any error but [messenger.ErrBadToken] may be temporary.
func (b *Bot) Connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var me models.User
	err := b.call(ctx, "getMe", struct{}{}, &me)
	if refusedWith(err, http.StatusUnauthorized, "") || refusedWith(err, http.StatusNotFound, "") {
		return fmt.Errorf("%w: Telegram rejects it; copy the current one from @BotFather", errBadToken)
	} else if err != nil {
		return fmt.Errorf("reach Telegram: %w", err)
	}
	err = b.Messenger.Connected(ctx, approval.Channel{Name: name, DisplayName: displayName, LinkPrefix: "https://t.me/" + me.Username + "?start="})
	if err != nil {
		return err
	}
	if err := b.routeUpdates(ctx); err != nil {
		return err
	}
	b.setMenus(ctx)
	b.connected.Store(true)
	return nil
}

var wantedUpdates = []string{"message", "callback_query"}

func (b *Bot) routeUpdates(ctx context.Context) (err error) {
	if b.webhookURL == "" {
		err = b.call(ctx, "deleteWebhook", bot.DeleteWebhookParams{}, nil)
	} else {
		err = b.call(ctx, "setWebhook", bot.SetWebhookParams{URL: b.webhookURL, SecretToken: b.webhookSecret, AllowedUpdates: wantedUpdates}, nil)
	}
	if err != nil {
		return fmt.Errorf("tell Telegram where updates go: %w", err)
	}
	return nil
}

// setMenus only logs a failure: the commands work without a menu.
func (b *Bot) setMenus(ctx context.Context) {
	for language, commands := range messenger.Menus() {
		menu := &bot.SetMyCommandsParams{LanguageCode: language}
		for _, c := range commands {
			menu.Commands = append(menu.Commands, models.BotCommand{Command: c.Name, Description: c.Description})
		}
		if err := b.call(ctx, "setMyCommands", menu, nil); err != nil {
			b.Log.Warn("cannot set the Telegram bot's menu", "error", err)
			return
		}
	}
}
