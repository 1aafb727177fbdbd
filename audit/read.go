package audit

import (
	"context"
	"encoding/json"
	"fmt"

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
