package server

import (
	"context"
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
		err := h.redactAgain(ctx, cfg)
		if err == nil {
			err = h.retainIfDue(ctx, cfg, &last)
		}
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

func (h *Host) retainIfDue(ctx context.Context, cfg Config, last *retentionRun) error {
	p, err := h.Approvals.Policies.InForce(ctx)
	if err != nil || p.Retention() == 0 || p.Retention() == last.length && time.Since(last.at) < retainEvery {
		return err
	}
	done, err := h.Approvals.Operator.Retain(ctx)
	if err == nil {
		err = h.forget(ctx, "", nil)
	}
	if err == nil && done.Entries > 0 {
		err = h.vacuum(ctx, `ANALYZE, SKIP_LOCKED`) // so that new rows take the space
		cfg.Log.Info("applied the policy's retention", "transactions", done.Transactions, "entries", done.Entries)
	}
	if err == nil {
		*last = retentionRun{time.Now(), p.Retention()}
	}
	return err
}
