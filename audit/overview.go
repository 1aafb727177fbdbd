package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"

	"assent/internal/period"
)

const (
	oneDay = 24 * time.Hour
	// maxDays is the longest range of an overview: ten years.
	maxDays = 3660
)

// An Overview sums up the transactions that were created in a range of time and have ended.
type Overview struct {
	// Days contains every day of the range, in order, in the time zone of its start.
	Days []Day
	// Waits counts the transactions that people confirmed or declined, by the time from creation to ending:
	// under 1 minute, 5 minutes, 15 minutes, 1 hour, 4 hours, and longer.
	Waits      [6]int
	MedianWait time.Duration
	// ByRule and ByAction cover the transactions in which people were asked. One with several
	// findings counts for each of their rules.
	ByRule, ByAction Ranking
	// The costs add up [Config.CostSlot] over confirmed transactions. Each list has the largest first.
	CostByPerson, CostByGroup []Cost
	TotalCost                 decimal.Decimal
}

// A Day counts the transactions created on it, by outcome.
type Day struct {
	Date                                 time.Time
	Confirmed, Declined, Expired, Failed int
}

// A Cost is what was approved for one requester, or one value of [Config.GroupSlot].
// Name is empty for transactions that had none.
type Cost struct {
	Name   string
	Amount decimal.Decimal
}

// Overview sums up what f.Viewer may see between f.From and f.To, from one snapshot.
// To defaults to the end of today, and From to 30 days before To.
func (l *Log) Overview(ctx context.Context, f Filter) (Overview, error) {
	if f.To.IsZero() {
		f.To = time.Now().UTC().Truncate(oneDay).Add(oneDay)
	}
	if f.From.IsZero() {
		f.From = f.To.Add(-30 * oneDay)
	}
	if f.To.Sub(f.From) > maxDays*oneDay {
		return Overview{}, fmt.Errorf("an overview covers at most %d days; choose a shorter range", maxDays)
	}
	if err := l.sealForSearch(ctx); err != nil {
		return Overview{}, err
	}
	sql, args := f.endings()
	rows, _ := l.db.Query(ctx, sql, planAfresh, args)
	var e endedTransaction
	t := newOverviewBuilder(f.From, f.To)
	fields := []any{&e.outcome, &e.began, &e.waited, &e.action, &e.rules, &e.answer, &e.requester, &e.group, &e.cost}
	_, err := pgx.ForEachRow(rows, fields, func() error { return t.add(e) })
	if err != nil {
		return Overview{}, fmt.Errorf("sum up the audit log: %w", err)
	}
	return t.overview(), nil
}

// An endedTransaction is what an overview reads from a row of audit_endings.
type endedTransaction struct {
	outcome                string
	began                  time.Time
	waited                 time.Duration
	action, rules, answer  string
	requester, group, cost pgtype.Text
}

// endings returns a query for the endings that an overview covers.
func (f Filter) endings() (sql string, args pgx.NamedArgs) {
	s := Filter{From: f.From, To: f.To, Viewer: f.Viewer}.search(nil)
	sql = `SELECT outcome, began, waited, action, rules, answer,
		CASE WHEN cost IS NOT NULL THEN requester END, CASE WHEN cost IS NOT NULL THEN project END, cost::text
		FROM audit_endings WHERE true` + s.bounds
	if f.Viewer != "" {
		sql += ` AND place IN (` + s.places() + `)`
	}
	return sql, s.args
}

// An overviewBuilder adds up ended transactions in one pass.
type overviewBuilder struct {
	days              []Day
	waits             []time.Duration
	byRule, byAction  tallies
	byPerson, byGroup map[string]decimal.Decimal
}

func newOverviewBuilder(from, to time.Time) *overviewBuilder {
	t := &overviewBuilder{byRule: tallies{}, byAction: tallies{}, byPerson: map[string]decimal.Decimal{}, byGroup: map[string]decimal.Decimal{}}
	for date := period.Midnight(from, 0); date.Before(to); date = period.Midnight(from, len(t.days)) {
		t.days = append(t.days, Day{Date: date})
	}
	return t
}

func (t *overviewBuilder) add(e endedTransaction) error {
	i := sort.Search(len(t.days), func(i int) bool { return t.days[i].Date.After(e.began) }) - 1
	if i < 0 {
		return errors.New("the search tables are damaged; run `assent audit verify`")
	}
	t.addAnswer(e)
	switch day := &t.days[i]; e.outcome {
	case "confirmed":
		day.Confirmed++
		return t.addCost(e)
	case "declined":
		day.Declined++
	case "expired":
		day.Expired++
	case "failed":
		day.Failed++
	}
	return nil
}

func (t *overviewBuilder) addAnswer(e endedTransaction) {
	if e.answer == unasked {
		return
	}
	if e.answer != unanswered {
		t.waits = append(t.waits, e.waited)
	}
	t.byAction.add(e.action, e.answer, e.waited)
	for rule := range strings.SplitSeq(e.rules, "\n") {
		t.byRule.add(rule, e.answer, e.waited)
	}
}

func (t *overviewBuilder) addCost(e endedTransaction) error {
	if !e.cost.Valid {
		return nil
	}
	cost, err := decimal.NewFromString(e.cost.String)
	if err != nil {
		return err
	}
	t.byPerson[e.requester.String] = t.byPerson[e.requester.String].Add(cost)
	t.byGroup[e.group.String] = t.byGroup[e.group.String].Add(cost)
	return nil
}

func (t *overviewBuilder) overview() Overview {
	o := Overview{
		Days: t.days, MedianWait: sortForMedian(t.waits), ByRule: t.byRule.ranking(), ByAction: t.byAction.ranking(),
		CostByPerson: largestFirst(t.byPerson), CostByGroup: largestFirst(t.byGroup),
	}
	for _, amount := range t.byPerson {
		o.TotalCost = o.TotalCost.Add(amount)
	}
	counted := 0
	for i, limit := range []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 4 * time.Hour, math.MaxInt64} {
		shorter, _ := slices.BinarySearch(t.waits, limit)
		o.Waits[i], counted = shorter-counted, shorter
	}
	return o
}

func largestFirst(totals map[string]decimal.Decimal) []Cost {
	var all []Cost
	for name, amount := range totals {
		all = append(all, Cost{Name: name, Amount: amount})
	}
	slices.SortFunc(all, func(a, b Cost) int { return cmp.Or(b.Amount.Cmp(a.Amount), cmp.Compare(a.Name, b.Name)) })
	return all
}
