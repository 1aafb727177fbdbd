package audit

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// These reads are for those who follow the log as it is sealed. They go by position in the tree: unlike
// row ids, positions commit in order, so a reader that remembers one misses nothing.

// SealedEntry returns the entry at a position of the tree, or a [Fault] if this host did not write it.
func (l *Log) SealedEntry(ctx context.Context, position int64) (Stored, error) {
	var e storedEntry
	err := l.db.QueryRow(ctx, `SELECT body, key_id, mac FROM audit_leaves JOIN audit_entries ON id = entry_id WHERE position = $1`,
		position).Scan(&e.body, &e.keyID, &e.mac)
	if err != nil {
		return Stored{}, err
	}
	if !l.wrote(e.body, e.keyID, e.mac) {
		return Stored{}, Fault("this host did not write it: run assent audit verify")
	}
	return l.decode(e.body)
}

// A Status says how far the log has got. It changes whenever an entry is committed or sealed.
type Status struct {
	Sealed, Unsealed int64
	// Lag is the age of the oldest unsealed entry.
	Lag time.Duration
}

// Status takes one query, whose cost does not grow with the sealed part of the log.
func (l *Log) Status(ctx context.Context) (s Status, err error) {
	err = l.db.QueryRow(ctx, `SELECT (SELECT coalesce(max(position) + 1, 0) FROM audit_leaves), waiting,
			greatest(now() - (SELECT at FROM audit_entries WHERE id = oldest), '0')
		FROM (SELECT count(*), min(entry_id) FROM audit_unsealed) queue (waiting, oldest)`).Scan(&s.Sealed, &s.Unsealed, &s.Lag)
	if err != nil {
		return Status{}, fmt.Errorf("read the audit log's status: %w", err)
	}
	return s, nil
}

// A SealedEvent is the outline of a sealed entry.
type SealedEvent struct {
	Position int64
	Event    string
	// Failure is the text of a delivery_failed entry.
	Failure []byte
	// SinceStep is how long its step had been open. It is set only for an answer and for a step's first
	// delivery: a second card may have been asked for much later.
	SinceStep *time.Duration
}

// SealedEvents returns the events at positions from up to, but not including, to.
func SealedEvents(ctx context.Context, db querier, from, to int64) ([]SealedEvent, error) {
	rows, _ := db.Query(ctx, `SELECT position, event, CASE WHEN event = 'delivery_failed' THEN body END,
			CASE WHEN event IN ('approved', 'denied', 'delivered') THEN (
				SELECT CASE WHEN s.event = 'step_started' THEN e.at - s.at END FROM audit_entries s
				WHERE s.transaction_id = e.transaction_id AND s.id < e.id
					AND (s.event = 'step_started' OR s.event = 'delivered' AND e.event = 'delivered')
				ORDER BY s.id DESC LIMIT 1) END
		FROM audit_leaves, LATERAL (SELECT * FROM audit_entries WHERE id = entry_id OFFSET 0) e
		WHERE position >= $1 AND position < $2 ORDER BY position`, from, to)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[SealedEvent])
}

// CheckpointOf returns the stored checkpoint of a size, and when the next was signed, or nil if it is the newest.
func (l *Log) CheckpointOf(ctx context.Context, size int64) (c Checkpoint, next *time.Time, err error) {
	err = l.db.QueryRow(ctx, `SELECT size, signed_at, note, (SELECT signed_at FROM audit_checkpoints WHERE size > $1 ORDER BY size LIMIT 1)
		FROM audit_checkpoints WHERE size = $1`, size).Scan(&c.Size, &c.Time, &c.Note, &next)
	return c, next, err
}
