package audit

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// A Filter selects entries. Its zero value selects all.
type Filter struct {
	// From is included and To is not.
	From, To time.Time
}

// ExportJSONL writes the selected entries, oldest first, one to a line, each exactly as it is stored.
func (l *Log) ExportJSONL(ctx context.Context, w io.Writer, f Filter) error {
	out := bufio.NewWriter(w)
	err := l.each(ctx, f, func(body []byte) error {
		_, err := out.Write(append(body, '\n'))
		return err
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// ExportCSV writes the selected entries, oldest first, for a spreadsheet. No cell is a formula.
func (l *Log) ExportCSV(ctx context.Context, w io.Writer, f Filter) error {
	out := csv.NewWriter(w)
	if err := out.Write(strings.Split(csvHeader, ",")); err != nil {
		return err
	}
	err := l.each(ctx, f, func(body []byte) error {
		var e Entry
		if err := json.Unmarshal(body, &e); err != nil {
			return err
		}
		return out.Write(csvRow(e, body))
	})
	if err != nil {
		return err
	}
	out.Flush()
	return out.Error()
}

const csvHeader = "time,event,actor,transaction_id,client,action_type,requester,person,channel,account,step_name,reason,note,question,entry"

func csvRow(e Entry, body []byte) []string {
	row := []string{
		e.Time.Format(time.RFC3339Nano), e.Event, e.Actor, e.Transaction, e.Client, e.Action, e.Requester,
		e.Person, e.Channel, e.Account, e.StepName, e.Reason, e.Note, e.Question, string(body),
	}
	for i, cell := range row {
		row[i] = inert(cell)
	}
	return row
}

// inert puts an apostrophe before text that a spreadsheet would run as a formula.
func inert(cell string) string {
	if text := strings.TrimSpace(cell); strings.IndexAny(text, "=+-@＝＋－＠") == 0 {
		return "'" + cell
	}
	return cell
}

// each streams the selected entries from one snapshot, in constant memory.
func (l *Log) each(ctx context.Context, f Filter, visit func(body []byte) error) error {
	rows, _ := l.db.Query(ctx, `SELECT body FROM audit_entries
		WHERE at >= coalesce($1, '-infinity'::timestamptz) AND at < coalesce($2, 'infinity'::timestamptz) ORDER BY id`,
		optional(f.From), optional(f.To))
	var body []byte
	if _, err := pgx.ForEachRow(rows, []any{&body}, func() error { return visit(body) }); err != nil {
		return fmt.Errorf("export the audit log: %w", err)
	}
	return nil
}

func optional(t time.Time) pgtype.Timestamptz {
	return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()}
}
