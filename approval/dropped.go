package approval

import (
	"context"

	"github.com/jackc/pgx/v5"

	"assent/audit"
)

// WebhookDropped is the audit event for an entry that a webhook will never be sent.
const WebhookDropped = "webhook_dropped"

// RecordWebhookDropped writes a [WebhookDropped] entry in tx. The note says which entry and which webhook.
func (s *Service) RecordWebhookDropped(ctx context.Context, tx pgx.Tx, reason, note string) error {
	return s.audit.Append(ctx, tx, audit.Entry{Event: WebhookDropped, Actor: audit.System, Reason: reason, Note: note})
}
