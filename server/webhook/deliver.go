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
	// The waits between attempts double from a second to longestWait, and come to about patience.
	maxAttempts = 36
	longestWait = time.Hour
	patience    = 24 * time.Hour
)

type worker struct {
	river.WorkerDefaults[delivery]
	*Sender
}

func (*worker) NextRetry(job *river.Job[delivery]) time.Time {
	return time.Now().Add(spread(backOff(job.Attempt)))
}

func backOff(attempt int) time.Duration {
	return min(time.Second<<min(attempt-1, 12), longestWait)
}

// spread keeps deliveries that failed together from returning together.
func spread(d time.Duration) time.Duration { return d + rand.N(d/10+1) } //nolint:gosec // not a secret

// Work goes by the newest policy, so a webhook that has left it hears no more.
func (w *worker) Work(ctx context.Context, job *river.Job[delivery]) error {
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
	// Being put off uses no attempt. Its wait grows with age, so that a backlog costs little.
	if wait, ok := errors.AsType[putOff](err); ok && age < patience {
		return river.JobSnooze(spread(max(time.Duration(wait), min(age/4, longestWait))))
	}
	if err != nil && job.Attempt >= job.MaxAttempts {
		w.log.Error("gave up on a webhook event; assent audit export has it",
			"webhook", i+1, "event", job.Args.Event, "position", job.Args.Position, "error", err)
		return w.drop(context.WithoutCancel(ctx), job, unreachable) // the attempt may have used up ctx, and none follows
	}
	return err
}

// deliver makes one attempt. In the log, a webhook goes by its number in the policy.
func (s *Sender) deliver(ctx context.Context, hook policy.Webhook, number int, d delivery) error {
	m, err := s.compose(ctx, d)
	if err != nil || m == nil {
		return err
	}
	l := s.lane(d.Endpoint)
	if err := l.enter(); err != nil {
		return err
	}
	err = s.post(ctx, hook, m)
	switch changed := l.leave(err); {
	case changed && err == nil:
		s.log.Info("a webhook is taking events again", "webhook", number)
	case changed && ctx.Err() == nil:
		s.log.Warn("cannot deliver to a webhook; will keep trying for a day", "webhook", number, "error", err)
	}
	return err
}
