package metrics

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"assent/approval/client"
	"assent/approval/rules"
	"assent/audit"
)

// A tally counts the audit log's entries in the order of its tree. Unlike ids, positions commit in
// order, so each entry counts once, whichever replica wrote it.
type tally struct {
	next             int64 // the first position not yet counted
	created          float64
	outcomes         map[string]float64
	failures         map[string]float64
	answer, delivery *histogram
}

// newTally starts every series at zero, so that its first event shows as an increase.
func newTally(from int64) *tally {
	return &tally{
		next:     from,
		outcomes: map[string]float64{string(client.Confirmed): 0, string(client.Declined): 0, string(client.Expired): 0, string(client.Failed): 0},
		failures: map[string]float64{string(rules.Blocked): 0, string(rules.Rejected): 0, "no_account": 0},
		answer:   newHistogram(5, 15, 30, 60, 120, 300, 900, 3600, 14400, 86400),
		delivery: newHistogram(0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300),
	}
}

// catchUp counts the entries before position sealed. If it fails, the next call continues from there.
func (t *tally) catchUp(ctx context.Context, db *pgxpool.Pool, sealed int64) error {
	const batch = 2000
	for t.next < sealed {
		to := min(t.next+batch, sealed)
		events, err := audit.SealedEvents(ctx, db, t.next, to)
		if err != nil {
			return err
		}
		for _, e := range events {
			t.count(e)
		}
		t.next = to
	}
	return nil
}

func (t *tally) count(e audit.SealedEvent) {
	var entry audit.Entry
	switch {
	case e.Event == "created":
		t.created++
	case e.Event == "delivery_failed" && json.Unmarshal(e.Failure, &entry) == nil:
		addIfKnown(t.failures, entry.Reason)
	case e.Event == "delivered" && e.SinceStep != nil:
		t.delivery.observe(e.SinceStep.Seconds())
	case e.SinceStep != nil:
		t.answer.observe(e.SinceStep.Seconds())
	default:
		addIfKnown(t.outcomes, e.Event)
	}
}

// addIfKnown ignores other keys, so that stored data cannot create a label.
func addIfKnown(counts map[string]float64, key string) {
	if _, known := counts[key]; known {
		counts[key]++
	}
}

func (t *tally) write(p *exposition) {
	p.family("assent_transactions_created_total", "counter", "Transactions created.")
	p.sample("assent_transactions_created_total", t.created)
	p.counters("assent_transactions_ended_total", "Transactions ended.", "outcome", t.outcomes)
	p.histogram("assent_answer_duration_seconds", "Time from the start of a step to each answer that counted.", t.answer)
	p.histogram("assent_delivery_duration_seconds", "Time from the start of a step to its first delivered card.", t.delivery)
	p.counters("assent_delivery_failures_total", "Cards that were given up on.", "reason", t.failures)
}

func (p *exposition) counters(name, help, by string, counts map[string]float64) {
	p.family(name, "counter", help)
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		p.sample(name, counts[key], label(by, key))
	}
}
