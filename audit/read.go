package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Stored is an entry and its text, fit to be shown or sent where no proof is needed.
type Stored struct {
	Entry
	// Text is exactly what was hashed, unless Redacted is true. That happens only to a policy_loaded
	// in which an earlier release recorded a webhook's whole URL.
	Text     []byte
	Redacted bool
}

func (l *Log) decode(text []byte) (s Stored, err error) {
	s.Text = text
	if err := json.Unmarshal(text, &s.Entry); err != nil || s.PolicyText == "" || l.config.RedactPolicy == nil {
		return s, err
	}
	if redacted := string(l.config.RedactPolicy([]byte(s.PolicyText))); redacted != s.PolicyText {
		s.PolicyText, s.Redacted = redacted, true
		s.Text, err = json.Marshal(s.Entry)
	}
	return s, err
}

// Each visits the selected entries as in [Stored], sealed or not, oldest first, from one snapshot and
// in constant memory. It verifies nothing.
func (l *Log) Each(ctx context.Context, f Filter, visit func(e Entry, text []byte) error) error {
	if err := l.catchUp(ctx, f); err != nil {
		return err
	}
	where, args := f.where()
	rows, _ := l.db.Query(ctx, `SELECT e.body FROM audit_entries e WHERE `+where+` ORDER BY e.id`, planAfresh, args)
	var body []byte
	_, err := pgx.ForEachRow(rows, []any{&body}, func() error {
		s, err := l.decode(body)
		if err != nil {
			return err
		}
		return visit(s.Entry, s.Text)
	})
	if err != nil {
		return fmt.Errorf("read the audit log: %w", err)
	}
	return nil
}

// Entries returns the entries of f.Transaction, oldest first. It returns none if the transaction does not
// match the rest of f, so a viewer cannot tell someone else's transaction from one that does not exist.
func (l *Log) Entries(ctx context.Context, f Filter) (entries []Stored, err error) {
	if f.Transaction == "" {
		return nil, nil
	}
	err = l.Each(ctx, f, func(e Entry, text []byte) error {
		entries = append(entries, Stored{Entry: e, Text: text})
		return nil
	})
	return entries, err
}

// TrailOf is an SQL expression for the texts of a transaction's entries, in order. It scans into a []json.RawMessage.
func TrailOf(transaction string) string {
	return `ARRAY(SELECT body FROM audit_entries WHERE transaction_id = ` + transaction + ` ORDER BY id)`
}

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
