package postgres

import (
	"context"
	"log/slog"
	"time"
)

// Repeat runs work again and again, with a pause, until ctx ends. It logs a failure at most once a minute.
func Repeat(ctx context.Context, log *slog.Logger, what string, pause time.Duration, work func(context.Context) error) {
	var logged time.Time
	for ctx.Err() == nil {
		if err := work(ctx); err != nil && ctx.Err() == nil && time.Since(logged) > time.Minute {
			log.Warn("cannot "+what+"; will keep trying", "error", err)
			logged = time.Now()
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// Insist runs a write that must not be lost, such as the record that a message has gone out. It tries once even
// if ctx has ended, and retries for as long as the database is [Unavailable] and ctx lasts.
func Insist(ctx context.Context, write func(context.Context) error) error {
	const attemptWithin, retryAfter = 5 * time.Second, 100 * time.Millisecond
	for {
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), attemptWithin)
		err := write(attempt)
		cancel()
		if !Unavailable(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(retryAfter):
		}
	}
}
