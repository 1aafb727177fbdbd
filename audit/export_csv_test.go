package audit_test

import (
	"encoding/json"
	"strings"
	"testing"

	"assent/audit"
)

func TestCSVShowsWhatWouldDriveATerminalOrHideText(t *testing.T) {
	t.Parallel()
	const (
		raw   = "да 👍 \x1b[2J\a\r\x7f\u009b\u202e\u200b\U000E0041"
		shown = `да 👍 \u001B[2J\u0007\r\u007F\u009B\u202E\u200B\U000E0041`
	)
	log, _ := newLog(t, audit.Entry{Event: "denied", Note: raw, Question: raw, Account: raw, Values: map[string]string{"branch": raw}})
	for _, column := range []string{"note", "question", "account"} {
		if got := exportColumn(t, log, audit.Filter{}, column)[0]; got != shown {
			t.Errorf("%s is %+q, want %+q", column, got, shown)
		}
	}
	cell := exportColumn(t, log, audit.Filter{}, "entry")[0]
	var e audit.Entry
	must(t, json.Unmarshal([]byte(cell), &e))
	if e.Values["branch"] != raw || strings.ContainsAny(cell, "\x1b\a\r\x7f\u009b\u202e\u200b\U000E0041") || !strings.Contains(cell, "да 👍") {
		t.Errorf("the entry is %+q", cell)
	}
}
