package audit_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"assent/audit"
)

// A reading is one thing that a page asks of the log.
type reading struct {
	name  string
	read  func(*audit.Log) (rows int, err error)
	times [2][]time.Duration
	rows  [2]int
}

// BenchmarkSearch prints the 95th percentile of each reading at both sizes, which take turns.
func BenchmarkSearch(b *testing.B) {
	sizes := [2]int{100_000, 1_000_000}
	var logs [2]*audit.Log
	for i, size := range sizes {
		log, db := newLog(b)
		audit.Seed(b, log, size)
		must(b, log.Seal(b.Context()))
		_, err := db.Exec(b.Context(), `VACUUM ANALYZE`)
		must(b, err)
		logs[i] = log
	}
	all := readings(b)
	for b.Loop() {
		for _, r := range all {
			for i, log := range logs {
				start := time.Now()
				rows, err := r.read(log)
				r.times[i], r.rows[i] = append(r.times[i], time.Since(start)), rows
				must(b, err)
			}
		}
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "\n95th percentile at\t%d\t%d\tratio\trows\n", sizes[0], sizes[1])
	for _, r := range all {
		small, large := percentile95(r.times[0]), percentile95(r.times[1])
		fmt.Fprintf(out, "%s\t%.1f ms\t%.1f ms\t%.1f\t%d, %d\n", r.name, small, large, large/small, r.rows[0], r.rows[1])
	}
	must(b, out.Flush())
}

func percentile95(times []time.Duration) (milliseconds float64) {
	slices.Sort(times)
	return times[(len(times)*95+99)/100-1].Seconds() * 1000
}

func readings(b *testing.B) []*reading {
	type filter = audit.Filter
	daysAgo := func(n int) time.Time { return time.Now().AddDate(0, 0, -n) }
	deep := fmt.Sprintf("%016x%016x", daysAgo(25).UnixMicro(), 0)
	page := func(name string, f filter, before string) *reading {
		return &reading{name: name, read: func(l *audit.Log) (int, error) {
			rows, err := l.List(b.Context(), f, before, 50)
			return len(rows), err
		}}
	}
	overview := func(name string, f filter) *reading {
		return &reading{name: name, read: func(l *audit.Log) (int, error) {
			o, err := l.Overview(b.Context(), f)
			return len(o.Days), err
		}}
	}
	return []*reading{
		page("newest page", filter{}, ""),
		page("deep page", filter{}, deep),
		page("one old day", filter{From: daysAgo(21), To: daysAgo(20)}, ""),
		page("confirmed", filter{Outcome: "confirmed"}, ""),
		page("failed", filter{Outcome: "failed"}, ""),
		page("pending", filter{Outcome: "pending"}, ""),
		page("host", filter{Outcome: "host"}, ""),
		page("common action", filter{Action: "push"}, ""),
		page("rare action", filter{Action: "drop_table"}, ""),
		page("rare client", filter{Client: "client39"}, ""),
		page("unknown client", filter{Client: "nobody"}, ""),
		page("common person", filter{Person: "person0"}, ""),
		page("rare person", filter{Person: "person199"}, ""),
		page("common viewer, deep", filter{Viewer: "person0"}, deep),
		page("rare viewer", filter{Viewer: "person199"}, ""),
		page("viewer, pending", filter{Viewer: "person0", Outcome: "pending"}, ""),
		page("four common", filter{Viewer: "person0", Outcome: "confirmed", Action: "push", Client: "client0"}, ""),
		page("two common, old week", filter{Outcome: "declined", Action: "spend", From: daysAgo(21), To: daysAgo(14)}, ""),
		page("rare and common", filter{Viewer: "person199", Outcome: "confirmed"}, ""),
		page("three rare", filter{Person: "person199", Outcome: "failed", Client: "client39"}, ""),
		page("two that never meet", filter{Outcome: "host", Action: "push"}, ""),
		page("text: common words", filter{Text: "claude wants push"}, ""),
		page("text: one letter", filter{Text: "p"}, ""),
		page("text: path", filter{Text: "release/1.4"}, ""),
		page("text: rare note", filter{Text: "ops-4242"}, ""),
		page("text: absent", filter{Text: "kubernetes"}, ""),
		page("text: never meet", filter{Text: "push шлюз"}, ""),
		page("text: and viewer", filter{Text: "freeze claude", Viewer: "person199"}, ""),
		page("text: never meets filter", filter{Text: "push", Action: "spend"}, ""),
		overview("overview", filter{}),
		overview("overview, common viewer", filter{Viewer: "person0"}),
	}
}
