package audit_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/audit"
)

// listed returns the transactions of the first page, with a space between them.
func listed(t *testing.T, log *audit.Log, f audit.Filter) string {
	t.Helper()
	rows, err := log.List(t.Context(), f, "", 50)
	must(t, err)
	var ids []string
	for _, r := range rows {
		ids = append(ids, r.Head.Transaction)
	}
	return strings.Join(ids, " ")
}

func TestViewerSeesOnlyWhatTheyAskedOrWereAsked(t *testing.T) {
	t.Parallel()
	log, _ := newLog(t,
		audit.Entry{Event: "enrolled", Person: "stranger"},
		audit.Entry{Event: "created", Transaction: "T", Requester: "developer", Question: "Ask lead, then finance"},
		audit.Entry{Event: "step_started", Transaction: "T", Approvers: []string{"lead"}},
		audit.Entry{Event: "delivered", Transaction: "T", Person: "stranger"},
		audit.Entry{Event: "refused", Transaction: "T", Person: "stranger"},
		audit.Entry{Event: "escalated", Transaction: "T", Approvers: []string{"deputy"}},
		audit.Entry{Event: "denied", Transaction: "T", Person: "linkholder"},
		audit.Entry{Event: "declined", Transaction: "T"},
	)
	for viewer, want := range map[string]int{"developer": 1, "lead": 1, "deputy": 1, "linkholder": 1, "finance": 0, "stranger": 0, "Lead": 0, "%": 0, "lead\x00": 0} {
		rows, err := log.List(t.Context(), audit.Filter{Viewer: viewer}, "", 50)
		must(t, err)
		trail, err := log.Trail(t.Context(), "T", 7)
		if must(t, err); trail.Involves(viewer) != (want == 1) {
			t.Errorf("whether the trail involves %q is wrong", viewer)
		}
		o, err := log.Overview(t.Context(), audit.Filter{Viewer: viewer})
		must(t, err)
		var export bytes.Buffer
		must(t, log.ExportJSONL(t.Context(), &export, audit.Filter{Viewer: viewer}))
		if got := []int{len(rows), o.Waits[0], strings.Count(export.String(), `"event":`)}; !slices.Equal(got, []int{want, want, 7 * want}) {
			t.Errorf("%q sees %v rows, counted and exported", viewer, got)
		}
	}
	if got := listed(t, log, audit.Filter{Person: "stranger", Outcome: "declined"}); got != "T" {
		t.Errorf("an auditor who looks for the refused answer finds %q", got)
	}
}

func TestSearchTextStaysText(t *testing.T) {
	t.Parallel()
	long := "/srv/" + strings.Repeat("каталог/", 12)
	log, _ := newLog(t,
		audit.Entry{Event: "created", Transaction: "A", Question: "Push to refs/heads/release/1.4?", CorrelationID: "run_77"},
		audit.Entry{Event: "denied", Transaction: "A", Note: "Ещё РАНО"},
		audit.Entry{Event: "created", Transaction: "B", Question: "Push to release/4.1?", Values: map[string]string{"path": long + "one"}},
		audit.Entry{Event: "created", Transaction: "x-Y_z", Question: "It's 100% C:\\temp\\new a&b|c:* before\x00after bad\xffbyte 删除数据库 café"},
	)
	for text, want := range map[string]string{
		"push": "B A", "PU": "B A", "ush": "", "  ": "x-Y_z B A",
		"release/1.4": "A", `"release/1.4"`: "A", "release/": "B A", "1.4": "A", "run_77": "A", "x-Y_z": "x-Y_z",
		"ЕЩЕ ран": "A", "рано push": "A", "рано 4.1": "", long + "one": "B", long + "two": "",
		"it's": "x-Y_z", "100%": "x-Y_z", `c:\temp\n`: "x-Y_z", "a&b|c:*": "x-Y_z", "数据": "x-Y_z", "CAFE\u0301": "x-Y_z",
		"before\x00after": "x-Y_z", "bad\xffbyte": "x-Y_z", "push && release": "B A", "push\u00a0to": "B A",
		"%": "", "_": "", "'": "", `\`: "", "\x00": "", "\xff": "", "p%h": "", "push | it": "", "' OR 1=1 --": "", "@search0": "",
		strings.Repeat("push ", 20_000): "B A",
	} {
		if got := listed(t, log, audit.Filter{Text: text}); got != want {
			t.Errorf("%.40q found %q, want %q", text, got, want)
		}
	}
}

func TestNoValueKeepsAnEntryOutOfTheLog(t *testing.T) {
	t.Parallel()
	var words strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&words, "%06d%s ", i, strings.Repeat("x", 50))
	}
	odd := "a\x00\xff" + words.String()[:20_000]
	log, _ := newLog(t,
		audit.Entry{Event: "created", Transaction: "T", Client: odd, Requester: odd, Question: words.String(), Values: map[string]string{"project": odd, "cost_usd": "1e999999999"}},
		audit.Entry{Event: "approved", Transaction: "T", Person: odd, Note: "fine"},
		audit.Entry{Event: "confirmed", Transaction: "T"},
	)
	if got := listed(t, log, audit.Filter{Client: odd, Viewer: odd, Text: "000123 fine"}); got != "T" {
		t.Errorf("found %q", got)
	}
	if got := listed(t, log, audit.Filter{Transaction: odd, Action: odd, Outcome: odd}); got != "" {
		t.Errorf("found %q", got)
	}
}

func TestPendingEndsWithTheDeadline(t *testing.T) {
	t.Parallel()
	log, _ := newLog(t,
		audit.Entry{Event: "created", Transaction: "overdue", ExpiresAt: time.Now().Add(-time.Minute)},
		audit.Entry{Event: "created", Transaction: "open", ExpiresAt: time.Now().Add(time.Hour)},
	)
	if got := listed(t, log, audit.Filter{Outcome: "pending"}); got != "open" {
		t.Errorf("pending: %q", got)
	}
}

func TestPagesNeitherSkipNorRepeatAsTheLogGrows(t *testing.T) {
	t.Parallel()
	log, db := newLog(t, slices.Repeat([]audit.Entry{{Event: "invited", Time: time.Now().Add(-time.Hour)}}, 9)...)
	var seen []string
	for before := ""; ; {
		rows, err := log.List(t.Context(), audit.Filter{}, before, 1)
		must(t, err)
		if len(rows) == 0 {
			break
		}
		seen, before = append(seen, rows[0].Head.ID), rows[0].Cursor
		must(t, pgx.BeginFunc(t.Context(), db, func(tx pgx.Tx) error { return log.Append(t.Context(), tx, audit.Entry{Event: "enrolled"}) }))
	}
	if slices.Sort(seen); len(seen) != 9 || len(slices.Compact(seen)) != 9 {
		t.Errorf("nine entries of one instant were listed as %q", seen)
	}
}

func TestBadRequestsForAPageAreRefused(t *testing.T) {
	t.Parallel()
	log, _ := newLog(t)
	for _, cursor := range []string{"7", "abcd", "\x00", strings.Repeat("z", 32), strings.Repeat("0", 34)} {
		if _, err := log.List(t.Context(), audit.Filter{}, cursor, 50); !errors.Is(err, audit.ErrCursor) {
			t.Errorf("cursor %q gave %v", cursor, err)
		}
	}
	if _, err := log.List(t.Context(), audit.Filter{}, "", 0); err == nil {
		t.Error("a page of no rows was accepted")
	}
	if _, err := log.Overview(t.Context(), audit.Filter{From: time.Unix(0, 0)}); err == nil {
		t.Error("an overview of decades was accepted")
	}
}
