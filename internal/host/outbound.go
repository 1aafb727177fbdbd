package host

import (
	"context"

	"assent/approval"
	"assent/internal/webhook"
	"assent/messenger/email"
	"assent/web"
)

// connectMail makes e-mail usable if it is set up, and forgets it if not. It calls no mail server.
func (h *Host) connectMail(ctx context.Context, cfg Config, jobs *queues) error {
	if cfg.Mail.URL == "" {
		return h.Approvals.ForgetChannel(ctx, approval.Email)
	}
	mail, err := email.New(email.Config{
		URL: cfg.Mail.URL, From: cfg.Mail.From, Approvals: h.Approvals, Identities: h.Identities, Log: cfg.Log,
		SignInLink: func(token, next string) string { return web.SignInLinkTo(h.URL, token, next) },
	})
	if err != nil {
		return err
	}
	jobs.add(email.Queue, mailWorkers, mail.AddWorkers)
	return h.Approvals.RecordChannel(ctx, approval.Channel{Name: approval.Email, DisplayName: "E-mail"})
}

// connectWebhooks does so even for a policy with none, since the next one may bring some.
func (h *Host) connectWebhooks(cfg Config, jobs *queues) (*webhook.Sender, error) {
	hooks, err := webhook.New(webhook.Config{DB: h.DB, Approvals: h.Approvals, Secret: cfg.Secret, Log: cfg.Log})
	if err != nil {
		return nil, err
	}
	jobs.add(webhook.Queue, webhookWorkers, hooks.AddWorkers)
	return hooks, nil
}
