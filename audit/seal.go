package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"
)

const (
	sealEvery = 200 * time.Millisecond
	sealBatch = 2000
	// sealLock is the advisory lock that elects the sealer of each batch. It spells "sealer".
	sealLock = 0x7365616c6572
)

// SealerConfig is what [Log.RunSealer] needs.
type SealerConfig struct {
	// Log is told of refused entries and of failures. It defaults to [slog.Default].
	Log *slog.Logger
	// OnCheckpoint, if set, runs in the database transaction that stores a checkpoint. Its error
	// undoes the batch, which is tried again. It also runs, in a transaction of its own, when the
	// newest checkpoint is another process's, so it must bear repeats.
	OnCheckpoint func(ctx context.Context, tx pgx.Tx, c Checkpoint) error
}

// sealing is what a process knows of sealing, apart from the database.
type sealing struct {
	config SealerConfig
	// seen is the largest committed tree that this process has met. It signs none that forks from it.
	seen tlog.Tree
	// announced is the size of the last checkpoint for which OnCheckpoint has committed.
	announced int64
}

// RunSealer seals committed entries until ctx ends. Every replica runs one; they take turns.
func (l *Log) RunSealer(ctx context.Context, cfg SealerConfig) {
	l.mu.Lock()
	l.sealing.config = cfg
	l.mu.Unlock()
	tick := time.NewTicker(sealEvery)
	defer tick.Stop()
	for reported := ""; ; {
		switch err := l.sealAndAnnounce(ctx); {
		case err == nil:
			reported = ""
		case ctx.Err() == nil && err.Error() != reported:
			reported = err.Error()
			cfg.logger().Error("cannot seal the audit log; will keep trying", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

// sealAndAnnounce also passes on what was sealed with no OnCheckpoint, as a short command does.
func (l *Log) sealAndAnnounce(ctx context.Context) error {
	if err := l.Seal(ctx); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	announce := l.sealing.config.OnCheckpoint
	if announce == nil {
		return nil
	}
	var size int64
	if err := l.db.QueryRow(ctx, `SELECT coalesce(max(size), 0) FROM audit_checkpoints`).Scan(&size); err != nil || size == l.sealing.announced {
		return err
	}
	c, err := l.Checkpoint(ctx)
	if err == nil {
		err = l.inTurn(ctx, func(tx pgx.Tx) error { return announce(ctx, tx, c) })
	}
	if err == nil {
		l.sealing.announced = c.Size
	}
	return err
}

// inTurn runs do in a database transaction that shuts out every other sealer.
func (l *Log) inTurn(ctx context.Context, do func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, l.db, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		// A replica that freezes or is cut off must not keep the lock.
		if _, err := tx.Exec(ctx, `SELECT set_config('idle_in_transaction_session_timeout', '10s', true), pg_advisory_xact_lock($1)`, sealLock); err != nil {
			return err
		}
		return do(tx)
	})
}

func (c SealerConfig) logger() *slog.Logger { return cmp.Or(c.Log, slog.Default()) }

// Seal gives every entry that was committed before the call its place in the tree. A batch's
// leaves and checkpoint are one commit, and no signature leaves the host before that, so after any
// failure it is safe to repeat. It returns a [Fault] if the stored tree is not the one last signed.
func (l *Log) Seal(ctx context.Context) error {
	keyIDs := make([]string, len(l.keys))
	for i, key := range l.keys {
		keyIDs[i] = key.ID
	}
	for {
		var waiting bool
		if err := l.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM audit_unsealed)`).Scan(&waiting); err != nil {
			return fmt.Errorf("seal the audit log: %w", err)
		} else if !waiting {
			return nil
		}
		if taken, err := l.sealOnce(ctx, keyIDs); err != nil {
			return fmt.Errorf("seal the audit log: %w", err)
		} else if taken < sealBatch {
			return nil
		}
	}
}

// sealOnce commits one batch, and returns how many entries it took from the queue.
func (l *Log) sealOnce(ctx context.Context, keyIDs []string) (taken int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var tree *edge
	announced := l.sealing.announced
	err = l.inTurn(ctx, func(tx pgx.Tx) error {
		if tree, err = l.signedEdge(ctx, tx); err != nil {
			return err
		}
		batch, err := l.takeWaiting(ctx, tx, keyIDs)
		if err != nil {
			return err
		}
		taken = len(batch)
		if batch, err = l.admit(ctx, tx, batch); err != nil || len(batch) == 0 {
			return err
		}
		if l.sealing.config.OnCheckpoint != nil {
			announced = tree.size + int64(len(batch))
		}
		return l.extend(ctx, tx, tree, batch)
	})
	if err == nil {
		l.sealing.seen, l.sealing.announced = tree.tree(), announced
	}
	return taken, err
}

// signedEdge returns the stored tree, if it is exactly what the newest checkpoint says.
func (l *Log) signedEdge(ctx context.Context, tx pgx.Tx) (*edge, error) {
	newest, err := l.notary().newest(ctx, tx)
	if err != nil {
		return nil, err
	}
	var leaves int64
	if err := tx.QueryRow(ctx, `SELECT coalesce(max(position) + 1, 0) FROM audit_leaves`).Scan(&leaves); err != nil {
		return nil, err
	}
	tree, err := readEdge(ctx, tx, newest.Size)
	if err != nil {
		return nil, err
	}
	if leaves != newest.Size || tree.tree() != newest.tree {
		return nil, Fault("the stored tree is not the one that the newest checkpoint signs: run assent audit verify")
	}
	return tree, extends(ctx, tx, newest.tree, l.sealing.seen)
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
	proof, err := tlog.ProveTree(tree.N, old.N, tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) {
		subtrees := make([]span, len(indexes))
		for i, index := range indexes {
			level, n := tlog.SplitStoredHashIndex(index)
			subtrees[i] = span{n << level, (n + 1) << level}
		}
		return readHashes(ctx, db, subtrees)
	}))
	if err == nil && tlog.CheckTree(proof, tree.N, tree.Hash, old.N, old.Hash) != nil {
		return fork
	}
	return err
}

// A candidate is an entry on its way into the tree.
type candidate struct {
	id      int64
	hash    tlog.Hash
	genuine bool
}

// takeWaiting leaves an entry under an unknown key in the queue, for a replica with a newer key file.
// The rest of its transaction waits with it, or they would be sealed out of order.
func (l *Log) takeWaiting(ctx context.Context, tx pgx.Tx, keyIDs []string) ([]candidate, error) {
	rows, _ := tx.Query(ctx, `WITH queued AS MATERIALIZED (
			SELECT e.id, e.key_id = ANY ($1) AS known, e.transaction_id FROM (SELECT entry_id FROM audit_unsealed ORDER BY entry_id LIMIT $2) q,
			LATERAL (SELECT id, key_id, transaction_id FROM audit_entries WHERE id = q.entry_id OFFSET 0) e
		), taken AS (
			DELETE FROM audit_unsealed WHERE entry_id = ANY (ARRAY(
				SELECT id FROM queued WHERE known
				AND coalesce(transaction_id, '') NOT IN (SELECT transaction_id FROM queued WHERE NOT known AND transaction_id IS NOT NULL)))
			RETURNING entry_id)
		SELECT id, body, key_id, mac FROM audit_entries WHERE id = ANY (ARRAY(SELECT entry_id FROM taken)) ORDER BY id`, keyIDs, sealBatch)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c candidate, err error) {
		var body, mac []byte
		var keyID string
		err = row.Scan(&c.id, &body, &keyID, &mac)
		c.hash, c.genuine = tlog.RecordHash(body), l.wrote(body, keyID, mac)
		return c, err
	})
}

// admit returns the candidates that this host wrote and that are not in the tree yet. The rest
// stay in the database with no leaf, where [Log.Verify] finds them.
func (l *Log) admit(ctx context.Context, tx pgx.Tx, batch []candidate) (admitted []candidate, err error) {
	hashes := make([][]byte, len(batch))
	for i := range batch {
		hashes[i] = batch[i].hash[:]
	}
	sealed := map[tlog.Hash]bool{}
	var hash []byte
	rows, _ := tx.Query(ctx, `SELECT hash FROM audit_leaves WHERE hash = ANY ($1)`, pgx.QueryExecModeCacheDescribe, hashes)
	if _, err := pgx.ForEachRow(rows, []any{&hash}, func() error { sealed[toHash(hash)] = true; return nil }); err != nil {
		return nil, err
	}
	for _, c := range batch {
		if !c.genuine || sealed[c.hash] {
			l.sealing.config.logger().Error("an audit entry is forged or a copy, and was not sealed: run assent audit verify", "row", c.id)
			continue
		}
		sealed[c.hash], admitted = true, append(admitted, c)
	}
	return admitted, nil
}

func (l *Log) extend(ctx context.Context, tx pgx.Tx, tree *edge, batch []candidate) error {
	_, copyErr := tx.CopyFrom(ctx, pgx.Identifier{"audit_leaves"}, []string{"position", "entry_id", "hash", "parents"},
		pgx.CopyFromSlice(len(batch), func(i int) ([]any, error) {
			position := tree.size
			return []any{position, batch[i].id, batch[i].hash[:], tree.add(batch[i].hash)}, nil
		}))
	c, err := l.notary().checkpoint(tree.tree())
	if err := errors.Join(copyErr, err); err != nil {
		return err
	}
	err = tx.QueryRow(ctx, `INSERT INTO audit_checkpoints (size, note) VALUES ($1, $2) RETURNING signed_at`, c.Size, c.Note).Scan(&c.Time)
	if announce := l.sealing.config.OnCheckpoint; err == nil && announce != nil {
		return announce(ctx, tx, c)
	}
	return err
}
