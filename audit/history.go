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
