package metrics

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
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

const treeSize = `SELECT coalesce(max(position) + 1, 0) FROM audit_leaves`

// sealedEntries gives an answer, and a step's first delivery, the time since their step began.
// Later deliveries are left out: a second card may have been asked for much later.
const sealedEntries = `SELECT l.position, e.event, CASE WHEN e.event = 'delivery_failed' THEN e.body END,
		CASE WHEN e.event IN ('approved', 'denied', 'delivered') THEN (
			SELECT CASE WHEN s.event = 'step_started' THEN e.at - s.at END FROM audit_entries s
			WHERE s.transaction_id = e.transaction_id AND s.id < e.id
				AND (s.event = 'step_started' OR s.event = 'delivered' AND e.event = 'delivered')
			ORDER BY s.id DESC LIMIT 1) END
	FROM (SELECT position, entry_id FROM audit_leaves WHERE position >= $1 ORDER BY position LIMIT $2) l
	JOIN audit_entries e ON e.id = l.entry_id ORDER BY l.position`

// catchUp keeps what it has counted if it fails, and the next call goes on from there.
func (t *tally) catchUp(ctx context.Context, db *pgxpool.Pool) error {
	const batch = 2000
	for {
		var (
			position int64
			event    string
			body     []byte
			took     *time.Duration
		)
		rows, _ := db.Query(ctx, sealedEntries, t.next, batch)
		read, err := pgx.ForEachRow(rows, []any{&position, &event, &body, &took}, func() error {
			t.count(event, body, took)
			t.next = position + 1
			return nil
		})
		if err != nil || read.RowsAffected() < batch {
			return err
		}
	}
}

func (t *tally) count(event string, body []byte, took *time.Duration) {
	var entry audit.Entry
	switch {
	case event == "created":
		t.created++
	case event == "delivery_failed" && json.Unmarshal(body, &entry) == nil:
		addIfKnown(t.failures, entry.Reason)
	case event == "delivered" && took != nil:
		t.delivery.observe(took.Seconds())
	case took != nil:
		t.answer.observe(took.Seconds())
	default:
		addIfKnown(t.outcomes, event)
	}
}

// addIfKnown lets nothing in the database make a label.
func addIfKnown(counts map[string]float64, key string) {
	if _, known := counts[key]; known {
		counts[key]++
	}
}

func (t *tally) write(p *page) {
	p.family("assent_transactions_created_total", "counter", "Transactions created.")
	p.sample("assent_transactions_created_total", t.created)
	p.counters("assent_transactions_ended_total", "Transactions ended.", "outcome", t.outcomes)
	p.histogram("assent_answer_duration_seconds", "Time from the start of a step to each answer that counted.", t.answer)
	p.histogram("assent_delivery_duration_seconds", "Time from the start of a step to its first delivered card.", t.delivery)
	p.counters("assent_delivery_failures_total", "Cards that were given up on.", "reason", t.failures)
}

func (p *page) counters(name, help, by string, counts map[string]float64) {
	p.family(name, "counter", help)
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		p.sample(name, counts[key], label(by, key))
	}
}
