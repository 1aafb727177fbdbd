// Package migrations contains the database schema. A released file is never edited: add another.
package migrations

import (
	"context"
	"embed"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed *.sql
var files embed.FS

// Apply brings the schema up to date. Any number of processes may call it at once.
// It refuses a database that a newer release has migrated.
func Apply(ctx context.Context, db *pgxpool.Pool) error {
	if err := applyOurs(ctx, db); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	if err := applyRivers(ctx, db); err != nil {
		return fmt.Errorf("migrate the job queue: %w", err)
	}
	return nil
}

func applyOurs(ctx context.Context, db *pgxpool.Pool) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(db), files, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	defer func() { _ = provider.Close() }()
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("the database has schema %d and this program knows only %d: upgrade assent", stored, known)
	}
	return err
}

// applyRivers migrates River's tables under a lock, since River takes none of its own.
func applyRivers(ctx context.Context, db *pgxpool.Pool) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	lockTx, err := db.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = lockTx.Rollback(ctx) }()
	if _, err := lockTx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('assent migrate jobs', 0))`); err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}
