package demo

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"assent/audit"
)

// A trailRow is one of a transaction's audit entries, in brief.
type trailRow struct {
	Time        time.Time `json:"time"`
	Transaction string    `json:"transaction"`
	Event       string    `json:"event"`
	Actor       string    `json:"actor"`
	Detail      string    `json:"detail"`
}

// trail reads the real log, oldest first.
func (d *Demo) trail(ctx context.Context) ([]trailRow, error) {
	rows := []trailRow{}
	err := d.Audit.Each(ctx, audit.Filter{}, func(e audit.Entry, _ []byte) error {
		if e.Transaction != "" {
			rows = append(rows, trailRow{e.Time, e.Transaction[:8], e.Event, e.Actor, detail(e)})
		}
		return nil
	})
	return rows, err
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
