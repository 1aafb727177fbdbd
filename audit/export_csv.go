package audit

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/internal/visible"
)

// ExportCSV writes the selected entries, oldest first, for a spreadsheet. No cell is a formula
// or has a hidden character, and each entry is [Stored.Redacted].
func (l *Log) ExportCSV(ctx context.Context, w io.Writer, f Filter) error {
	out := csv.NewWriter(w)
	if err := out.Write(strings.Split(csvHeader, ",")); err != nil {
		return err
	}
	err := l.Each(ctx, f, func(e Entry, text []byte) error {
		shown, err := Stored{e, text}.Redacted()
		if err != nil {
			return err
		}
		return out.Write(csvRow(shown))
	})
	if err != nil {
		return err
	}
	out.Flush()
	return out.Error()
}

const csvHeader = "time,event,actor,transaction_id,client,action_type,requester,person,channel,account,step_name,reason,note,question,entry"

func csvRow(e Stored) []string {
	row := []string{
		e.Time.Format(time.RFC3339Nano), e.Event, e.Actor, e.Transaction, e.Client, e.Action, e.Requester,
		e.Person, e.Channel, e.Account, e.StepName, e.Reason, e.Note, e.Question,
	}
	for i, cell := range row {
		row[i] = inert(visible.String(cell))
	}
	return append(row, string(visible.JSON(e.Text)))
}

// inert puts an apostrophe before text that a spreadsheet would run as a formula.
func inert(cell string) string {
	if text := strings.TrimSpace(cell); strings.IndexAny(text, "=+-@＝＋－＠") == 0 {
		return "'" + cell
	}
	return cell
}

// Each visits the selected entries, sealed or not, oldest first, from one snapshot and in constant
// memory. It checks nothing.
func (l *Log) Each(ctx context.Context, f Filter, visit func(e Entry, text []byte) error) error {
	where, args := f.where()
	rows, _ := l.db.Query(ctx, `SELECT e.body FROM audit_entries e WHERE `+where+` ORDER BY e.id`, args)
	var body []byte
	_, err := pgx.ForEachRow(rows, []any{&body}, func() error {
		var e Entry
		if err := json.Unmarshal(body, &e); err != nil {
			return err
		}
		return visit(e, body)
	})
	if err != nil {
		return fmt.Errorf("read the audit log: %w", err)
	}
	return nil
}
