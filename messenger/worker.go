package messenger

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/riverqueue/river"
)

const (
	// turnLength bounds the writing in one turn, and jobLength the whole job. Saving what was sent may
	// go on through an outage of the database, until outageLength is over.
	turnLength   = 10 * time.Second
	jobLength    = 20 * time.Second
	outageLength = 10 * time.Minute

	longestWait    = 2 * time.Second
	longestBackoff = 30 * time.Second
)

// errChatBusy postpones a job until its chat is free. It does not count as a failure.
var errChatBusy = errors.New("another job is writing to the chat")

// A worker puts a job that cannot go on back in the queue, so that one slow chat occupies few workers.
type worker[Args river.JobArgs] struct {
	river.WorkerDefaults[Args]
	work func(context.Context, Args) error
}

func (w *worker[Args]) Work(ctx context.Context, job *river.Job[Args]) error {
	working, cancel := context.WithTimeout(context.WithValue(ctx, runKey{}, run{job.ID, ctx}), jobLength)
	defer cancel()
	err := w.work(working, job.Args)
	if limited, ok := errors.AsType[*RetryAfterError](err); ok {
		return river.JobSnooze(limited.Wait)
	}
	if errors.Is(err, errChatBusy) {
		return river.JobSnooze(waitForChat(job.Metadata))
	}
	return err
}

func (*worker[Args]) Timeout(*river.Job[Args]) time.Duration { return outageLength }

// A run is the attempt at a job that a context belongs to.
type run struct {
	job int64
	// whole outlasts the limits on the job's work. It ends at shutdown, or if another replica takes the job.
	whole context.Context
}

type runKey struct{}

func runOf(ctx context.Context) run { return ctx.Value(runKey{}).(run) }

// waitForChat grows each time that a job is postponed, so that a backlog does not spin. It does not go
// by the job's age, which an outage adds to.
func waitForChat(metadata []byte) time.Duration {
	var counts struct {
		Snoozes int `json:"snoozes"` // kept by River
	}
	_ = json.Unmarshal(metadata, &counts) // it is jsonb, and no count means none
	wait := min(time.Duration(20+80*counts.Snoozes)*time.Millisecond, longestWait)
	return wait/2 + rand.N(wait/2)
}

// NextRetry is much sooner than River's, because somebody is waiting for the card.
func (w *worker[Args]) NextRetry(job *river.Job[Args]) time.Time {
	return time.Now().Add(min(200*time.Millisecond<<min(job.Attempt, 10), longestBackoff))
}
