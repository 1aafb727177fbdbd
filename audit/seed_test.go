package audit

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Seed adds the n entries of [History] to l as [Log.Append] would, but in bulk. They are not sealed.
func Seed(t testing.TB, l *Log, n int) {
	t.Helper()
	key, next := l.config.Keys[len(l.config.Keys)-1], History(n, time.Now())
	names := strings.Split("body, key_id, mac, "+searchColumns, ", ")
	_, err := l.db.CopyFrom(t.Context(), pgx.Identifier{"audit_entries"}, names, pgx.CopyFromFunc(func() ([]any, error) {
		e, ok := next()
		if !ok {
			return nil, nil
		}
		body, err := json.Marshal(e)
		c := columnsOf(e)
		return []any{body, key.ID, key.mac(body), c.at, c.event, c.transaction, c.place, c.deadline, c.redaction}, err
	}))
	if err == nil {
		_, err = l.db.Exec(t.Context(), `VACUUM ANALYZE audit_entries`)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// History returns a source of n entries, spread evenly over the 30 days before now. The same arguments give the same
// entries. People, clients and projects are numbered from 0, the busiest. The last 20 or so transactions are pending.
func History(n int, now time.Time) (next func() (Entry, bool)) {
	h := &seeder{Rand: rand.New(rand.NewPCG(1, uint64(n)))}
	now = now.UTC().Truncate(time.Microsecond)
	left := n
	return func() (Entry, bool) {
		if left == 0 {
			return Entry{}, false
		}
		if len(h.queue) == 0 {
			h.now = now.Add(-30 * oneDay / time.Duration(n) * time.Duration(left)).Truncate(time.Microsecond)
			h.addRow(left == n, left < min(n/10, 60))
		}
		e := h.queue[0]
		h.queue, left = h.queue[1:], left-1
		return e, true
	}
}

type seeder struct {
	*rand.Rand
	now   time.Time
	head  Entry
	queue []Entry
}

func (h *seeder) id() string { return fmt.Sprintf("%016x%010x", h.Uint64(), h.Uint64N(1<<40)) }

// skewed picks one of n names: the first often, the last seldom.
func (h *seeder) skewed(kind string, n int) string {
	u := h.Float64()
	return kind + strconv.Itoa(int(u*u*u*u*float64(n)))
}

func (h *seeder) add(e Entry) {
	e.Version, e.ID, e.Time = version, h.id(), h.now
	e.Transaction, e.Client, e.Action, e.Requester = h.head.Transaction, h.head.Client, h.head.Action, h.head.Requester
	h.queue = append(h.queue, e)
}

func (h *seeder) addAbout(person string, e Entry) {
	e.Person, e.Channel, e.Account, e.AccountName = person, "telegram", "7000"+strings.TrimPrefix(person, "person"), "@"+person
	if e.Actor == "" {
		e.Actor = "person:" + person
	}
	h.add(e)
}

func (h *seeder) addRow(first, pending bool) {
	h.head = Entry{}
	switch {
	case first:
		h.add(Entry{Event: "policy_loaded", Actor: System, PolicyHash: seededPolicy, PolicyText: "test"})
	case h.IntN(50) == 0:
		h.addAbout(h.skewed("person", 200), Entry{Event: "enrolled", Reason: "link"})
	case pending:
		h.create(oneDay * 31)
		h.startStep(1)
	default:
		h.create(oneDay)
		h.decide()
	}
}

// seededPolicy is the SHA-256 of the seeded policy's text.
const seededPolicy = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"

func (h *seeder) create(ttl time.Duration) {
	e := Entry{
		Event: "created", Transaction: h.id(), Client: h.skewed("client", 40), Requester: h.skewed("person", 200),
		ExpiresAt: h.now.Add(ttl), CorrelationID: "run-" + strconv.Itoa(h.IntN(1e6)), Binding: h.id(), PolicyHash: seededPolicy,
		Values: map[string]string{"agent": "Claude Code", "project": h.skewed("project", 100)},
	}
	var wish string
	switch roll := h.IntN(1000); {
	case roll < 600:
		branch := fmt.Sprintf("release/%d.%d", h.IntN(5), h.IntN(20))
		e.Action, wish, e.Values["command"] = "push", "push to "+branch, "git push origin "+branch
	case roll < 800:
		cost := fmt.Sprintf("%d.%02d", h.IntN(300), h.IntN(100))
		e.Action, wish, e.Values["cost_usd"] = "spend", "spend about "+cost+" USD on an evaluation", cost
	case roll < 995:
		e.Action, wish = "deploy", "deploy «Платёжный шлюз» at "+h.id()[:12]
	default:
		e.Action, wish = "drop_table", "drop the table invoices"
	}
	if e.Action == "push" { // the branch decides, so that this draws no random number
		branch := strings.TrimPrefix(wish, "push to release/")
		e.Values["gate_findings"] = "push/branch"
		if major, minor, _ := strings.Cut(branch, "."); major < "2" {
			e.Values["gate_findings"] += "\ngit/rule" + minor + "\t3"
		}
	}
	e.Actor, e.Question = "client:"+e.Client, fmt.Sprintf("Claude Code in %s wants to %s.", e.Values["project"], wish)
	h.head = e
	h.add(e)
}

// startStep returns the one of the step's approvers who will answer.
func (h *seeder) startStep(step int) string {
	people := []string{h.skewed("person", 200), h.skewed("person", 200)}
	h.add(Entry{Event: "step_started", Actor: System, Step: step, StepName: "review", Approvers: people, Quorum: 1})
	h.addAbout(people[0], Entry{Event: "delivered", Actor: System, Step: step, StepName: "review"})
	return people[0]
}

func (h *seeder) decide() {
	for step := 1; ; step++ {
		approver := h.startStep(step)
		h.now = h.now.Add(time.Second<<h.IntN(15) + time.Duration(h.IntN(1000))*time.Millisecond)
		switch h.IntN(40) {
		case 0:
			h.addAbout(h.skewed("person", 200), Entry{Event: "refused", Answer: "approve", Reason: "wrong_account"})
		case 1:
			h.addAbout(h.skewed("person", 200), Entry{Event: "delivered", Actor: System})
		case 2:
			approver = h.skewed("person", 200)
			h.add(Entry{Event: "escalated", Actor: System, Step: step, Approvers: []string{approver}})
		}
		if h.answer(step, approver) {
			return
		}
	}
}

func (h *seeder) answer(step int, approver string) (ended bool) {
	switch roll := h.IntN(1000); {
	case roll < 5:
		h.add(Entry{Event: "failed", Actor: System, Reason: "no_approver"})
	case roll < 80:
		h.add(Entry{Event: "expired", Actor: System, Reason: "unanswered"})
	case roll < 200:
		note := []string{"Not during the freeze", "Сначала тесты", "Wait for ticket OPS-" + strconv.Itoa(h.IntN(5000))}[h.IntN(3)]
		h.addAbout(approver, Entry{Event: "denied", Step: step, StepName: "review", Note: note})
		h.add(Entry{Event: "declined", Actor: "person:" + approver, Reason: "denied"})
	default:
		h.addAbout(approver, Entry{Event: "approved", Step: step, StepName: "review"})
		if step == 1 && roll < 400 {
			return false
		}
		h.add(Entry{Event: "confirmed", Actor: "person:" + approver})
		h.add(Entry{Event: "consumed", Actor: h.head.Actor, Binding: h.head.Binding})
	}
	return true
}
