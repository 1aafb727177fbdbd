//go:build chaos && linux

package chaos

import (
	"context"
	"fmt"
	"slices"

	"assent/internal/postgres/pgtest"
)

// redaction erases a transaction at the second attempt. The first is struck while it rewrites the log, or, with no
// interruption, loses the reply to its commit.
func (o *operator) redaction(strike interruption) scriptStep {
	return func(ctx context.Context, b injection) error {
		p, err := o.nextToRedact(ctx)
		if err != nil {
			return err
		}
		if err := o.keepCheckpoint(ctx); err != nil {
			return err
		}
		id := p.observed().id
		args := []string{"audit", "redact", "--transaction", id, "--reason", "It had a password in it"}
		if strike != nil {
			err = b.interrupt(ctx, strike, fmt.Sprintf(`SELECT FROM audit_entries WHERE transaction_id = '%s' FOR SHARE`, id), args...)
		} else {
			err = o.loseReply(ctx, args...)
		}
		if err != nil {
			return err
		}
		o.redacted = append(o.redacted, p)
		_, err = o.run(ctx, args...)
		return err
	}
}

func (o *operator) loseReply(ctx context.Context, args ...string) error {
	link := pgtest.Proxy(o.t, o.cluster.URL())
	link.LoseNextCommitReply()
	if _, err := output(o.command(ctx, link.URL(), args...)); err == nil || link.Armed() {
		return fmt.Errorf("the command did not lose its reply (error: %w)", err)
	}
	return nil
}

// nextToRedact returns an approval that was used before the last incident, or else stages a denial: a fresh approval cannot
// be redacted. In a time that will be lost, it is one that the rollback will bring back.
func (o *operator) nextToRedact(ctx context.Context) (*play, error) {
	if o.standby != nil {
		return o.standby.toRedact, nil
	}
	for _, p := range slices.Backward(o.cast.all()) {
		w := p.observed()
		if p.maySpend == nil && len(w.spenders) > 0 && !w.finished.IsZero() && len(o.incidents) > 0 && w.finished.Before(o.incidents[len(o.incidents)-1].outage.from) &&
			!inLostTime(o.incidents, period{w.created, w.finished}) && !slices.Contains(o.redacted, p) {
			return p, nil
		}
	}
	p := o.stage(ctx, deniedAndRedacted, deny, true)
	close(p.maySpend)
	return p, awaitFinished(ctx, p)
}

// awaitRedactions returns once the host has repeated those that a rollback undid.
func (o *operator) awaitRedactions(ctx context.Context) error {
	for _, p := range o.redacted {
		if !eventually(ctx, patience, func() bool {
			result, err := o.caller.Result(ctx, p.observed().id)
			return err == nil && result.Redacted
		}) {
			return fmt.Errorf("%s is no longer redacted", p.job())
		}
	}
	return nil
}
