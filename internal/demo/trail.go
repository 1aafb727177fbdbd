package demo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"assent/audit"
)

// A row is one of a transaction's audit entries, in brief.
type row struct {
	Time        time.Time `json:"time"`
	Transaction string    `json:"transaction"`
	Event       string    `json:"event"`
	Actor       string    `json:"actor"`
	Detail      string    `json:"detail"`
}

// trail reads the real log, oldest first.
func (d *Demo) trail(ctx context.Context) ([]row, error) {
	var export bytes.Buffer
	if err := d.Audit.ExportJSONL(ctx, &export, audit.Filter{}); err != nil {
		return nil, err
	}
	rows := []row{}
	for text := range bytes.Lines(export.Bytes()) {
		var e audit.Entry
		if err := json.Unmarshal(text, &e); err != nil {
			return nil, err
		}
		if e.Transaction != "" {
			rows = append(rows, row{e.Time, e.Transaction[:8], e.Event, e.Actor, detail(e)})
		}
	}
	return rows, nil
}

func detail(e audit.Entry) string {
	switch e.Event {
	case "step_started":
		return fmt.Sprintf("step %d, for %s", e.Step, strings.Join(e.Approvers, ", "))
	case "delivered":
		return fmt.Sprintf("to %s:%s", e.Channel, e.Account)
	}
	return cmp.Or(e.Question, e.Note, e.Reason)
}
