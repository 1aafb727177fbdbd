package telegram

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"assent/internal/wait"
)

const (
	lockEvery = 500 * time.Millisecond
	pingEvery = 5 * time.Second // well within the session's idle timeout
)

// asOnlyPoller waits until no other replica polls for this bot, and runs poll. It ends poll's
// context if the lock is lost. The lock dies with its connection, so a crash frees it at once.
func (b *Bot) asOnlyPoller(ctx context.Context, poll func(context.Context) error) error {
	pooled, err := b.DB.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("connect for the poller's lock: %w", err)
	}
	conn := pooled.Hijack()
	defer func() { _ = conn.Close(ctx) }() // closes the socket even if ctx has ended
	if err := b.awaitLock(ctx, conn); err != nil {
		return fmt.Errorf("take the poller's lock: %w", err)
	}

	ctx, stop := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		stop(fmt.Errorf("keep the poller's lock: %w", keepAlive(ctx, conn)))
	}()
	stop(poll(ctx))
	<-done
	return context.Cause(ctx)
}

func (b *Bot) awaitLock(ctx context.Context, conn *pgx.Conn) error {
	// A holder that is frozen, or cut off from Postgres, stops pinging and so loses the lock.
	if _, err := conn.Exec(ctx, `SET idle_session_timeout = '15s'`); err != nil {
		return err
	}
	botID, _, _ := strings.Cut(b.token, ":")
	return wait.Poll(ctx, lockEvery, func() (held bool, err error) {
		attempt, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		err = conn.QueryRow(attempt, `SELECT pg_try_advisory_lock(hashtextextended('telegram poller', $1::text::bigint))`, botID).Scan(&held)
		return held, err
	})
}

// keepAlive returns when the connection is lost. Between pings it blocks in a read, and so learns at once
// if Postgres closes the session.
func keepAlive(ctx context.Context, conn *pgx.Conn) error {
	for {
		idle, cancel := context.WithTimeout(ctx, pingEvery)
		err := conn.PgConn().WaitForNotification(idle) // none ever comes
		cancel()
		if pgconn.Timeout(err) {
			ping, cancel := context.WithTimeout(ctx, callTimeout)
			err = conn.Ping(ping)
			cancel()
		}
		if err != nil {
			return err
		}
	}
}
