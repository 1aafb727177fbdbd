package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/approval/identity"
	"assent/audit"
)

// Schema 6 had no MACs on rows. Signing them vouches for whatever is there, so it happens once: someone
// who can write to the database must not be able to trigger it again by removing the MACs.

// needsMACs reports whether a host has used the database, and its rows have yet to be signed.
func needsMACs(ctx context.Context, db identity.Querier) (bool, error) {
	used, err := hasRows(ctx, db, audit.Table) // first: a new host writes history before any entry
	if err != nil || !used {
		return false, err
	}
	signed, err := hasRows(ctx, db, historySchema.Table)
	return !signed, err
}

// upgrade migrates and signs an older database while nothing else is connected to it: a replica of the
// older release would go on writing rows with no MAC.
func (s *Store) upgrade(ctx context.Context, cfg Config) (err error) {
	if needed, err := needsMACs(ctx, s.DB); err != nil || !needed {
		return err
	}
	s.DB.Reset()
	alone := &Store{url: s.url}
	if alone.DB, err = newPool(ctx, s.url, nil); err != nil {
		return err
	}
	defer alone.DB.Close()
	return pgx.BeginFunc(ctx, alone.DB, func(turn pgx.Tx) error {
		if _, err := turn.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('assent upgrade', 0))`); err != nil {
			return err
		}
		if needed, err := needsMACs(ctx, alone.DB); err != nil || !needed { // another replica was first
			return err
		}
		return alone.upgradeAlone(ctx, cfg)
	})
}

func (s *Store) upgradeAlone(ctx context.Context, cfg Config) error {
	if err := s.loadKeys(ctx, cfg, toCommand); err != nil {
		return err
	}
	if s.signedBefore() {
		return errors.New("this database's rows have no MACs, although this host has signed them before: it went back in time, or was altered. " +
			"If you trust it, stop every replica and run assent restore --void")
	}
	if err := identity.NoteRowsSigned(s.KeyFile, false); err != nil { // a trial, before anything changes
		return fmt.Errorf("the upgrade has to be noted in the key file, which cannot be replaced: %w\n"+
			"Run assent keys list once with --data naming a writable copy of it, and then give every replica that copy", err)
	}
	lock, err := shutOthersOut(ctx, s.DB, "this release has to upgrade the database while no other is connected to it: stop every replica, and try again")
	if err != nil {
		return err
	}
	defer letOthersIn(ctx, lock)
	cfg.Log.Info("upgrading the database; this happens once, and reads every transaction")
	if err := s.load(ctx, cfg, toRestore); err != nil {
		return err
	}
	if err := s.signRows(ctx); err != nil {
		return err
	}
	_, err = s.remember(ctx)
	return err
}

func (s *Store) signedBefore() bool {
	return s.Keys.SignsRows() || !s.memory.position.get().WatchedAt.IsZero()
}

// signRows signs all rows or none.
func (s *Store) signRows(ctx context.Context) error {
	err := pgx.BeginFunc(ctx, s.DB, func(tx pgx.Tx) error {
		if err := s.Approvals.Policies.RedactOld(ctx, tx); err != nil {
			return err
		}
		if err := s.Rows.Adopt(ctx, tx); err != nil {
			return err
		}
		return s.saveEra(ctx, tx, era{})
	})
	if err == nil {
		err = identity.NoteRowsSigned(s.KeyFile, true)
	}
	if err != nil {
		return fmt.Errorf("upgrade the database: %w", err)
	}
	return nil
}
