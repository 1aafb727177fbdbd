package audit

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"assent/internal/query"
)

// Stored is an entry and its text, fit to be shown or sent where no proof is needed.
type Stored struct {
	Entry
	// Row is its id in the database.
	Row int64
	// Text is exactly what is stored, unless Redacted is true. That happens only to a policy_loaded
	// in which an earlier release recorded a webhook's whole URL.
	Text     []byte
	Redacted bool
	// Altered is set if the row is not as this host wrote it, so that nothing in it can be believed.
	// If its text is no entry at all, only Time, Event and Transaction are set, from the row's columns.
	Altered bool
}

// entryColumns are the columns of `audit_entries e` that [Log.eachRow] reads.
const entryColumns = `e.id, e.body, e.key_id, e.mac, CASE WHEN isfinite(e.at) THEN e.at ELSE 'epoch' END, e.event, e.transaction_id, e.place, e.deadline, e.redaction`

// eachRow visits the entries of a query for [entryColumns]. Any further columns are scanned into also.
func (l *Log) eachRow(rows pgx.Rows, visit func(Stored) error, also ...any) error {
	var (
		row int64
		e   storedEntry
	)
	_, err := pgx.ForEachRow(rows, append(append([]any{&row}, e.targets()...), also...), func() error {
		s, err := l.decode(e.body)
		if err != nil {
			s.Entry = Entry{Time: e.at, Event: e.event, Transaction: e.transaction.String}
		}
		s.Row, s.Altered = row, err != nil || !l.wrote(e.body, e.keyID, e.mac) || e.check(s.Entry) != nil
		return visit(s)
	})
	return err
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

// Each visits the selected entries, sealed or not, oldest first, from one snapshot and in constant memory.
func (l *Log) Each(ctx context.Context, f Filter, visit func(Stored) error) error {
	if err := l.catchUp(ctx, f); err != nil {
		return err
	}
	where, args := f.where()
	rows, _ := l.db.Query(ctx, `SELECT `+entryColumns+` FROM audit_entries e WHERE `+where+` ORDER BY e.id`, planAfresh, args)
	if err := l.eachRow(rows, visit); err != nil {
		return fmt.Errorf("read the audit log: %w", err)
	}
	return nil
}

// planAfresh has Postgres plan a query for its values: the best plan for a rare one is the worst for a common one.
const planAfresh = pgx.QueryExecModeCacheDescribe

// SelectTexts adds to a statement the texts of the entries of a transaction, whose id is an SQL expression.
// Call its result once the statement has run.
func SelectTexts(b *query.Builder, transaction string) func() []json.RawMessage {
	var bodies [][]byte
	b.Select(`ARRAY(SELECT body FROM audit_entries WHERE transaction_id = `+transaction+` ORDER BY id)`, &bodies)
	return func() []json.RawMessage {
		texts := make([]json.RawMessage, len(bodies))
		for i, body := range bodies {
			if texts[i] = body; !json.Valid(body) {
				texts[i] = placeholder(0, body)
			}
		}
		return texts
	}
}

// placeholder is one line of JSON that stands for an altered entry, whose own text may be anything.
func placeholder(row int64, text []byte) []byte {
	line, _ := json.Marshal(struct {
		Event string `json:"event"`
		Row   int64  `json:"row,omitempty"`
		Text  string `json:"text"`
	}{"altered", row, string(text)})
	return line
}
