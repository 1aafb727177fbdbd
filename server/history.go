package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rowauth"
	"assent/audit"
)

// A database can go back in time: a restore, a provider's point-in-time recovery, a failover that loses
// commits. To notice, a host records in its data folder how far the database has advanced.

// An era is the time between two recoveries. The table history has the present one.
type era struct {
	// RestoredAt is when the last recovery was, or zero.
	RestoredAt time.Time `json:"restored_at,omitzero"`
	// UnsureAt is the last recovery that could not know which access had been ended.
	UnsureAt time.Time `json:"unsure_at,omitzero"`
	// unsynced is set from such a recovery until a policy file has been loaded.
	unsynced bool
}

type historyRow struct {
	only, synced         bool
	restoredAt, unsureAt zeronull.Timestamptz
}

var historySchema = rowauth.Schema[historyRow]{
	Table: "history", Key: []string{"only_row"}, Signed: []string{"restored_at", "unsure_at", "synced"},
	Fields: func(r *historyRow) []any { return []any{&r.only, &r.restoredAt, &r.unsureAt, &r.synced} },
	Name:   func(*historyRow) string { return "the last recovery" },
}

func (s *Store) readEra(ctx context.Context, db identity.Querier) (era, error) {
	row, err := s.history.Find(ctx, db, func(historyRow) bool { return true }, `true`)
	return era{time.Time(row.restoredAt), time.Time(row.unsureAt), !row.synced}, err
}

func (s *Store) saveEra(ctx context.Context, db identity.Querier, e era) error {
	return s.history.Save(ctx, db, historyRow{true, !e.unsynced, zeronull.Timestamptz(e.RestoredAt), zeronull.Timestamptz(e.UnsureAt)})
}

// A position is how far the database is known to have advanced.
type position struct {
	era
	CheckpointSize int64  `json:"checkpoint_size"`
	Checkpoint     string `json:"checkpoint"`
	// Entries are the newest in the log.
	Entries []audit.Bookmark `json:"entries,omitempty"`
	// Recent has the newest irreversible changes, which no checkpoint may cover yet. A database loses
	// its last commits first, so a few are enough.
	Recent []approval.Revision `json:"recent,omitempty"`
	// Folder and WatchedAt say where and until when the database was watched. They tell this folder
	// from an old copy of it.
	Folder    string    `json:"folder"`
	WatchedAt time.Time `json:"watched_at"`
}

const (
	maxRecent = 64
	// heartbeat is how often WatchedAt is renewed when nothing else changes.
	heartbeat = time.Minute
)

// endedAccess is the access that has been revoked, according to one era's audit log up to Row.
type endedAccess struct {
	identity.Ended
	RestoredAt time.Time `json:"restored_at,omitzero"`
	Row        int64     `json:"row"`
	// ReadAt is zero until the log has been read once.
	ReadAt time.Time `json:"read_at"`
}

// folderMemory is what a data folder records about its database.
type folderMemory struct {
	folder     string
	position   *savedValue[position]
	ended      *savedValue[endedAccess]
	redactions *savedValue[[]pastRedaction]
}

func openMemory(cfg Config, origin string) (*folderMemory, error) {
	folder, folderErr := filepath.Abs(cfg.Data)
	reached, reachedErr := openSavedValue[position](cfg, "position.json", origin)
	ended, endedErr := openSavedValue[endedAccess](cfg, "ended-access.json", origin)
	redactions, redactionsErr := openSavedValue[[]pastRedaction](cfg, "redactions.json", origin)
	return &folderMemory{folder, reached, ended, redactions}, errors.Join(folderErr, reachedErr, endedErr, redactionsErr)
}

// committed is [approval.Config.Committed].
func (m *folderMemory) committed(r approval.Revision) {
	m.position.update(func(p position) position {
		p.Recent = append(slices.Clone(p.Recent[max(0, len(p.Recent)+1-maxRecent):]), r)
		return p
	})
}

// errBehind refuses connections to a database that has gone back in time, until the host has recovered.
const errBehind = restoringError("the database lacks changes that this host has seen committed: it went back in time, and what was open in it has yet to be voided")

// checkHistory returns the database's era, or errBehind. A later era than the remembered one means
// that another process has already recovered.
func (s *Store) checkHistory(ctx context.Context, db identity.Querier) (era, error) {
	known := s.memory.position.get() // first, so that all of it was committed before the reads below
	now, err := s.readEra(ctx, db)
	switch {
	case errors.Is(err, rowauth.ErrNoRow), err == nil && now.RestoredAt.Before(known.RestoredAt):
		return now, errBehind
	case err != nil || now.RestoredAt.After(known.RestoredAt):
		return now, err
	}
	hasCheckpoint, checkpointErr := audit.HasCheckpoint(ctx, db, audit.Checkpoint{Size: known.CheckpointSize, Note: []byte(known.Checkpoint)})
	hasEntries, entriesErr := audit.HasEntries(ctx, db, known.Entries)
	lost, lostErr := approval.Lost(ctx, db, known.Recent)
	if err = cmp.Or(checkpointErr, entriesErr, lostErr); err == nil && (lost || !hasCheckpoint || !hasEntries) {
		err = errBehind
	}
	return now, err
}

// remember brings the folder's memory up to date with the database, unless that gives errBehind.
func (s *Store) remember(ctx context.Context) (era, error) {
	now, err := s.checkHistory(ctx, s.DB)
	if err != nil {
		return now, err
	}
	newest, err := s.Audit.Checkpoint(ctx) // first, so that every revocation that it covers is read below
	if errors.As(err, new(audit.Fault)) {
		newest, err = audit.Checkpoint{}, nil // the sealer reports that
	}
	entries, entriesErr := s.Audit.Newest(ctx)
	if err = cmp.Or(err, entriesErr); err == nil {
		err = s.rememberEnded(ctx, now)
	}
	if err != nil {
		return now, fmt.Errorf("record the database's position: %w", err)
	}
	known := s.memory.position.get()
	if now.RestoredAt.After(known.RestoredAt) || newest.Size > known.CheckpointSize || newerThan(entries, known.Entries) ||
		time.Since(known.WatchedAt) > heartbeat || known.Folder != s.memory.folder {
		s.memory.position.update(func(p position) position {
			if now.RestoredAt.After(p.RestoredAt) {
				p = position{era: now}
			}
			if now.RestoredAt.Equal(p.RestoredAt) && newest.Size > p.CheckpointSize {
				p.CheckpointSize, p.Checkpoint = newest.Size, string(newest.Note)
			}
			if now.RestoredAt.Equal(p.RestoredAt) && newerThan(entries, p.Entries) {
				p.Entries = entries
			}
			p.Folder, p.WatchedAt = s.memory.folder, time.Now()
			return p
		})
	}
	return now, nil
}

// newerThan reports whether one reading of the newest entries has a row that an earlier one could not see.
func newerThan(read, earlier []audit.Bookmark) bool {
	return slices.ContainsFunc(read, func(b audit.Bookmark) bool {
		return len(earlier) == 0 || b.Row > earlier[len(earlier)-1].Row && !slices.ContainsFunc(earlier, func(e audit.Bookmark) bool { return e.Row == b.Row })
	})
}

// revoked is [approval.Config.Revoked]. If it fails, the host's next check of the database does the same work.
func (s *Store) revoked(ctx context.Context) { _, _ = s.remember(ctx) }

func (s *Store) rememberEnded(ctx context.Context, now era) error {
	before := s.memory.ended.get()
	from := before.Row
	if !before.RestoredAt.Equal(now.RestoredAt) {
		from = 0 // a recovered log uses the lost rows' numbers again
	}
	ended, row, err := s.Identities.ReadEnded(ctx, before.Ended, from)
	if err != nil || !before.ReadAt.IsZero() && before.RestoredAt.Equal(now.RestoredAt) && row == before.Row {
		return err
	}
	s.memory.ended.update(func(stored endedAccess) endedAccess {
		if stored.RestoredAt.After(now.RestoredAt) || stored.RestoredAt.Equal(now.RestoredAt) && stored.Row > row {
			return stored // another process has read further
		}
		return endedAccess{ended, now.RestoredAt, row, time.Now()}
	})
	return nil
}
