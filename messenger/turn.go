package messenger

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

const (
	// turnLength bounds the work of one turn, and turnLease is how long a crash in one holds up
	// its chat. The gap between them is for saving what was done.
	turnLength = 10 * time.Second
	turnLease  = 15 * time.Second
	saveWithin = 2 * time.Second

	longestWait    = 2 * time.Second
	longestBackoff = 30 * time.Second
)

// errNotNow puts a job back to wait for its chat, and is no failure.
var errNotNow = errors.New("the chat is taken")

// A worker never waits: a job that cannot go on goes back to the queue, so that one slow chat
// holds one worker at most.
type worker[Args river.JobArgs] struct {
	river.WorkerDefaults[Args]
	work func(context.Context, Args) error
}

func (w *worker[Args]) Work(ctx context.Context, job *river.Job[Args]) error {
	err := w.work(ctx, job.Args)
	if limited, ok := errors.AsType[*RetryAfterError](err); ok {
		return river.JobSnooze(limited.Wait)
	}
	if errors.Is(err, errNotNow) {
		// The longer a job has queued, the less often it looks, so that a backlog does not spin.
		wait := min(20*time.Millisecond+time.Since(job.CreatedAt).Abs()/8, longestWait)
		return river.JobSnooze(wait/2 + rand.N(wait/2))
	}
	return err
}

// NextRetry is much sooner than River's, because somebody is waiting for the card.
func (w *worker[Args]) NextRetry(job *river.Job[Args]) time.Time {
	return time.Now().Add(min(200*time.Millisecond<<min(job.Attempt, 10), longestBackoff))
}

// inTurn runs write while no other job, on any replica, writes to the chat. If write meets a
// [RetryAfterError] the chat stays closed to all for that long.
//
// A turn is a row with an end, not a lock: a lock would keep a connection from the pool for as long
// as the messenger takes to answer.
func (m *Messenger) inTurn(ctx context.Context, channel, chat string, write func(context.Context, Channel) error) error {
	ch, err := m.channel(channel)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, turnLength)
	defer cancel()
	until, err := m.takeTurn(ctx, channel, chat)
	if err != nil {
		return err
	}
	err = write(ctx, ch)
	var pause time.Duration
	if limited, ok := errors.AsType[*RetryAfterError](err); ok {
		pause = limited.Wait
	}
	m.endTurn(ctx, channel, chat, until, pause)
	return err
}

func (m *Messenger) takeTurn(ctx context.Context, channel, chat string) (until time.Time, err error) {
	err = m.db.QueryRow(ctx, `INSERT INTO chat_turns AS t (channel, chat, until) VALUES ($1, $2, clock_timestamp() + $3)
		ON CONFLICT (channel, chat) DO UPDATE SET until = excluded.until WHERE t.until <= clock_timestamp()
		RETURNING until`, channel, chat, turnLease).Scan(&until)
	if errors.Is(err, pgx.ErrNoRows) {
		return until, errNotNow
	} else if err != nil {
		return until, fmt.Errorf("take a turn in the chat: %w", err)
	}
	return until, nil
}

// endTurn frees the chat after a pause, unless the turn has run out and another has begun.
// An upsert always goes by the index, which an UPDATE of so small a table does not.
func (m *Messenger) endTurn(ctx context.Context, channel, chat string, until time.Time, pause time.Duration) {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	_, err := m.db.Exec(ctx, `INSERT INTO chat_turns AS t (channel, chat, until) VALUES ($1, $2, clock_timestamp() + $4)
		ON CONFLICT (channel, chat) DO UPDATE SET until = excluded.until WHERE t.until = $3`,
		channel, chat, until, pause)
	if err != nil {
		m.log.Warn("cannot free a chat; it frees itself in "+turnLease.String(), "channel", channel, "error", err)
	}
}

// afterwards returns a context for saving what has already happened in a chat, even at shutdown.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), saveWithin)
}
