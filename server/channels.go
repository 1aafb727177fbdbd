package server

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/riverqueue/river"

	"assent/messenger"
	"assent/messenger/slack"
	"assent/messenger/telegram"
	"assent/web"
)

// A bot is a chat channel as the host runs it.
type bot interface {
	messenger.Channel
	http.Handler
	Connect(ctx context.Context) error
	Run(ctx context.Context)
}

// A chatKind is a messenger that the host can be set up with.
type chatKind struct {
	name, route string
	setUp       bool
	build       func() (bot, error)
	badToken    error
}

func (h *Host) chatKinds(cfg Config, chat *messenger.Messenger) []chatKind {
	return []chatKind{{
		name: "telegram", route: telegram.WebhookPath, setUp: cfg.Telegram.Token != "", badToken: telegram.ErrBadToken,
		build: func() (bot, error) {
			settings := telegram.Config{Token: cfg.Telegram.Token, APIURL: cfg.Telegram.APIURL, DB: h.DB, Messenger: chat, Log: cfg.Log}
			if cfg.Telegram.Webhook {
				settings.WebhookURL, settings.WebhookSecret = h.URL+telegram.WebhookPath, h.Keys.Token("telegram webhook")
			}
			return telegram.New(settings)
		},
	}, {
		name: "slack", route: slack.LinkPath, setUp: cfg.Slack.BotToken != "", badToken: slack.ErrBadToken,
		build: func() (bot, error) {
			return slack.New(slack.Config{
				BotToken: cfg.Slack.BotToken, AppToken: cfg.Slack.AppToken, APIURL: cfg.Slack.APIURL,
				PublicURL: h.URL, DB: h.DB, Messenger: chat, Log: cfg.Log,
			})
		},
	}}
}

// connectChats returns a bot for each messenger that is set up, and forgets the others.
func (h *Host) connectChats(ctx context.Context, cfg Config, routes *http.ServeMux, jobs *queues) (bots []bot, err error) {
	chat := messenger.New(messenger.Config{
		DB: h.DB, Approvals: h.Approvals, Identities: h.Identities, Log: cfg.Log,
		SignInLink: func(token string) string { return web.SignInLink(h.URL, token) },
	})
	jobs.add(river.QueueDefault, cardWorkers, cardPoll, chat.AddWorkers)
	for _, kind := range h.chatKinds(cfg, chat) {
		if !kind.setUp {
			if err := h.Approvals.ForgetChannel(ctx, kind.name); err != nil {
				return nil, err
			}
			continue
		}
		b, err := kind.connect(ctx, chat, cfg.Log)
		if err != nil {
			return nil, err
		}
		routes.Handle(kind.route, b)
		bots = append(bots, b)
	}
	return bots, nil
}

// connect fails only for bad settings, or a token that the messenger rejects: through an outage
// the host keeps its transactions, and the bot keeps trying.
func (k chatKind) connect(ctx context.Context, chat *messenger.Messenger, log *slog.Logger) (bot, error) {
	b, err := k.build()
	if err != nil {
		return nil, err
	}
	chat.Add(b)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := b.Connect(ctx); errors.Is(err, k.badToken) {
		return nil, err
	} else if err != nil {
		log.Warn("cannot reach a messenger; will keep trying", "channel", k.name, "error", err)
	}
	return b, nil
}
