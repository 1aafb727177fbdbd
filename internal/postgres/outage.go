package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/internal/wait"
)

// Postgres's codes for a server that answers, but cannot store anything.
const (
	diskFull = "53100"
	readOnly = "25006"
)

// diskProbe makes Postgres write a temporary file of about 100 kB, and reports whether it takes writes.
// A small insert would prove less: it fits in pages that are already on the disk.
const diskProbe = `SELECT count(*) > 0 AND current_setting('transaction_read_only') = 'off' FROM generate_series(1, 8000)`

// CheckWritable returns nil if a database takes writes, and has room on its disk.
func CheckWritable(ctx context.Context, db *pgxpool.Pool) error {
	var writable bool
	var probe pgx.Batch // one transaction, which the setting does not outlast
	probe.Queue(`SELECT set_config('work_mem', '64kB', true)`)
	probe.Queue(diskProbe).QueryRow(func(row pgx.Row) error { return row.Scan(&writable) })
	if err := db.SendBatch(ctx, &probe).Close(); err != nil {
		return fmt.Errorf("test the database's disk: %w", err)
	}
	if !writable {
		return &pgconn.PgError{Severity: "ERROR", Code: readOnly, Message: "the database is read-only"}
	}
	return nil
}

// Unavailable reports whether err means that the database cannot be used now, so that the same call may work
// later. The call may or may not have taken effect.
func Unavailable(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection lost, rolled back, out of resources, shutting down, I/O error, read-only standby.
		return slices.Contains([]string{"08", "40", "53", "57", "58"}, refusal.Code[:2]) || refusal.Code == readOnly
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// WhyUnavailable names the cause of an [Unavailable] error, in a sentence that any caller may be shown.
func WhyUnavailable(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch {
		case refusal.Code == diskFull:
			return "The disk of the host's database is full."
		case refusal.Code == readOnly:
			return "The host's database is read-only: it is a standby, or its disk is full."
		case refusal.Code[:2] == "53":
			return "The host's database is out of memory, connections or another resource."
		case refusal.Code[:2] == "58":
			return "The host's database cannot read or write its files."
		}
	}
	return "The host cannot reach its database."
}

// Repeat runs work again and again, with a pause, until ctx ends. It logs a failure at most once a minute.
func Repeat(ctx context.Context, log *slog.Logger, what string, pause time.Duration, work func(context.Context) error) {
	var logged time.Time
	for ctx.Err() == nil {
		if err := work(ctx); err != nil && ctx.Err() == nil && time.Since(logged) > time.Minute {
			log.Warn("cannot "+what+"; will keep trying", "error", err)
			logged = time.Now()
		}
		wait.Sleep(ctx, pause)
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
		if !wait.Sleep(ctx, retryAfter) {
			return err
		}
	}
}
