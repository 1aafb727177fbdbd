package audit

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// allowRewrite lets this database transaction past the triggers that keep entries and search rows append-only.
const allowRewrite = `SELECT set_config('assent.rewrite', 'on', true)`

// TakeOver continues under l's keys the log that old has kept. Each sealed entry that old can vouch for gets a new MAC,
// and a keys_revoked entry is sealed under l's signature. No entry's text changes, and so no hash in the tree does.
// Once tx commits, nothing that old's keys can make is accepted.
func (l *Log) TakeOver(ctx context.Context, tx pgx.Tx, old *Log) error {
	last, err := old.sealWithin(ctx, tx)
	if err != nil {
		return err
	}
	if err := l.vouchFor(ctx, tx, old); err != nil {
		return fmt.Errorf("give the entries new MACs: %w", err)
	}
	handover := Entry{Event: "keys_revoked", Actor: System, KeyID: l.signingKey().ID, AuditKey: l.PublicKey(), Note: string(last.Note)}
	if err := l.Append(ctx, tx, handover); err != nil {
		return err
	}
	bridge := New(l.config) // for this one batch, the newest checkpoint is the old key's
	bridge.notary.verifier = old.notary.verifier
	_, err = bridge.extend(ctx, tx, last.tree)
	return err
}

// vouchFor leaves an altered entry with its wrong MAC, where [Log.Verify] still finds it.
func (l *Log) vouchFor(ctx context.Context, tx pgx.Tx, old *Log) error {
	const pageSize = 5000
	if _, err := tx.Exec(ctx, allowRewrite); err != nil {
		return err
	}
	for key, after := l.signingKey(), int64(-1); ; {
		var (
			row  int64
			e    storedEntry
			ids  []int64
			macs [][]byte
		)
		rows, _ := tx.Query(ctx, `SELECT position, id, body, key_id, mac FROM audit_leaves JOIN audit_entries ON id = entry_id
			WHERE position > $1 ORDER BY position LIMIT $2`, after, pageSize)
		read, err := pgx.ForEachRow(rows, []any{&after, &row, &e.body, &e.keyID, &e.mac}, func() error {
			if old.wrote(e.body, e.keyID, e.mac) {
				ids, macs = append(ids, row), append(macs, key.mac(e.body))
			}
			return nil
		})
		if err != nil || read.RowsAffected() == 0 {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE audit_entries e SET key_id = $1, mac = n.mac FROM unnest($2::bigint[], $3::bytea[]) n (id, mac) WHERE e.id = n.id`, key.ID, ids, macs)
		if err != nil {
			return err
		}
	}
}
