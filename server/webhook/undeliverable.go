package webhook

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"assent/approval/policy"
	"assent/audit"
)

// The reasons for which an event is dropped.
const (
	removed     = "removed"
	unreachable = "unreachable"
)

// droppedEvent is the audit event for an entry that a webhook will never be sent.
const droppedEvent = "webhook_dropped"

// reroute handles a delivery whose endpoint has left the policy, or no longer takes its event.
// A new address with the same secret_env is the same webhook, and gets the event. Otherwise it is dropped.
func (w *deliveryWorker) reroute(ctx context.Context, job *river.Job[deliveryJob], hooks []policy.Webhook) error {
	old := job.Args
	var moved []river.InsertManyParams
	for _, d := range deliveriesOf(hooks, old.Event, old.Position) {
		if d.SecretEnv == old.SecretEnv && !slices.Contains(old.Siblings, d.Endpoint) {
			moved = append(moved, river.InsertManyParams{Args: d})
		}
	}
	if len(moved) == 0 {
		w.log.Warn("dropped a webhook event, because its webhook has left the policy or no longer takes it; assent audit export has it",
			"event", old.Event, "position", old.Position)
		return w.drop(ctx, job, removed)
	}
	return w.finish(ctx, job, func(tx pgx.Tx) error {
		_, err := w.jobs.InsertManyFastTx(ctx, tx, moved)
		return err
	})
}

// drop records in the audit log that an entry was not delivered. It does not for a checkpoint or for
// such a record: each record causes another entry and checkpoint, so a dead endpoint would fill the log for ever.
func (w *deliveryWorker) drop(ctx context.Context, job *river.Job[deliveryJob], reason string) error {
	d := job.Args
	if d.Event == checkpointEvent || d.Event == droppedEvent {
		return nil
	}
	note := fmt.Sprintf("%s at position %d", d.Event, d.Position)
	if d.SecretEnv != "" {
		note += ", for the webhook with secret_env " + d.SecretEnv
	}
	return w.finish(ctx, job, func(tx pgx.Tx) error {
		return w.audit.Append(ctx, tx, audit.Entry{Event: droppedEvent, Actor: audit.System, Reason: reason, Note: note})
	})
}

// finish commits the work of last together with the job's completion, so that a crash neither loses nor repeats it.
func (w *deliveryWorker) finish(ctx context.Context, job *river.Job[deliveryJob], last func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, w.db, func(tx pgx.Tx) error {
		if err := last(tx); err != nil {
			return err
		}
		_, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
		return err
	})
}
