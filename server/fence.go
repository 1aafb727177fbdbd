package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/approval/identity"
	"assent/internal/postgres"
	"assent/internal/wait"
)

// Until a restore has voided what was open, its database contains approvals that may have been used.
// Two things keep every host and command out of it.
const (
	// restoreLock is an advisory lock that a restore takes exclusively, and that all other connections share.
	restoreLock = `hashtextextended('assent restore', 0)`
	// unfinished is a table that exists from before a restore loads anything until it has voided
	// all that was open. It outlasts the lock, so a restore may die at any point.
	unfinished = "assent_restore_unfinished"
	// revoking is the same for a revocation of the keys.
	revoking = "assent_revocation_unfinished"
)

// leaveWithin is how long a restore waits for the connections of a host that has just stopped.
const leaveWithin = 2 * time.Second

// A restoringError refuses a connection.
type restoringError string

func (e restoringError) Error() string { return string(e) }

// Unwrap makes it the outage that Postgres reports during its own recovery, so that callers try again.
func (restoringError) Unwrap() error { return &pgconn.PgError{Code: "57P03"} }

// admit refuses a new connection during a restore. No restore can begin while an admitted connection is open.
func admit(ctx context.Context, conn *pgx.Conn) error {
	var free bool
	if err := conn.QueryRow(ctx, `SELECT pg_try_advisory_lock_shared(`+restoreLock+`)`).Scan(&free); err != nil {
		return err
	}
	if !free {
		return restoringError("a restore, an upgrade or a revocation of keys is running on this database: wait for it to end")
	}
	if begun, err := hasTable(ctx, conn, revoking); begun || err != nil {
		return cmp.Or(err, error(restoringError("a revocation of the host's keys has not finished: run assent keys rotate --revoke again")))
	}
	return refuseHalfRestored(ctx, conn)
}

// alone gives work a store that is only connected, while every other process is shut out of the database.
func alone(ctx context.Context, cfg Config, advice string, work func(*Store) error) (err error) {
	s := &Store{}
	defer func() { err = errors.Join(postgres.ExplainDenied(err, s.url), s.Close()) }()
	if err := s.connect(ctx, cfg, toRestore); err != nil {
		return err
	}
	lock, err := shutOthersOut(ctx, s.DB, advice)
	if err != nil {
		return err
	}
	defer letOthersIn(ctx, lock)
	return work(s)
}

// shutOthersOut keeps every other process out of the database until the returned connection is closed.
// If others stay connected, it fails with advice as the message.
func shutOthersOut(ctx context.Context, db *pgxpool.Pool, advice string) (*pgx.Conn, error) {
	pooled, err := db.Acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("connect to Postgres: %w", err)
	}
	conn, began := pooled.Hijack(), time.Now()
	// It never queues for the lock, which would refuse the new connections of a host that is serving.
	err = wait.Poll(ctx, pollEvery, func() (alone bool, err error) {
		err = conn.QueryRow(ctx, `SELECT pg_try_advisory_lock(`+restoreLock+`)`).Scan(&alone)
		if err == nil && !alone && time.Since(began) > leaveWithin {
			err = errors.New(advice)
		}
		return alone, err
	})
	if err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

// letOthersIn unlocks before it closes, since Postgres ends a session only some time after that.
func letOthersIn(ctx context.Context, conn *pgx.Conn) {
	_, _ = conn.Exec(ctx, `SELECT pg_advisory_unlock(`+restoreLock+`)`)
	_ = conn.Close(ctx)
}

func refuseHalfRestored(ctx context.Context, db identity.Querier) error {
	begun, err := hasTable(ctx, db, unfinished)
	if !begun {
		return err
	}
	if requireHost(ctx, db) != nil {
		return restoringError("a restore into this database has not finished: run assent restore FILE again")
	}
	return restoringError("a restore into this database has not finished: run assent restore --void")
}
