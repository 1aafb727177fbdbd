package webhook

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"assent/approval/policy"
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
	p, err := w.approvals.Policies.InForce(ctx)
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
		w.log.Error("gave up on a webhook event; assent audit export has it",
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
		s.log.Info("a webhook is taking events again", "webhook", number)
	case changed && ctx.Err() == nil:
		s.log.Warn("cannot deliver to a webhook; will keep trying for a day", "webhook", number, "error", err)
	}
	return err
}
