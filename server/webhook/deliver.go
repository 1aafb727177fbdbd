package webhook

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"assent/approval/policy"
	"assent/audit"
)

const (
	// The waits between attempts double from a second to longestWait, and add up to about giveUpAfter.
	maxAttempts = 36
	longestWait = time.Hour
	giveUpAfter = 24 * time.Hour
)

type deliveryWorker struct {
	river.WorkerDefaults[deliveryJob]
	*Sender
}

func (*deliveryWorker) NextRetry(job *river.Job[deliveryJob]) time.Time {
	return time.Now().Add(jitter(backOff(job.Attempt)))
}

func backOff(attempt int) time.Duration {
	return min(time.Second<<min(attempt-1, 12), longestWait)
}

// jitter keeps deliveries that failed together from being retried together.
func jitter(d time.Duration) time.Duration { return d + rand.N(d/10+1) } //nolint:gosec // not a secret

// Work uses the newest policy, so a webhook that has been removed from it gets nothing more.
func (w *deliveryWorker) Work(ctx context.Context, job *river.Job[deliveryJob]) error {
	p, err := w.Approvals.Policies.InForce(ctx)
	if err != nil {
		return err
	}
	hooks := p.Webhooks()
	i := slices.IndexFunc(hooks, func(h policy.Webhook) bool { return endpointID(h) == job.Args.Endpoint && wants(h, job.Args.Event) })
	if i < 0 {
		return w.reroute(ctx, job, hooks)
	}
	err = w.deliver(ctx, hooks[i], i+1, job.Args)
	age := time.Since(job.CreatedAt)
	// A retryLater does not count as an attempt. The wait grows with the job's age, so that a backlog costs little.
	if wait, ok := errors.AsType[retryLater](err); ok && age < giveUpAfter {
		return river.JobSnooze(jitter(max(time.Duration(wait), min(age/4, longestWait))))
	}
	if err != nil && job.Attempt >= job.MaxAttempts {
		w.Log.Error("gave up on a webhook event; assent audit export has it",
			"webhook", i+1, "event", job.Args.Event, "position", job.Args.Position, "error", err)
		return w.drop(context.WithoutCancel(ctx), job, unreachable) // the attempt may have used up ctx, and none follows
	}
	return err
}

// deliver makes one attempt. The log identifies a webhook by its number in the policy.
func (s *Sender) deliver(ctx context.Context, hook policy.Webhook, number int, d deliveryJob) error {
	m, err := s.compose(ctx, d)
	if err != nil || m == nil {
		return err
	}
	queue := s.queueOf(d.Endpoint)
	if err := queue.enter(); err != nil {
		return err
	}
	err = s.post(ctx, hook, m)
	switch changed := queue.leave(err); {
	case changed && err == nil:
		s.Log.Info("a webhook is taking events again", "webhook", number)
	case changed && ctx.Err() == nil:
		s.Log.Warn("cannot deliver to a webhook; will keep trying for a day", "webhook", number, "error", err)
	}
	return err
}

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
		w.Log.Warn("dropped a webhook event, because its webhook has left the policy or no longer takes it; assent audit export has it",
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
		return w.Audit.Append(ctx, tx, audit.Entry{Event: droppedEvent, Actor: audit.System, Reason: reason, Note: note})
	})
}

// finish commits the work of last together with the job's completion, so that a crash neither loses nor repeats it.
func (w *deliveryWorker) finish(ctx context.Context, job *river.Job[deliveryJob], last func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, w.DB, func(tx pgx.Tx) error {
		if err := last(tx); err != nil {
			return err
		}
		_, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
		return err
	})
}
