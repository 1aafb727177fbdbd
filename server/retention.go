package server

import (
	"context"
	"errors"
	"time"
)

const (
	// retainEvery is how often a host applies the policy's retention, which reads the whole log.
	retainEvery = 6 * time.Hour
	// eraseCheckEvery is how soon it notices a new retention, or tries again after a failure.
	eraseCheckEvery = time.Minute
)

// keepErased applies the policy's retention, and repeats redactions after a restore, until ctx ends.
func (h *Host) keepErased(ctx context.Context, cfg Config) {
	var last retentionRun
	for {
		err := h.eraseIfDue(ctx, cfg, &last)
		if err != nil && ctx.Err() == nil {
			cfg.Log.Warn("cannot erase what is due; will keep trying", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-h.newEra:
			last = retentionRun{}
		case <-time.After(eraseCheckEvery):
		}
	}
}

// A retentionRun is when retention was last applied without error, and how long it was then.
type retentionRun struct {
	at     time.Time
	length time.Duration
}

func (h *Host) eraseIfDue(ctx context.Context, cfg Config, last *retentionRun) error {
	p, err := h.Approvals.Policies.InForce(ctx)
	if err != nil || p.Retention() == last.length && time.Since(last.at) < retainEvery {
		return err
	}
	if err := errors.Join(h.redactAgain(ctx, cfg.Log), h.retain(ctx, cfg)); err != nil {
		return err
	}
	*last = retentionRun{time.Now(), p.Retention()}
	return nil
}

func (h *Host) retain(ctx context.Context, cfg Config) error {
	done, err := h.Approvals.Operator.Retain(ctx)
	if err != nil || done.Entries == 0 {
		return err
	}
	// The vacuum lets new rows take the space.
	if err := errors.Join(h.forget(ctx, "", nil), h.vacuum(ctx, `ANALYZE, SKIP_LOCKED`)); err != nil {
		return err
	}
	cfg.Log.Info("applied the policy's retention", "transactions", done.Transactions, "entries", done.Entries)
	return nil
}
