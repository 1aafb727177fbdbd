package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/riverqueue/river"

	"assent/approval"
	"assent/approval/rules"
	"assent/internal/jobs"
	"assent/messenger"
	"assent/messenger/channels"
	"assent/messenger/email"
	"assent/messenger/push"
	"assent/server/webhook"
	"assent/web"
)

// connectChats returns a bot for each chat channel that is set up, and marks the others unusable.
func (h *Host) connectChats(ctx context.Context, cfg Config, routes *http.ServeMux, queues *jobs.Queues) (bots []messenger.Bot, err error) {
	chat := messenger.New(messenger.Config{
		DB: h.DB, Jobs: h.Jobs, Approvals: h.Approvals, Identities: h.Identities, Log: cfg.Log,
		SignInLink: func(token string) string { return web.SignInLink(h.URL, token) },
	})
	queues.Add(river.QueueDefault, cardWorkers, cardPoll, chat.AddWorkers)
	deps := messenger.Deps{Messenger: chat, DB: h.DB, Log: cfg.Log, PublicURL: h.URL, Secret: h.Keys.Token}
	for _, channel := range channels.All {
		settings, setUp := cfg.Chats[channel.Name]
		if !setUp {
			if err := h.Approvals.Channels.Forget(ctx, channel.Name); err != nil {
				return nil, err
			}
			continue
		}
		bot, err := connectBot(ctx, settings, deps)
		if err != nil {
			return nil, err
		}
		routes.Handle(channel.Route, bot)
		bots = append(bots, bot)
	}
	return bots, nil
}

// connectBot fails only for bad settings or a rejected token. If the messenger is down, the host
// starts anyway and the bot keeps trying.
func connectBot(ctx context.Context, settings messenger.Settings, deps messenger.Deps) (messenger.Bot, error) {
	bot, err := settings.NewBot(deps)
	if err != nil {
		return nil, err
	}
	deps.Messenger.Add(bot)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := bot.Connect(ctx); errors.Is(err, messenger.ErrBadToken) {
		return nil, err
	} else if err != nil {
		deps.Log.Warn("cannot reach a messenger; will keep trying", "channel", bot.Name(), "error", err)
	}
	return bot, nil
}

// Workers spend most of their time waiting for another service, and use no connection meanwhile.
const (
	cardWorkers    = 32
	webhookWorkers = 32
	mailWorkers    = 4
	pushWorkers    = 16
)

// A job that was postponed starts at its queue's next poll. A card is postponed when its chat is busy.
const (
	cardPoll     = 250 * time.Millisecond
	outboundPoll = time.Second
)

// connectMail makes e-mail usable if it is set up, and forgets it if not. It calls no mail server.
func (h *Host) connectMail(ctx context.Context, cfg Config, queues *jobs.Queues) error {
	if cfg.Mail.URL == "" {
		return h.Approvals.Channels.Forget(ctx, rules.Email)
	}
	mail, err := email.New(email.Config{
		URL: cfg.Mail.URL, From: cfg.Mail.From, OAuth: cfg.Mail.OAuth, Approvals: h.Approvals, Identities: h.Identities, Log: cfg.Log,
		SignInLink: func(token, next string) string { return web.SignInLinkTo(h.URL, token, next) },
	})
	if err != nil {
		return err
	}
	// A start may bring corrected settings, and a step could close before its email is next tried.
	if err := jobs.RetryNow(ctx, h.DB, email.Queue); err != nil {
		return err
	}
	queues.Add(email.Queue, mailWorkers, outboundPoll, mail.AddWorkers)
	return h.Approvals.Channels.Record(ctx, approval.Channel{Name: rules.Email, DisplayName: "E-mail"})
}

func (h *Host) connectPush(cfg Config, queues *jobs.Queues) (*push.Sender, error) {
	sender, err := push.New(push.Config{Approvals: h.Approvals, Identities: h.Identities, Keys: h.Keys, Services: cfg.PushServices, PublicURL: h.URL, Log: cfg.Log})
	if err != nil {
		return nil, err
	}
	queues.Add(push.Queue, pushWorkers, outboundPoll, sender.AddWorkers)
	return sender, nil
}

// connectWebhooks starts the sender even if the policy has no webhooks, since a reload may add some.
func (h *Host) connectWebhooks(cfg Config, queues *jobs.Queues) (*webhook.Sender, error) {
	hooks, err := webhook.New(webhook.Config{DB: h.DB, Approvals: h.Approvals, Audit: h.Audit, Secret: cfg.Secret, Log: cfg.Log})
	if err != nil {
		return nil, err
	}
	queues.Add(webhook.Queue, webhookWorkers, outboundPoll, hooks.AddWorkers)
	return hooks, nil
}
