package audit

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// HasCheckpoint reports whether db still has a checkpoint that it once had. None is ever deleted,
// so a database that lacks one has gone back in time.
func HasCheckpoint(ctx context.Context, db querier, c Checkpoint) (has bool, err error) {
	err = db.QueryRow(ctx, `SELECT $1::bigint = 0 OR EXISTS (SELECT FROM audit_checkpoints WHERE size = $1 AND note = $2)`, c.Size, c.Note).Scan(&has)
	if err != nil {
		return false, fmt.Errorf("look for a checkpoint: %w", err)
	}
	return has, nil
}

// AccessChanges returns the host's own enrolled, unenrolled and credential_revoked entries after a row
// of the log, and the last row that it read. They are written under one lock, so their rows commit in order.
func (l *Log) AccessChanges(ctx context.Context, afterRow int64) (entries []Entry, lastRow int64, err error) {
	var (
		stored storedEntry
		id     int64
	)
	lastRow = afterRow
	rows, _ := l.db.Query(ctx, `SELECT id, body, key_id, mac FROM audit_entries
		WHERE event IN ('enrolled', 'unenrolled', 'credential_revoked') AND id > $1 ORDER BY id`, afterRow)
	_, err = pgx.ForEachRow(rows, []any{&id, &stored.body, &stored.keyID, &stored.mac}, func() error {
		var e Entry
		if l.wrote(stored.body, stored.keyID, stored.mac) && json.Unmarshal(stored.body, &e) == nil {
			entries, lastRow = append(entries, e), id
		}
		return nil
	})
	if err != nil {
		return nil, afterRow, fmt.Errorf("read changes of access: %w", err)
	}
	return entries, lastRow, nil
}

// A Bookmark names one stored entry.
type Bookmark struct {
	Row int64  `json:"row"`
	MAC []byte `json:"mac"`
}

// Newest returns bookmarks of the last few entries, sealed or not. Rows commit out of order, so the
// last commit need not be the last row.
func (l *Log) Newest(ctx context.Context) ([]Bookmark, error) {
	rows, _ := l.db.Query(ctx, `SELECT id, mac FROM audit_entries ORDER BY id DESC LIMIT 32`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Bookmark])
}

// HasEntries is [HasCheckpoint] for entries. One that has been blanked since has another MAC.
func HasEntries(ctx context.Context, db querier, entries []Bookmark) (has bool, err error) {
	if len(entries) == 0 {
		return true, nil
	}
	err = db.QueryRow(ctx, `SELECT bool_and(EXISTS (SELECT FROM audit_entries WHERE id = b.row AND (mac = decode(b.mac, 'base64') OR redaction IS NOT NULL AND event <> 'redacted')))
		FROM jsonb_to_recordset($1) b (row bigint, mac text)`, entries).Scan(&has)
	if err != nil {
		return false, fmt.Errorf("look for recent entries: %w", err)
	}
	return has, nil
}

// KeysInUse returns the ids of the key of the newest entry in db, and of the key that the last rotation
// brought in. Either is "" if there is no such entry. They differ while a replica has yet to restart.
func KeysInUse(ctx context.Context, db querier) (newest, rotated string, err error) {
	err = db.QueryRow(ctx, `WITH rotations AS MATERIALIZED (SELECT id, key_id FROM audit_entries WHERE transaction_id IS NULL AND event IN ('key_rotated', 'keys_revoked'))
		SELECT coalesce((SELECT key_id FROM audit_entries ORDER BY id DESC LIMIT 1), ''),
			coalesce((SELECT key_id FROM rotations ORDER BY id DESC LIMIT 1), '')`).Scan(&newest, &rotated)
	if err != nil {
		return "", "", fmt.Errorf("read the audit log: %w", err)
	}
	return newest, rotated, nil
}
