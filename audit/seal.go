package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"
)

const (
	maxBatch = 2000
	// sealLock is the advisory lock that admits one sealer at a time. It spells "sealer".
	sealLock = 0x7365616c6572
)

// Seal adds every entry that was committed before the call to the tree and the search tables. A batch
// is one commit, and no signature leaves the host before that commit, so after any failure it is safe
// to repeat. It returns a [Fault] if the stored tree is not the one last signed.
func (l *Log) Seal(ctx context.Context) error {
	var more bool
	var size int64
	err := l.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM audit_unsealed), coalesce(max(size), 0) FROM audit_checkpoints`).Scan(&more, &size)
	if err == nil {
		err = l.awaitTurn(ctx)
	}
	if err == nil {
		defer l.sealing.Release(1)
		more = more || l.sealer.mustAnnounce(size)
	}
	for more && err == nil {
		more, err = l.sealBatch(ctx)
	}
	if err != nil {
		return fmt.Errorf("seal the audit log: %w", err)
	}
	return nil
}

// awaitTurn gives up as soon as lockSealer does, so that a sealer which is stuck does not make pages hang.
func (l *Log) awaitTurn(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if l.sealing.Acquire(ctx, 1) != nil {
		return errors.New("another batch is still being sealed")
	}
	return nil
}

// sealBatch commits one batch, and reports whether it was full. The caller has acquired l.sealing.
func (l *Log) sealBatch(ctx context.Context) (full bool, err error) {
	var newest Checkpoint
	err = pgx.BeginTxFunc(ctx, l.db, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		b, err := l.extend(ctx, tx, l.sealer.seen)
		if err != nil {
			return err
		}
		if newest, full = b.newest, b.taken == maxBatch; l.sealer.mustAnnounce(newest.Size) {
			return l.sealer.OnCheckpoint(ctx, tx, newest)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	if l.sealer.seen = newest.tree; l.sealer.OnCheckpoint != nil {
		l.sealer.announced = newest.Size
	}
	return full, nil
}

// extend seals one batch in tx, onto a tree that must begin with seen. No other process can seal until tx ends.
func (l *Log) extend(ctx context.Context, tx pgx.Tx, seen tlog.Tree) (*sealingBatch, error) {
	b, err := l.takeBatch(ctx, tx)
	if err != nil {
		return nil, err
	}
	if b.tree.tree() != b.newest.tree {
		return nil, Fault("the stored tree is not the one that the newest checkpoint signs: run assent audit verify")
	}
	if err := extends(ctx, tx, b.newest.tree, seen); err != nil {
		return nil, err
	}
	return b, l.storeBatch(ctx, tx, b)
}

// sealWithin seals all that waits, as part of a change that must not be seen without its own entry in the tree.
// It returns the newest checkpoint.
func (l *Log) sealWithin(ctx context.Context, tx pgx.Tx) (Checkpoint, error) {
	for {
		b, err := l.extend(ctx, tx, tlog.Tree{})
		if err != nil {
			return Checkpoint{}, fmt.Errorf("seal the audit log: %w", err)
		}
		if b.taken < maxBatch {
			return b.newest, nil
		}
	}
}

// A sealingBatch is the stored tree and what is about to be added to it.
type sealingBatch struct {
	newest Checkpoint
	tree   edge
	// taken counts the entries that have left the queue, including any that are refused.
	taken  int
	leaves []leafRow
	search searchRows
}

// A leafRow is a new row of audit_leaves.
type leafRow struct {
	entry int64
	hash  tlog.Hash
}

const (
	// The first timeout frees the lock of a replica that freezes or is cut off. Sequential scans are turned off
	// because a plan is cached, and one made for a new log's empty tables would go on reading them whole.
	lockSealer = `SELECT set_config('idle_in_transaction_session_timeout', '10s', true), set_config('lock_timeout', '10s', true),
		set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true), pg_advisory_xact_lock($1)`

	// storedEdge reads the [edge]: one complete subtree for each bit that is set in the tree's size.
	storedEdge = `SELECT size, ARRAY(
			SELECT (SELECT substr(hash || parents, 32*level + 1, 32) FROM audit_leaves WHERE position = (size >> level << level) - 1)
			FROM generate_series(62, 0, -1) level WHERE (size >> level) & 1 = 1 ORDER BY level DESC)
		FROM (SELECT coalesce(max(position) + 1, 0) AS size FROM audit_leaves) tree`

	// takeWaiting removes entries from the queue, and returns them with the earlier entries of their
	// transactions. It leaves an entry under an unknown key for a replica with a newer key file. The rest
	// of that entry's transaction waits too, or it would be sealed out of order.
	takeWaiting = `WITH queued AS MATERIALIZED (
			SELECT id, key_id = ANY ($1) AS known, transaction_id FROM audit_entries
			WHERE id = ANY (ARRAY(SELECT entry_id FROM audit_unsealed ORDER BY entry_id LIMIT $2))
		), taken AS (
			DELETE FROM audit_unsealed WHERE entry_id = ANY (ARRAY(
				SELECT id FROM queued WHERE known
				AND coalesce(transaction_id, '') NOT IN (SELECT transaction_id FROM queued WHERE NOT known AND transaction_id IS NOT NULL)))
			RETURNING entry_id)
		SELECT id, body, key_id, mac, id IN (SELECT entry_id FROM taken),
			(SELECT true FROM audit_leaves WHERE hash = sha256('\x00' || body)) IS NOT NULL
		FROM audit_entries WHERE id = ANY (ARRAY(SELECT entry_id FROM taken UNION ALL
			SELECT unnest(ARRAY(SELECT id FROM audit_entries WHERE transaction_id = q.transaction_id)) FROM (SELECT DISTINCT transaction_id FROM queued) q))
		ORDER BY id`
)

// takeBatch waits for the sealers' lock, and reads the next batch in the same round trip.
func (l *Log) takeBatch(ctx context.Context, tx pgx.Tx) (*sealingBatch, error) {
	var keyIDs []string
	for _, key := range l.config.Keys {
		keyIDs = append(keyIDs, key.ID)
	}
	var b sealingBatch
	var reads pgx.Batch
	reads.Queue(lockSealer, sealLock)
	reads.Queue(newestCheckpoint).QueryRow(func(row pgx.Row) (err error) {
		b.newest, err = l.notary.scanNewest(row)
		return err
	})
	reads.Queue(storedEdge).QueryRow(func(row pgx.Row) error {
		var hashes [][]byte
		err := row.Scan(&b.tree.size, &hashes)
		for _, hash := range hashes {
			b.tree.hashes = append(b.tree.hashes, toHash(hash))
		}
		return err
	})
	reads.Queue(takeWaiting, keyIDs, maxBatch).Query(func(rows pgx.Rows) error { return l.admit(&b, rows) })
	return &b, tx.SendBatch(ctx, &reads).Close()
}

// admit adds to b the taken entries that this host wrote and that are not in the tree yet. The rest
// stay in the database with no leaf, where [Log.Verify] finds them.
func (l *Log) admit(b *sealingBatch, rows pgx.Rows) error {
	var (
		id            int64
		s             storedEntry
		taken, inTree bool
		admitted      = map[tlog.Hash]bool{}
		trails        = map[string]trail{}
	)
	_, err := pgx.ForEachRow(rows, []any{&id, &s.body, &s.keyID, &s.mac, &taken, &inTree}, func() error {
		e, hash := trailEntry{row: id}, tlog.RecordHash(s.body)
		genuine := json.Unmarshal(s.body, &e.Entry) == nil && l.wrote(s.body, s.keyID, s.mac)
		if taken {
			b.taken++
		}
		if taken && (!genuine || e.Blanked != nil || inTree || admitted[hash]) {
			l.sealer.logger().Error("an audit entry is forged or a copy, and was not sealed: run assent audit verify", "row", id)
			return nil
		}
		t := append(trails[e.Transaction], e) //nolint:gocritic // stored back below
		// A sealed entry may be under a newer key than this replica has.
		if (genuine || inTree) && e.Transaction != "" {
			trails[e.Transaction] = t
		}
		if taken {
			admitted[hash], b.leaves = true, append(b.leaves, leafRow{id, hash})
			l.addSearchRows(&b.search, t)
		}
		return nil
	})
	return err
}

// storeBatch writes b's leaves and search rows, and a checkpoint that becomes b.newest.
func (l *Log) storeBatch(ctx context.Context, tx pgx.Tx, b *sealingBatch) (err error) {
	if len(b.leaves) == 0 {
		return nil
	}
	var positions, entries []int64
	var hashes, parents [][]byte
	for _, leaf := range b.leaves {
		positions, entries = append(positions, b.tree.size), append(entries, leaf.entry)
		hashes, parents = append(hashes, leaf.hash[:]), append(parents, b.tree.add(leaf.hash))
	}
	if b.newest, err = l.notary.checkpoint(b.tree.tree()); err != nil {
		return err
	}
	var writes pgx.Batch
	writes.Queue(`WITH leaves AS (INSERT INTO audit_leaves SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bytea[], $4::bytea[]))
		INSERT INTO audit_checkpoints (size, note) VALUES ($5, $6) RETURNING signed_at`,
		positions, entries, hashes, parents, b.newest.Size, b.newest.Note,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&b.newest.Time) })
	b.search.queueInsert(&writes)
	return tx.SendBatch(ctx, &writes).Close()
}

// extends returns a [Fault] unless the stored hashes prove that tree begins with old.
func extends(ctx context.Context, db querier, tree, old tlog.Tree) error {
	if old.N == 0 || old == tree {
		return nil
	}
	fork := faultf("the log no longer begins with the %d entries that this process saw sealed", old.N)
	if old.N >= tree.N {
		return fork
	}
	proof, err := tlog.ProveTree(tree.N, old.N, storedHashes(ctx, db))
	if err == nil && tlog.CheckTree(proof, tree.N, tree.Hash, old.N, old.Hash) != nil {
		return fork
	}
	return err
}
