package web

import (
	"net/url"
	"time"

	"assent/audit"
)

// An answerTable says how people answered each rule, or each action.
type answerTable struct {
	Kind string // "rule" or "action"
	Rows []answerRow
	More bool
}

type answerRow struct {
	audit.Tally
	// Log is the address of its transactions, or empty if no search can find them.
	Log string
}

// AnyWavedThrough reads only the first row, since those rows come first.
func (t answerTable) AnyWavedThrough() bool { return len(t.Rows) > 0 && t.Rows[0].WavedThrough() }

// ruleTable links to a search for each rule's name, because the log has no filter by rule.
func ruleTable(r audit.Ranking, from time.Time) answerTable {
	t := answerTable{Kind: "rule", More: r.More}
	for _, tally := range r.Tallies {
		row := answerRow{Tally: tally}
		if len(audit.Terms(tally.Name)) > 0 {
			row.Log = logSince(from, "q", tally.Name)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func actionTable(r audit.Ranking, from time.Time) answerTable {
	t := answerTable{Kind: "action", More: r.More}
	for _, tally := range r.Tallies {
		t.Rows = append(t.Rows, answerRow{tally, logSince(from, "action", tally.Name)})
	}
	return t
}

// logSince returns the address of the log from a day on, with one more filter.
func logSince(day time.Time, filter, value string) string {
	return searchForm{url.Values{filter: {value}, "from": {day.Format(time.DateOnly)}, "tz": {day.Location().String()}}}.At("/web/log")
}
