package server

import (
	"context"
	"time"

	"assent/approval"
	"assent/approval/rules"
	"assent/internal/jobs"
	"assent/messenger/email"
	"assent/server/webhook"
	"assent/web"
)

// Workers spend most of their time waiting for another service, and use no connection meanwhile.
const (
	cardWorkers    = 32
	webhookWorkers = 32
	mailWorkers    = 4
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

// connectWebhooks starts the sender even if the policy has no webhooks, since a reload may add some.
func (h *Host) connectWebhooks(cfg Config, queues *jobs.Queues) (*webhook.Sender, error) {
	hooks, err := webhook.New(webhook.Config{DB: h.DB, Approvals: h.Approvals, Audit: h.Audit, Secret: cfg.Secret, Log: cfg.Log})
	if err != nil {
		return nil, err
	}
	queues.Add(webhook.Queue, webhookWorkers, outboundPoll, hooks.AddWorkers)
	return hooks, nil
}
