package audit

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"
)

// ErrRestoreUnsealed means that the log has gone back in time, and its newest checkpoint does not yet cover
// the entry that says so. A witness that was shown that checkpoint would take the restore for a rewrite.
var ErrRestoreUnsealed = errors.New("a restore has yet to be sealed")

// A Consistency is what a witness needs to compare the log with a checkpoint that it kept.
type Consistency struct {
	Checkpoint Checkpoint
	// Proof is RFC 6962's, from the witness's size. It is empty unless that is above 0 and below the checkpoint's.
	Proof tlog.TreeProof
	// Restore is nil if there was none in the period.
	Restore *ProvenEntry
}

// A ProvenEntry is an entry's text, with RFC 6962's proof that it is in a checkpoint's tree.
type ProvenEntry struct {
	Text     []byte
	Position int64
	Proof    tlog.RecordProof
}

// Consistency returns, from one snapshot, the newest checkpoint, the proof that leads to it from the log's first size
// entries, and the last restored entry after since. It returns a [Fault] if the stored tree is not the signed one:
// otherwise a log that had lost its leaves could go on showing its last checkpoint.
func (l *Log) Consistency(ctx context.Context, size int64, since time.Time) (c Consistency, err error) {
	err = pgx.BeginTxFunc(ctx, l.db, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if c.Checkpoint, err = l.notary.newest(ctx, tx); err != nil {
			return err
		}
		tree := c.Checkpoint.tree
		stored := edge{size: tree.N}
		if stored.hashes, err = readHashes(ctx, tx, leafRange{0, tree.N}.cover(nil, nil)); err != nil {
			return err
		}
		if stored.tree() != tree {
			return Fault("the stored tree is not the one that the newest checkpoint signs: run assent audit verify")
		}
		if 0 < size && size < tree.N {
			if c.Proof, err = tlog.ProveTree(tree.N, size, storedHashes(ctx, tx)); err != nil {
				return err
			}
		}
		c.Restore, err = lastRestore(ctx, tx, tree, since)
		return err
	})
	return c, err
}

func lastRestore(ctx context.Context, db querier, tree tlog.Tree, since time.Time) (*ProvenEntry, error) {
	var (
		r       ProvenEntry
		waiting bool
	)
	err := db.QueryRow(ctx, `WITH restores AS MATERIALIZED (
			SELECT id, body FROM audit_entries WHERE transaction_id IS NULL AND event = 'restored' AND at > $1)
		SELECT body, coalesce(position, 0), position IS NULL FROM restores LEFT JOIN audit_leaves ON entry_id = id
		WHERE position < $2 OR position IS NULL AND id IN (SELECT entry_id FROM audit_unsealed)
		ORDER BY id DESC LIMIT 1`, planAfresh, since, tree.N).Scan(&r.Text, &r.Position, &waiting)
	var e Entry
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case waiting:
		return nil, ErrRestoreUnsealed
	case json.Unmarshal(r.Text, &e) != nil || e.Event != "restored": // no other entry's text may leave this way
		return nil, Fault("an entry is filed as a restore, but is not one: run assent audit verify")
	}
	r.Proof, err = tlog.ProveRecord(tree.N, r.Position, storedHashes(ctx, db))
	return &r, err
}

// storedHashes is [readHashes] for package tlog.
func storedHashes(ctx context.Context, db querier) tlog.HashReaderFunc {
	return func(indexes []int64) ([]tlog.Hash, error) {
		subtrees := make([]leafRange, len(indexes))
		for i, index := range indexes {
			level, n := tlog.SplitStoredHashIndex(index)
			subtrees[i] = leafRange{n << level, (n + 1) << level}
		}
		return readHashes(ctx, db, subtrees)
	}
}
