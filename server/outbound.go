package server

import (
	"context"
	"fmt"

	"assent/approval"
	"assent/messenger/email"
	"assent/server/webhook"
	"assent/web"
)

// connectMail makes e-mail usable if it is set up, and forgets it if not. It calls no mail server.
func (h *Host) connectMail(ctx context.Context, cfg Config, jobs *queues) error {
	if cfg.Mail.URL == "" {
		return h.Approvals.ForgetChannel(ctx, approval.Email)
	}
	mail, err := email.New(email.Config{
		URL: cfg.Mail.URL, From: cfg.Mail.From, OAuth: cfg.Mail.OAuth, Approvals: h.Approvals, Identities: h.Identities, Log: cfg.Log,
		SignInLink: func(token, next string) string { return web.SignInLinkTo(h.URL, token, next) },
	})
	if err != nil {
		return err
	}
	if err := h.retryMail(ctx); err != nil {
		return err
	}
	jobs.add(email.Queue, mailWorkers, outboundPoll, mail.AddWorkers)
	return h.Approvals.RecordChannel(ctx, approval.Channel{Name: approval.Email, DisplayName: "E-mail"})
}

// retryMail ends the wait of letters that have failed. A start may bring corrected settings,
// and their steps could close before the next attempt is due.
func (h *Host) retryMail(ctx context.Context) error {
	_, err := h.DB.Exec(ctx, `UPDATE river_job SET state = 'available', scheduled_at = now() WHERE queue = $1 AND state IN ('retryable', 'scheduled')`, email.Queue)
	if err != nil {
		return fmt.Errorf("retry waiting mail: %w", err)
	}
	return nil
}

// connectWebhooks does so even for a policy with none, since the next one may bring some.
func (h *Host) connectWebhooks(cfg Config, jobs *queues) (*webhook.Sender, error) {
	hooks, err := webhook.New(webhook.Config{DB: h.DB, Approvals: h.Approvals, Audit: h.Audit, Secret: cfg.Secret, Log: cfg.Log})
	if err != nil {
		return nil, err
	}
	jobs.add(webhook.Queue, webhookWorkers, outboundPoll, hooks.AddWorkers)
	return hooks, nil
}
