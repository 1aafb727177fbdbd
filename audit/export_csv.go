package audit

import (
	"context"
	"encoding/csv"
	"io"
	"strings"
	"time"

	"assent/internal/visible"
)

// ExportCSV writes the selected entries, oldest first, for a spreadsheet. No cell is a formula
// or has a hidden character, and policies are redacted as in [Stored].
func (l *Log) ExportCSV(ctx context.Context, w io.Writer, f Filter) error {
	out := csv.NewWriter(w)
	if err := out.Write(strings.Split(csvHeader, ",")); err != nil {
		return err
	}
	if err := l.Each(ctx, f, func(e Entry, text []byte) error { return out.Write(csvRow(e, text)) }); err != nil {
		return err
	}
	out.Flush()
	return out.Error()
}

const csvHeader = "time,event,actor,transaction_id,client,action_type,requester,person,channel,account,step_name,reason,note,question,entry"

func csvRow(e Entry, text []byte) []string {
	row := []string{
		e.Time.Format(time.RFC3339Nano), e.Event, e.Actor, e.Transaction, e.Client, e.Action, e.Requester,
		e.Person, e.Channel, e.Account, e.StepName, e.Reason, e.Note, e.Question,
	}
	for i, cell := range row {
		row[i] = escapeFormula(visible.String(cell))
	}
	return append(row, string(visible.JSON(text)))
}

// escapeFormula puts an apostrophe before text that a spreadsheet would run as a formula.
func escapeFormula(cell string) string {
	if text := strings.TrimSpace(cell); strings.IndexAny(text, "=+-@＝＋－＠") == 0 {
		return "'" + cell
	}
	return cell
}
