package audit

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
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

// planAfresh has Postgres plan a query for its values: the best plan for a rare one is the worst for a common one.
const planAfresh = pgx.QueryExecModeCacheDescribe

// maxRows is the most rows that one call of [Log.List] returns.
const maxRows = 1000

// ErrCursor means that a cursor did not come from [Log.List].
var ErrCursor = errors.New("that is not a position in the audit log; start again from the newest page")

// A Row is a transaction, or an entry that belongs to none.
type Row struct {
	// Cursor asks [Log.List] for the rows after this one. It stays valid as the log grows.
	Cursor string
	// Head is the `created` entry, or the entry that belongs to no transaction.
	Head Entry
	// End is the transaction's ending, if it has one.
	End *Entry
	// ApprovedBy lists the actors whose approvals counted, in order.
	ApprovedBy []string
}

// List returns up to limit matching rows, newest first, from the top or after the row whose cursor is before.
// What they say is read from the entries' own text, not from the search columns.
func (l *Log) List(ctx context.Context, f Filter, before string, limit int) ([]Row, error) {
	if limit < 1 || limit > maxRows {
		return nil, fmt.Errorf("list the audit log: ask for 1 to %d rows, not %d", maxRows, limit)
	}
	place, err := parseCursor(before)
	if err != nil {
		return nil, err
	}
	if err := l.catchUp(ctx, f); err != nil {
		return nil, err
	}
	s := f.search(place)
	rows, _ := l.db.Query(ctx, `SELECT h.place, h.body, ARRAY(
			SELECT body FROM audit_entries WHERE transaction_id = h.transaction_id
			AND event IN ('approved', 'granted', 'confirmed', 'declined', 'expired', 'failed') ORDER BY id)
		FROM audit_entries h WHERE h.place = ANY (ARRAY(`+s.places()+` GROUP BY place ORDER BY place DESC LIMIT `+s.arg(limit)+`))
		ORDER BY h.place DESC`, planAfresh, s.args)
	list, err := pgx.CollectRows(rows, scanRow)
	if err != nil {
		return nil, fmt.Errorf("list the audit log: %w", err)
	}
	return list, nil
}

func parseCursor(cursor string) (place []byte, err error) {
	if cursor == "" {
		return nil, nil
	}
	if place, err = hex.DecodeString(cursor); err != nil || len(place) != placeLength {
		return nil, ErrCursor
	}
	return place, nil
}

func scanRow(row pgx.CollectableRow) (Row, error) {
	var (
		place, head []byte
		rest        [][]byte
	)
	if err := row.Scan(&place, &head, &rest); err != nil {
		return Row{}, err
	}
	r := Row{Cursor: hex.EncodeToString(place)}
	for _, body := range rest {
		var e Entry
		if err := json.Unmarshal(body, &e); err != nil {
			return Row{}, err
		}
		if isEnding(e.Event) {
			r.End = &e
		} else {
			if e.Event == "granted" { // the host acted on this person's grant
				e.Actor = "person:" + e.Person
			}
			r.ApprovedBy = append(r.ApprovedBy, e.Actor)
		}
	}
	err := json.Unmarshal(head, &r.Head)
	return r, err
}
