package messenger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/internal/jobs"
)

// waitForTurn is how long a job waits for another on this replica. Postponing it would cost more.
const waitForTurn = 50 * time.Millisecond

// turns lets one job at a time, on any replica, write to a chat.
//
// A turn is a row that names its job, not a lock: a lock would keep a connection from the pool for as long as
// the messenger takes to answer. Nothing records the end of a turn. It is over once its job is no longer running,
// whether that finished or crashed. The replica that ran the job knows so a little sooner than River's table does.
type turns struct {
	db *pgxpool.Pool

	mu     sync.Mutex
	byChat map[chatKey]*localTurn
}

type chatKey struct{ channel, chat string }

// A localTurn is what this replica knows of its latest turn in a chat.
type localTurn struct {
	// until is the turn's planned end, which tells it from the chat's other turns.
	until time.Time
	done  chan struct{} // closed once its job has stopped writing
}

// inTurn runs write while no other job writes to the chat. If write gives a [RetryAfterError], no job may
// write there for that long.
func (m *Messenger) inTurn(ctx context.Context, channel, chat string, write func(context.Context, Channel) error) error {
	ch, err := m.channel(channel)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, turnLength)
	defer cancel()
	key := chatKey{channel, chat}
	turn, err := m.turns.takeLocally(key)
	if err != nil {
		return err
	}
	defer m.turns.release(key, turn)
	if err := m.turns.take(ctx, key, turn); err != nil {
		return err
	}
	err = write(ctx, ch)
	if limited, ok := errors.AsType[*RetryAfterError](err); ok {
		if err := m.turns.pause(ctx, key, turn, limited.Wait); err != nil {
			m.log.Warn("cannot pause a chat that is rate limited", "channel", channel, "error", err)
		}
	}
	return err
}

// takeLocally returns a turn that still has the until of this replica's previous one.
func (t *turns) takeLocally(key chatKey) (*localTurn, error) {
	for timeout := time.After(waitForTurn); ; {
		t.mu.Lock()
		previous, turn := t.byChat[key], &localTurn{done: make(chan struct{})}
		if previous == nil || previous.isDone() {
			if t.byChat[key] = turn; previous != nil {
				turn.until = previous.until
			}
			t.mu.Unlock()
			return turn, nil
		}
		t.mu.Unlock()
		select {
		case <-previous.done:
		case <-timeout:
			return nil, errChatBusy
		}
	}
}

// release remembers a turn for a while, for the chat's next job on this replica.
func (t *turns) release(key chatKey, turn *localTurn) {
	close(turn.done)
	time.AfterFunc(turnLength, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.byChat[key] == turn {
			delete(t.byChat, key)
		}
	})
}

func (l *localTurn) isDone() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

// take replaces a pause that is over, this replica's previous turn, one that an earlier attempt at the same job
// left, or one whose job is not running. The subquery reads that turn and its job from one snapshot, and so
// does not match a turn that has begun since.
func (t *turns) take(ctx context.Context, key chatKey, turn *localTurn) error {
	err := t.db.QueryRow(ctx, `INSERT INTO chat_turns AS t (channel, chat, until, job) VALUES ($1, $2, clock_timestamp() + $3, $4)
		ON CONFLICT (channel, chat) DO UPDATE SET until = excluded.until, job = excluded.job
			WHERE CASE WHEN t.job IS NULL THEN t.until <= clock_timestamp() ELSE t.until = $5 OR t.job = excluded.job
				OR t.until = (SELECT until FROM chat_turns seen WHERE (channel, chat) = ($1, $2) AND NOT `+jobs.IsRunning(`seen.job`)+`) END
		RETURNING until`, key.channel, key.chat, turnLength, runOf(ctx).job, turn.until).Scan(&turn.until)
	if errors.Is(err, pgx.ErrNoRows) {
		return errChatBusy
	} else if err != nil {
		return fmt.Errorf("take a turn in the chat: %w", err)
	}
	return nil
}

// pause replaces a turn by a row with no job, unless another turn has begun meanwhile.
func (t *turns) pause(ctx context.Context, key chatKey, turn *localTurn, wait time.Duration) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, err := t.db.Exec(ctx, `UPDATE chat_turns SET until = clock_timestamp() + $4, job = NULL WHERE (channel, chat, until) = ($1, $2, $3)`,
		key.channel, key.chat, turn.until, wait)
	return err
}
