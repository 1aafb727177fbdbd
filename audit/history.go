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

// ForgetTree lets the sealer go on from a log that no longer extends the one that it saw.
// Call it only once the loss is itself in the log.
func (l *Log) ForgetTree() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sealing = sealing{config: l.sealing.config}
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

// HasEntries is [HasCheckpoint] for entries.
func HasEntries(ctx context.Context, db querier, entries []Bookmark) (has bool, err error) {
	if len(entries) == 0 {
		return true, nil
	}
	err = db.QueryRow(ctx, `SELECT bool_and(EXISTS (SELECT FROM audit_entries WHERE id = b.row AND mac = decode(b.mac, 'base64')))
		FROM jsonb_to_recordset($1) b (row bigint, mac text)`, entries).Scan(&has)
	if err != nil {
		return false, fmt.Errorf("look for recent entries: %w", err)
	}
	return has, nil
}

// SealedEntry returns the text of the entry at a position of the tree, or a [Fault] if this host did not write it.
func (l *Log) SealedEntry(ctx context.Context, position int64) ([]byte, error) {
	var e storedEntry
	err := l.db.QueryRow(ctx, `SELECT body, key_id, mac FROM audit_leaves JOIN audit_entries ON id = entry_id WHERE position = $1`,
		position).Scan(&e.body, &e.keyID, &e.mac)
	if err == nil && !l.wrote(e.body, e.keyID, e.mac) {
		return nil, Fault("this host did not write it: run assent audit verify")
	}
	return e.body, err
}
