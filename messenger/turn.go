package messenger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
)

const (
	// turnLength bounds the writing in one turn, and jobLength the whole job. Saving what was sent may
	// go on through an outage of the database, until outageLength is over.
	turnLength   = 10 * time.Second
	jobLength    = 20 * time.Second
	outageLength = 10 * time.Minute
	endWithin    = 2 * time.Second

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
	working, cancel := context.WithTimeout(context.WithValue(ctx, runKey{}, run{job.ID, ctx}), jobLength)
	defer cancel()
	err := w.work(working, job.Args)
	if limited, ok := errors.AsType[*RetryAfterError](err); ok {
		return river.JobSnooze(limited.Wait)
	}
	if errors.Is(err, errNotNow) {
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

// waitForChat grows each time that a job is put off, so that a backlog does not spin. It does not go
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

// inTurn runs write while no other job, on any replica, writes to the chat. If write meets a
// [RetryAfterError] the chat stays closed to all for that long.
//
// A turn is a row that names its job, not a lock: a lock would keep a connection from the pool for as
// long as the messenger takes to answer. It lasts until the job ends it, or stops running.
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

// takeTurn returns the turn's planned end, which tells it from the chat's other turns. A job may take
// up a turn that an earlier attempt of its own has left.
func (m *Messenger) takeTurn(ctx context.Context, channel, chat string) (until time.Time, err error) {
	err = m.db.QueryRow(ctx, `INSERT INTO chat_turns AS t (channel, chat, until, job) VALUES ($1, $2, clock_timestamp() + $3, $4)
		ON CONFLICT (channel, chat) DO UPDATE SET until = excluded.until, job = excluded.job
			WHERE t.job IS NULL AND t.until <= clock_timestamp() OR t.job = excluded.job
		RETURNING until`, channel, chat, turnLength, runOf(ctx).job).Scan(&until)
	if errors.Is(err, pgx.ErrNoRows) {
		return until, errNotNow
	} else if err != nil {
		return until, fmt.Errorf("take a turn in the chat: %w", err)
	}
	return until, nil
}

// endTurn frees the chat after a pause, unless the turn was lost and another has begun.
// An upsert always goes by the index, which an UPDATE of so small a table does not. It does not wait
// for the disk: if it is lost, [FreeChats] ends the turn.
func (m *Messenger) endTurn(ctx context.Context, channel, chat string, until time.Time, pause time.Duration) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endWithin)
	defer cancel()
	_, err := m.db.Exec(ctx, `INSERT INTO chat_turns AS t (channel, chat, until)
		SELECT $1, $2, clock_timestamp() + $4 FROM set_config('synchronous_commit', 'off', true)
		ON CONFLICT (channel, chat) DO UPDATE SET until = excluded.until, job = NULL WHERE t.until = $3`,
		channel, chat, until, pause)
	if err != nil {
		m.log.Warn("cannot free a chat; it is freed once the database is back", "channel", channel, "error", err)
	}
}

// FreeChats ends the turns of jobs that are no longer running, as after a crash. A turn that is
// taken meanwhile has another end, and so is left alone.
func FreeChats(ctx context.Context, db *pgxpool.Pool) error {
	_, err := db.Exec(ctx, `DELETE FROM chat_turns WHERE (channel, chat, until) IN (
		SELECT channel, chat, until FROM chat_turns t
		WHERE job IS NOT NULL AND NOT EXISTS (SELECT FROM river_job WHERE id = t.job AND state = 'running'))`)
	if err != nil {
		return fmt.Errorf("free chats: %w", err)
	}
	return nil
}
