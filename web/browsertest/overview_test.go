//go:build browser

package browsertest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/audit"
)

func TestAnAuditorFindsWhatIsWavedThrough(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	var entries []audit.Entry
	add := func(times int, action, rule string, wait time.Duration, events ...string) {
		for range times {
			id, at := fmt.Sprint("T", len(entries)), time.Now().Add(-48*time.Hour)
			entries = append(entries, audit.Entry{
				Event: "created", Transaction: id, Time: at, Action: action, Question: "About " + rule + "?", Values: map[string]string{client.SlotFindings: rule},
			})
			for _, event := range append([]string{"step_started"}, events...) {
				entries = append(entries, audit.Entry{Event: event, Transaction: id, Time: at.Add(wait)})
			}
		}
	}
	add(124, "agent-tool-call", "git/uncommitted-changes", 4*time.Second, "approved", "confirmed")
	add(31, "agent-tool-call", "push/force", 3*time.Minute, "approved", "confirmed")
	add(9, "agent-tool-call", "push/force", 3*time.Minute, "denied", "declined")
	add(2, "agent-tool-call", strings.Repeat("long", 25), time.Hour, "expired")
	add(18, "deploy", "", 20*time.Second, "approved", "confirmed")
	add(12, "spend", "", 90*time.Minute, "approved", "confirmed")
	add(3, "spend", "", 90*time.Minute, "lowered", "approved", "confirmed")
	h.Must(pgx.BeginFunc(h.Ctx, h.DB, func(tx pgx.Tx) error { return h.Audit.Append(h.Ctx, tx, entries...) }))

	b := signIn(t, h, "manager")
	b.check("overview-answers", "/web/overview", "waved through")
	b.wantText("3 lowered", "allow: true", "otherwise: confirm")
	b.press("push/force")
	b.wantText("About push/force?")
	b.wantNoText("About git/uncommitted-changes?")
}
