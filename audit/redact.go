package audit

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/jackc/pgx/v5"

	"assent/audit/event"
)

const redactedEvent = "redacted"

// A Redaction takes something out of entries. The tree keeps the hash of each as it was sealed, so no checkpoint changes.
type Redaction struct {
	// Entry records it. Its event, id and count are filled in.
	Entry Entry
	Targets
	// Blank removes what must go, and nothing that the search columns are made of. It is not given redactions' own entries.
	Blank func(*Entry)
}

// Targets are whole transactions, and the rows of entries that belong to none.
type Targets struct {
	Transactions []string
	Rows         []int64
}

// Affected returns what blank would change among the entries that contain any of some texts. It reads the whole log.
func (l *Log) Affected(ctx context.Context, texts []string, blank func(*Entry)) (t Targets, err error) {
	var (
		row  int64
		body []byte
	)
	rows, _ := l.db.Query(ctx, `SELECT id, body FROM audit_entries
		WHERE EXISTS (SELECT FROM unnest($1::text[]) text WHERE position(convert_to(text, 'UTF8') IN body) > 0)`, texts)
	_, err = pgx.ForEachRow(rows, []any{&row, &body}, func() error {
		switch e, changed, _ := blanked(body, blank); {
		case changed && e.Transaction == "":
			t.Rows = append(t.Rows, row)
		case changed:
			t.Transactions = append(t.Transactions, e.Transaction)
		}
		return nil
	})
	if err != nil {
		return Targets{}, fmt.Errorf("search the audit log: %w", err)
	}
	slices.Sort(t.Transactions)
	t.Transactions = slices.Compact(t.Transactions)
	return t, nil
}

func blanked(body []byte, blank func(*Entry)) (e Entry, changed bool, err error) {
	var before Entry
	if err := errors.Join(json.Unmarshal(body, &before), json.Unmarshal(body, &e)); err != nil || e.Event == redactedEvent {
		return e, false, err
	}
	blank(&e)
	return e, !reflect.DeepEqual(before, e), nil
}

// Redact blanks entries, makes their search rows again, and seals its own entry, all in the caller's database transaction,
// which must have locked the transactions. If nothing changes it adds no entry. It returns a [Fault] if any of the targets'
// entries was altered, since a new MAC would vouch for that.
func (l *Log) Redact(ctx context.Context, tx pgx.Tx, r Redaction) (blanked int, err error) {
	if _, err := l.sealWithin(ctx, tx); err != nil { // which also keeps the sealer from indexing what is about to go
		return 0, err
	}
	r.Entry.Event, r.Entry.ID = redactedEvent, rand.Text()
	trails, err := l.blankedTrails(ctx, tx, r)
	if err != nil || len(trails) == 0 {
		return 0, err
	}
	if r.Entry.Entries, err = l.rewrite(ctx, tx, trails, r.Entry.ID); err != nil {
		return 0, fmt.Errorf("blank audit entries: %w", err)
	}
	if err := l.Append(ctx, tx, r.Entry); err != nil {
		return 0, err
	}
	_, err = l.sealWithin(ctx, tx)
	return r.Entry.Entries, err
}

// blankedTrails returns the trails that change, as they will be.
func (l *Log) blankedTrails(ctx context.Context, tx pgx.Tx, r Redaction) (trails []trail, err error) {
	var (
		row    int64
		stored storedEntry
		leaf   []byte
	)
	rows, _ := tx.Query(ctx, `SELECT id, body, key_id, mac, (SELECT hash FROM audit_leaves WHERE entry_id = id) FROM audit_entries
		WHERE transaction_id = ANY ($1) OR id = ANY ($2) ORDER BY transaction_id, id`, r.Transactions, r.Rows)
	_, err = pgx.ForEachRow(rows, []any{&row, &stored.body, &stored.keyID, &stored.mac, &leaf}, func() error {
		e, changed, err := blanked(stored.body, r.Blank)
		if err != nil || !l.wrote(stored.body, stored.keyID, stored.mac) || leafOf(stored.body) != toHash(leaf) {
			return faultf("row %d of audit_entries is not as the host sealed it: run assent audit verify", row)
		}
		if id := hashedID(e); changed {
			e.ID, e.Blanked = hex.EncodeToString(id[:]), &event.Blanked{By: r.Entry.ID, Leaf: leaf}
		}
		if last := len(trails) - 1; last < 0 || e.Transaction == "" || trails[last][0].Transaction != e.Transaction {
			trails = append(trails, nil)
		}
		trails[len(trails)-1] = append(trails[len(trails)-1], trailEntry{e, row})
		return nil
	})
	return slices.DeleteFunc(trails, func(t trail) bool {
		return !slices.ContainsFunc(t, func(e trailEntry) bool { return e.blankedBy(r.Entry.ID) })
	}), err
}

func (e trailEntry) blankedBy(redaction string) bool {
	return e.Blanked != nil && e.Blanked.By == redaction
}

func (l *Log) rewrite(ctx context.Context, tx pgx.Tx, trails []trail, redaction string) (blanked int, err error) {
	var (
		ids                  []int64
		bodies, macs, places [][]byte
		search               searchRows
	)
	for _, t := range trails {
		places = append(places, placeOf(t[0].Entry))
		for i, e := range t {
			if l.addSearchRows(&search, t[:i+1]); !e.blankedBy(redaction) {
				continue
			}
			body, err := json.Marshal(e.Entry)
			if err != nil {
				return 0, err
			}
			ids, bodies, macs = append(ids, e.row), append(bodies, body), append(macs, l.signingKey().mac(body))
		}
	}
	var batch pgx.Batch
	batch.Queue(allowRewrite)
	batch.Queue(`UPDATE audit_entries e SET body = n.body, mac = n.mac, key_id = $4, redaction = $5
		FROM unnest($1::bigint[], $2::bytea[], $3::bytea[]) n (id, body, mac) WHERE e.id = n.id`, ids, bodies, macs, l.signingKey().ID, redaction)
	batch.Queue(`WITH words AS (DELETE FROM audit_words WHERE place = ANY ($1)) DELETE FROM audit_endings WHERE place = ANY ($1)`, places)
	search.queueInsert(&batch)
	return len(ids), tx.SendBatch(ctx, &batch).Close()
}
