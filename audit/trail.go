package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A Trail is one transaction's entries, checked against the host's key and the newest checkpoint.
type Trail struct {
	Entries []Stored
	// Sealed counts those that are proved to be in the tree of TreeSize entries.
	Sealed   int
	TreeSize int64
	// Fault is "" if each entry is genuine, none is missing, and each sealed one is in the signed tree, in order.
	Fault string
}

// Trail reads and checks a transaction's entries. Written is how many the caller knows it to have had by
// now. The log alone cannot show that one is missing, short of [Log.Verify].
func (l *Log) Trail(ctx context.Context, transaction string, written int) (t Trail, err error) {
	err = l.snapshot(ctx, func(tx pgx.Tx) error { return l.readTrail(ctx, tx, transaction, written, &t) })
	if fault, ok := errors.AsType[Fault](err); ok {
		t.Fault = string(fault)
	} else if err != nil {
		return Trail{}, fmt.Errorf("read a transaction's entries: %w", err)
	}
	return t, nil
}

func (l *Log) readTrail(ctx context.Context, tx pgx.Tx, transaction string, written int, t *Trail) error {
	var (
		position *int64
		waiting  bool
		proof    inclusion
		seen     = map[string]bool{}
	)
	rows, _ := tx.Query(ctx, `SELECT `+entryColumns+`, (SELECT position FROM audit_leaves WHERE entry_id = e.id),
			EXISTS (SELECT FROM audit_unsealed WHERE entry_id = e.id)
		FROM audit_entries e WHERE transaction_id = $1 ORDER BY id`, storable(transaction))
	err := l.eachRow(rows, func(e Stored) error {
		e.Altered = e.Altered || seen[e.ID] || position == nil && !waiting // a copy, or put in past the sealer
		seen[e.ID], t.Entries = true, append(t.Entries, e)
		if position != nil {
			proof.Positions, proof.Leaves = append(proof.Positions, *position), append(proof.Leaves, leafOf(e.Text))
		}
		return nil
	}, &position, &waiting)
	switch altered := slices.IndexFunc(t.Entries, func(e Stored) bool { return e.Altered }); {
	case err != nil:
		return err
	case altered >= 0:
		return faultf("entry %d of this transaction was edited, or does not belong to it", altered+1)
	case len(t.Entries) < written:
		return faultf("the log has only %d of this transaction's %d entries", len(t.Entries), written)
	}
	newest, err := l.notary.newest(ctx, tx)
	if t.TreeSize = newest.Size; err != nil || len(proof.Positions) == 0 {
		return err
	}
	if proof.Others, err = readHashes(ctx, tx, proof.gaps(newest.Size)); err != nil {
		return err
	}
	if !proof.proves(newest.tree) {
		return Fault("the entries are not in the signed tree in this order")
	}
	t.Sealed = len(proof.Positions)
	return nil
}

// Involves is [Filter.Viewer] for one trail. It goes only by genuine entries.
func (t Trail) Involves(person string) bool {
	return slices.ContainsFunc(t.Entries, func(e Stored) bool {
		_, parties := tagsOf(e.Entry)
		return !e.Altered && person != "" && (e.Requester == person || slices.Contains(parties, tags("person", person)[0]))
	})
}
