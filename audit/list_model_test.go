package audit_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"assent/audit"
)

// A story is the entries of one row. Its methods say what the log must answer, the slow and obvious way.
type story []audit.Entry

// appendHistory appends a month of entries as the host would, and returns their rows, newest first.
func appendHistory(t *testing.T, n int) (*audit.Log, []story) {
	var (
		entries []audit.Entry
		stories []story
	)
	next := audit.History(n, time.Now())
	for e, ok := next(); ok; e, ok = next() {
		if e.Transaction == "" || e.Event == "created" {
			stories = append(stories, nil)
		}
		entries, stories[len(stories)-1] = append(entries, e), append(stories[len(stories)-1], e)
	}
	slices.Reverse(stories)
	log, _ := newLog(t, entries...)
	return log, stories
}

func (s story) outcome() (string, time.Duration) {
	for _, e := range s {
		if slices.Contains([]string{"confirmed", "declined", "expired", "failed"}, e.Event) {
			return e.Event, e.Time.Sub(s[0].Time)
		}
	}
	if s[0].Transaction == "" {
		return "host", 0
	}
	return "pending", 0
}

func (s story) shownTo(person string) bool {
	return s[0].Transaction != "" && slices.ContainsFunc(s, func(e audit.Entry) bool {
		return e.Requester == person || slices.Contains(e.Approvers, person) || e.Person == person && (e.Event == "approved" || e.Event == "denied")
	})
}

func (s story) involves(person string) bool {
	return s.shownTo(person) || slices.ContainsFunc(s, func(e audit.Entry) bool { return e.Person == person && e.Event != "delivered" })
}

func (s story) says(patterns []*regexp.Regexp) bool {
	var text []string
	for _, e := range s {
		text = append(text, e.Question, e.Note, e.CorrelationID, e.Transaction)
		for _, v := range e.Values {
			text = append(text, v)
		}
	}
	return !slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return !slices.ContainsFunc(text, p.MatchString) })
}

func matching(stories []story, f audit.Filter) []story {
	var patterns []*regexp.Regexp
	for word := range strings.FieldsSeq(f.Text) {
		patterns = append(patterns, regexp.MustCompile(`(?i)(^|[^\pL\pN])`+regexp.QuoteMeta(word)))
	}
	is := func(want, got string) bool { return want == "" || want == got }
	return slices.DeleteFunc(slices.Clone(stories), func(s story) bool {
		head := s[0]
		outcome, _ := s.outcome()
		match := !head.Time.Before(f.From) && (f.To.IsZero() || head.Time.Before(f.To)) &&
			is(f.Outcome, outcome) && is(f.Action, head.Action) && is(f.Client, head.Client) && is(f.Transaction, head.Transaction) &&
			(f.Person == "" || s.involves(f.Person)) && (f.Viewer == "" || s.shownTo(f.Viewer)) && s.says(patterns)
		return !match
	})
}

// randomFilter takes most of its values from one story, so that they often match something together.
func randomFilter(r *rand.Rand, stories []story) audit.Filter {
	s, other := stories[r.IntN(len(stories))], stories[r.IntN(len(stories))]
	maybe := func(values ...string) string {
		if r.IntN(4) > 0 {
			return ""
		}
		return values[r.IntN(len(values))]
	}
	outcome, _ := s.outcome()
	people := []string{"person0", s[0].Requester, s[r.IntN(len(s))].Person}
	f := audit.Filter{
		Outcome: maybe(outcome, outcome, "pending", "host", "failed"), Action: maybe(s[0].Action, other[0].Action), Client: maybe(s[0].Client),
		Person: maybe(people...), Viewer: maybe(people...), Transaction: maybe("", "", s[0].Transaction),
		Text: maybe("PUSH orig", "release/1.1", "ШЛЮЗ", "freeze push", "тест", "ease", s[0].CorrelationID, s[0].Transaction, s[0].Values["project"]),
	}
	if r.IntN(4) == 0 {
		f.From = s[0].Time
	}
	if r.IntN(4) == 0 {
		f.To = other[0].Time
	}
	return f
}

func (s story) summary() string {
	outcome, _ := s.outcome()
	var approvedBy []string
	for _, e := range s {
		if e.Event == "approved" {
			approvedBy = append(approvedBy, e.Actor)
		}
	}
	return fmt.Sprint(s[0].Time, s[0].Transaction, outcome, approvedBy)
}

func readAllPages(t *testing.T, log *audit.Log, f audit.Filter, size int) (summaries []string) {
	for before := ""; ; {
		rows, err := log.List(t.Context(), f, before, size)
		must(t, err)
		for _, r := range rows {
			outcome, _ := story{r.Head}.outcome()
			if r.End != nil {
				outcome = r.End.Event
			}
			summaries, before = append(summaries, fmt.Sprint(r.Head.Time, r.Head.Transaction, outcome, r.ApprovedBy)), r.Cursor
		}
		if len(rows) < size {
			return summaries
		}
	}
}

func TestListAndExportAgreeWithAPlainFilter(t *testing.T) {
	t.Parallel()
	log, stories := appendHistory(t, 1500)
	r, found := rand.New(rand.NewPCG(7, 7)), 0
	for range 200 {
		f := randomFilter(r, stories)
		var want []string
		entries := 0
		for _, s := range matching(stories, f) {
			want, entries = append(want, s.summary()), entries+len(s)
		}
		if got := readAllPages(t, log, f, 5+r.IntN(60)); !slices.Equal(got, want) {
			t.Fatalf("%+v gave\n%q\nwant\n%q", f, got, want)
		}
		var export bytes.Buffer
		must(t, log.ExportJSONL(t.Context(), &export, f))
		onlyDates := f.Outcome+f.Action+f.Client+f.Transaction+f.Person+f.Text+f.Viewer == "" // which adds the policy then in force
		if got := strings.Count(export.String(), `"event":`); got != entries && (!onlyDates || got != entries+1) {
			t.Fatalf("%+v exported %d entries, want %d", f, got, entries)
		}
		found += min(len(want), 1)
	}
	if found < 80 {
		t.Errorf("only %d filters matched anything", found)
	}
}

func plainOverview(stories []story, from time.Time, days int) audit.Overview {
	o := audit.Overview{Days: make([]audit.Day, days)}
	for i := range o.Days {
		o.Days[i].Date = from.AddDate(0, 0, i)
	}
	var waits []time.Duration
	for _, s := range stories {
		day := &o.Days[s[0].Time.Sub(from)/(24*time.Hour)]
		outcome, wait := s.outcome()
		if count := (map[string]*int{"confirmed": &day.Confirmed, "declined": &day.Declined, "expired": &day.Expired, "failed": &day.Failed})[outcome]; count != nil {
			*count++
		}
		if outcome == "confirmed" && wait > 0 || outcome == "declined" {
			limits := []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 4 * time.Hour, wait + 1}
			o.Waits[slices.IndexFunc(limits, func(limit time.Duration) bool { return wait < limit })]++
			waits = append(waits, wait)
		}
		if cost, err := decimal.NewFromString(s[0].Values["cost_usd"]); err == nil && outcome == "confirmed" {
			o.TotalCost = o.TotalCost.Add(cost)
			o.CostByPerson, o.CostByGroup = spend(o.CostByPerson, s[0].Requester, cost), spend(o.CostByGroup, s[0].Values["project"], cost)
		}
	}
	o.MedianWait = median(waits)
	o.ByAction = plainRanking(stories, func(head audit.Entry) []string { return []string{head.Action} })
	o.ByRule = plainRanking(stories, func(head audit.Entry) []string {
		return regexp.MustCompile(`\w+/\w+`).FindAllString(head.Values["gate_findings"], -1)
	})
	return o
}

func median(waits []time.Duration) time.Duration {
	if len(waits) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(waits))[(len(waits)-1)/2]
}

// plainRanking relies on the seeded history, where people are always asked and nothing is waved through.
func plainRanking(stories []story, names func(head audit.Entry) []string) (r audit.Ranking) {
	waits := map[string]map[string][]time.Duration{} // by name, then outcome
	for _, s := range stories {
		if outcome, wait := s.outcome(); outcome != "host" && outcome != "pending" {
			for _, name := range names(s[0]) {
				if waits[name] == nil {
					waits[name] = map[string][]time.Duration{}
				}
				waits[name][outcome] = append(waits[name][outcome], wait)
			}
		}
	}
	for name, w := range waits {
		r.Tallies = append(r.Tallies, audit.Tally{
			Name: name, Yes: len(w["confirmed"]), No: len(w["declined"]), Unanswered: len(w["expired"]) + len(w["failed"]),
			MedianWait: median(slices.Concat(w["confirmed"], w["declined"])),
		})
	}
	slices.SortFunc(r.Tallies, func(a, b audit.Tally) int { return cmp.Or(b.Asked()-a.Asked(), cmp.Compare(a.Name, b.Name)) })
	return r
}

func spend(list []audit.Cost, name string, usd decimal.Decimal) []audit.Cost {
	if i := slices.IndexFunc(list, func(s audit.Cost) bool { return s.Name == name }); i >= 0 {
		list[i].Amount = list[i].Amount.Add(usd)
	} else {
		list = append(list, audit.Cost{Name: name, Amount: usd})
	}
	slices.SortFunc(list, func(a, b audit.Cost) int { return b.Amount.Cmp(a.Amount) })
	return list
}

func TestOverviewAgreesWithAPlainCount(t *testing.T) {
	t.Parallel()
	log, stories := appendHistory(t, 1500)
	from := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -25)
	for _, viewer := range []string{"", "person0", "person1", "nobody"} {
		f := audit.Filter{From: from, To: from.AddDate(0, 0, 24), Viewer: viewer}
		got, err := log.Overview(t.Context(), f)
		must(t, err)
		if want := plainOverview(matching(stories, f), from, 24); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%q sees\n%v\nwant\n%v", viewer, got, want)
		}
	}
}
