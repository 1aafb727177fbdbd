package audit

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/internal/visible"
)

// byteOrderMark tells Excel that a file is UTF-8.
const byteOrderMark = "\uFEFF"

// ExportCSV writes the selected entries, oldest first, for a spreadsheet. No cell is a formula
// or has a hidden character, and policies are redacted as in [Stored].
func (l *Log) ExportCSV(ctx context.Context, w io.Writer, f Filter) error {
	if err := l.catchUp(ctx, f); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	err := l.snapshot(ctx, func(tx pgx.Tx) error {
		s, err := l.planSheet(ctx, tx, f)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, byteOrderMark); err != nil {
			return err
		}
		if err := out.Write(s.header()); err != nil {
			return err
		}
		var t trailSummary
		where, args := f.where()
		rows, _ := tx.Query(ctx, `SELECT `+entryColumns+`, coalesce(ending, '`+pendingRows+`'), confirmation, coalesce(found < `+l.written(`e`)+`, false)
			FROM audit_entries e LEFT JOIN LATERAL (
				SELECT min(event) FILTER (WHERE event IN ('confirmed', 'declined', 'expired', 'failed')), (array_agg(body) FILTER (WHERE event = 'confirmed'))[1], count(*)
				FROM audit_entries WHERE e.event = 'created' AND transaction_id = e.transaction_id) trail (ending, confirmation, found) ON e.event = 'created'
			WHERE `+where+` ORDER BY e.id`, planAfresh, args)
		return l.eachRow(rows, func(e Stored) error { return out.Write(s.row(e, t)) }, &t.outcome, &t.confirmation, &t.incomplete)
	})
	if out.Flush(); err != nil {
		return fmt.Errorf("export the audit log: %w", err)
	}
	return out.Error()
}

type trailSummary struct {
	outcome string
	// confirmation is the text of the `confirmed` entry. If that was altered, its own row says so.
	confirmation []byte
	incomplete   bool
}

// approved returns the values of a `created` entry as they were confirmed.
func (t trailSummary) approved(asked map[string]string) map[string]string {
	var confirmed Entry
	if json.Unmarshal(t.confirmation, &confirmed) != nil {
		return asked
	}
	return approvedValues(asked, confirmed.Changes)
}

// A sheet is the names of the slots that have a column.
type sheet []string

func (l *Log) planSheet(ctx context.Context, tx pgx.Tx, f Filter) (sheet, error) {
	slots := map[string]string{}
	where, args := f.where()
	rows, _ := tx.Query(ctx, `SELECT `+entryColumns+` FROM audit_entries e WHERE e.event = 'created' AND `+where, planAfresh, args)
	err := l.eachRow(rows, func(e Stored) error {
		if !e.Altered {
			maps.Copy(slots, e.Values)
		}
		return nil
	})
	return slices.Sorted(maps.Keys(slots)), err
}

var commonColumns = []string{
	"time", "event", "actor", "transaction_id", "client", "action_type", "requester",
	"person", "channel", "account", "step_name", "reason", "note", "question", "altered", "outcome",
}

func (s sheet) header() []string {
	names := slices.Clone(commonColumns)
	for _, slot := range s {
		if slot == "entry" || slices.Contains(commonColumns, slot) {
			slot = "slot_values." + slot
		}
		names = append(names, cell(slot))
	}
	return append(names, "entry")
}

// row gives a transaction's values and outcome only with its `created` entry, so that a column's sum counts each once.
// A value that was lowered is the approved one.
func (s sheet) row(e Stored, t trailSummary) []string {
	var (
		altered, outcome string
		values           map[string]string
	)
	if e.Event == "created" {
		outcome, values = t.outcome, t.approved(e.Values)
	}
	if t.incomplete {
		outcome, altered = "", "some of this transaction's entries are missing"
	}
	if e.Altered {
		outcome, altered, e.Text = "", fmt.Sprintf("row %d of audit_entries is not as the host wrote it", e.Row), placeholder(e.Row, e.Text)
	}
	row := []string{
		e.Time.UTC().Format(time.RFC3339Nano), e.Event, e.Actor, e.Transaction, e.Client, e.Action, e.Requester,
		e.Person, e.Channel, e.Account, e.StepName, e.Reason, e.Note, e.Question, altered, outcome,
	}
	for _, slot := range s {
		row = append(row, values[slot])
	}
	for i := range row {
		row[i] = cell(row[i])
	}
	return append(row, string(visible.JSON(e.Text)))
}

// cell puts an apostrophe before text that a spreadsheet would run as a formula. A negative number stays a number.
func cell(text string) string {
	text = visible.String(text)
	_, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil && strings.Trim(text, "-.0123456789") == ""
	if !isNumber && strings.IndexAny(strings.TrimSpace(text), "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
