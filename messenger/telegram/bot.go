// Package telegram is the Telegram channel. It hears people by long polling or by webhook, and
// confirms an update to Telegram only once its effect is committed.
package telegram

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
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
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/approval"
	"assent/messenger"
)

const (
	name        = "telegram"
	callTimeout = 10 * time.Second
)

// ErrBadToken means that the token is malformed, or that Telegram does not know it.
var ErrBadToken = errors.New("the Telegram bot token is not valid")

// Config is what a [Bot] needs.
type Config struct {
	Token string
	// APIURL replaces https://api.telegram.org.
	APIURL string
	// WebhookURL is the whole public address at which the Bot is served, [WebhookPath] included.
	// If it is empty the Bot polls.
	WebhookURL string
	// WebhookSecret proves that an update is Telegram's. Replicas must share it, and it must not
	// follow from the token, whose holder could then answer as anyone. By default it is random.
	WebhookSecret string
	DB            *pgxpool.Pool
	Messenger     *messenger.Messenger
	Log           *slog.Logger
}

// A Bot is a [messenger.Channel], and the [http.Handler] of its webhook. Replicas may each run one
// with the same Config. None of its errors or log lines holds the token.
type Bot struct {
	token         string
	apiURL        string
	webhookURL    string
	webhookSecret string
	db            *pgxpool.Pool
	messenger     *messenger.Messenger
	log           *slog.Logger

	http      *http.Client
	api       *bot.Bot
	toasts    chan struct{} // holds one for each that is under way
	connected atomic.Bool
	heardAt   atomic.Int64 // when this replica last recorded it, in Unix nanoseconds
}

var tokenShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9]{1,18}:[A-Za-z0-9_-]+$`) })

// New checks cfg, and calls nobody.
func New(cfg Config) (*Bot, error) {
	b := &Bot{
		token:         strings.TrimSpace(strings.TrimPrefix(cfg.Token, "\uFEFF")),
		apiURL:        strings.TrimRight(cmp.Or(strings.TrimSpace(cfg.APIURL), "https://api.telegram.org"), "/"),
		webhookURL:    cfg.WebhookURL,
		webhookSecret: cmp.Or(cfg.WebhookSecret, rand.Text()),
		db:            cfg.DB, messenger: cfg.Messenger, log: cmp.Or(cfg.Log, slog.Default()),
		http: newHTTPClient(), toasts: make(chan struct{}, maxToasts),
	}
	if err := b.check(); err != nil {
		return nil, err
	}
	api, err := bot.New(b.token, bot.WithSkipGetMe(), bot.WithServerURL(b.apiURL), bot.WithHTTPClient(pollTimeout, b.http),
		bot.WithErrorsHandler(func(err error) { b.log.Warn("Telegram client", "error", b.redact(err)) }))
	if err != nil {
		return nil, b.redact(err)
	}
	b.api = api
	return b, nil
}

func newHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	return &http.Client{Transport: transport, Timeout: pollTimeout + callTimeout}
}

func (b *Bot) check() error {
	if !tokenShape().MatchString(b.token) {
		return fmt.Errorf("%w: it should be digits, a colon and letters, as @BotFather gives it, with no quotes or spaces", ErrBadToken)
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
// Updates that are waiting there are kept. Any error but [ErrBadToken] may pass.
func (b *Bot) Connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	me, err := b.api.GetMe(ctx)
	if errors.Is(err, bot.ErrorUnauthorized) || errors.Is(err, bot.ErrorNotFound) {
		return fmt.Errorf("%w: Telegram rejects it; copy the current one from @BotFather", ErrBadToken)
	} else if err != nil {
		return fmt.Errorf("reach Telegram: %w", b.translate(err))
	}
	err = b.messenger.Connected(ctx, approval.Channel{Name: name, DisplayName: "Telegram", LinkPrefix: "https://t.me/" + me.Username + "?start="})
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
		_, err = b.api.DeleteWebhook(ctx, &bot.DeleteWebhookParams{})
	} else {
		_, err = b.api.SetWebhook(ctx, &bot.SetWebhookParams{URL: b.webhookURL, SecretToken: b.webhookSecret, AllowedUpdates: wantedUpdates})
	}
	if err != nil {
		return fmt.Errorf("tell Telegram where updates go: %w", b.translate(err))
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
		if _, err := b.api.SetMyCommands(ctx, menu); err != nil {
			b.log.Warn("cannot set the Telegram bot's menu", "error", b.redact(err))
			return
		}
	}
}
