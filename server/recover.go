package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
)

// maxUnwatched is how long ago a folder may last have watched its database, and still be trusted to
// know of all revoked access. An older one may be a copy, or may have missed a command.
const maxUnwatched = 10 * time.Minute

// A Recovery is what was done about a database that went back in time.
type Recovery struct {
	approval.Voided
	// Unconfirmed lists the access that waits for the operator, since it may have been ended in the lost time.
	Unconfirmed []identity.Access
}

// A cause is why a recovery runs. It is the reason in the audit log.
type cause string

const (
	backupLoaded   cause = "backup"
	operatorSaid   cause = "command"
	databaseBehind cause = "database_behind"
)

// recover makes a database that went back in time safe to serve, and begins a new era. Until that
// last commit the database still counts as behind, so after any failure it is safe to repeat.
// loadPolicy, if set, puts the host's own policy back in force.
func (s *Store) recover(ctx context.Context, why cause, loadPolicy func(ctx context.Context, s *Store, unsure bool) error) (r Recovery, err error) {
	err = pgx.BeginFunc(ctx, s.DB, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('assent recover', 0))`); err != nil {
			return err
		}
		found, err := s.checkHistory(ctx, tx)
		behind := errors.Is(err, errBehind)
		if !behind && (err != nil || why == databaseBehind) { // with no error, another replica has already recovered
			return err
		}
		known := s.memory.position.get()
		sure, err := s.knowsAllThatEnded(ctx, known, found, behind, why)
		if err != nil {
			return err
		}
		if loadPolicy != nil {
			if err := loadPolicy(ctx, s, !sure); err != nil {
				return err
			}
		}
		if r, err = s.voidAll(ctx, sure); err != nil {
			return err
		}
		return s.beginEra(ctx, tx, nextEra(found, known.era, sure), why, known)
	})
	if err != nil {
		return r, fmt.Errorf("void what was open: %w", err)
	}
	s.Audit.ForgetTree()
	return r, nil
}

// knowsAllThatEnded reports whether this folder watched the database through all the time that is lost.
func (s *Store) knowsAllThatEnded(ctx context.Context, known position, found era, behind bool, why cause) (bool, error) {
	watched := known.Folder == s.memory.folder && time.Since(known.WatchedAt) < maxUnwatched &&
		!s.memory.ended.get().ReadAt.IsZero() && known.UnsureAt.Equal(found.UnsureAt) && !s.adoptedLate
	if !watched || behind || why != backupLoaded {
		// If the operator says that time was lost and the folder has not noticed, the folder went back too.
		return watched && behind, nil
	}
	newest, err := s.Audit.Checkpoint(ctx) // a backup of the very latest state, as when moving
	return found.RestoredAt.Equal(known.RestoredAt) && newest.Size == known.CheckpointSize, err
}

func (s *Store) voidAll(ctx context.Context, sure bool) (r Recovery, err error) {
	if err := s.Identities.EndAgain(ctx, s.memory.ended.get().Ended); err != nil {
		return r, err
	}
	if !sure {
		if err := s.Identities.SuspendAll(ctx, identity.Restored); err != nil {
			return r, err
		}
	}
	if r.Voided, err = s.Approvals.Operator.Void(ctx, client.Restored); err != nil {
		return r, err
	}
	r.Unconfirmed, err = s.Identities.Unconfirmed(ctx)
	return r, err
}

// nextEra is later than both the database's and the folder's, whatever this machine's clock says.
func nextEra(found, known era, sure bool) era {
	next := era{time.Now().Truncate(time.Microsecond), found.UnsureAt, found.unsynced || !sure}
	for _, earlier := range []era{found, known} {
		if !next.RestoredAt.After(earlier.RestoredAt) {
			next.RestoredAt = earlier.RestoredAt.Add(time.Microsecond)
		}
	}
	if !sure {
		next.UnsureAt = next.RestoredAt
	}
	return next
}

// beginEra logs the last checkpoint that the folder knew, which shows an auditor how much is missing.
func (s *Store) beginEra(ctx context.Context, tx pgx.Tx, next era, why cause, known position) error {
	if _, err := tx.Exec(ctx, `DROP TABLE IF EXISTS `+unfinished); err != nil {
		return err
	}
	if err := s.saveEra(ctx, tx, next); err != nil {
		return err
	}
	return s.Audit.Append(ctx, tx, audit.Entry{Event: "restored", Actor: audit.System, Reason: string(why), Note: known.Checkpoint})
}
