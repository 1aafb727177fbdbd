//go:build chaos && linux

package chaos

import (
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/audit"
	"assent/messenger/telegram/telegramsim"
)

var liveButtons = [][]telegramsim.Button{{{Label: approve}}}

// A plant corrupts valid evidence for its plot in a way that its check must notice.
type plant struct {
	name, plot, check string
	spoil             func(*storyEvidence)
}

var plants = []plant{
	{"creation lost", "one step", "creation", func(d *storyEvidence) { d.rows = nil }},
	{"created twice", "one step", "creation", func(d *storyEvidence) { d.rows = append(d.rows, d.rows[0]) }},
	{"approval lost", "one step", "answers", func(d *storyEvidence) { d.drop("approved") }},
	{"denial lost", "denial", "answers", func(d *storyEvidence) { d.drop("denied") }},
	{"denial refused while pending", "denial", "answers", func(d *storyEvidence) {
		d.taps, d.first("denied").Reason = []tap{{person: d.taps[0].person, label: deny}}, "ended"
		d.first("denied").Event = "refused"
		d.entries = d.entries[:d.index("declined")+1]
	}},
	{"outsider's tap not logged", "outsider's tap", "answers", func(d *storyEvidence) { d.forger = person(d.team, 2) }},
	{"approval that nobody gave", "one step", "answers", func(d *storyEvidence) { d.taps = nil }},
	{"second ending", "one step", "outcome", func(d *storyEvidence) { d.entries = append(d.entries, audit.Entry{Event: "expired"}) }},
	{"ending without its entry", "cancel", "outcome", func(d *storyEvidence) { d.drop("failed") }},
	{"caller told confirmed", "denial", "outcome", func(d *storyEvidence) { d.told[0].outcome = client.Confirmed }},
	{"declined by nobody", "denial", "outcome", func(d *storyEvidence) { d.drop("denied") }},
	{"early expiry", "expiry short of quorum", "outcome", func(d *storyEvidence) { d.first("expired").Time = d.first("created").Time }},
	{"confirmed after the deadline", "one step", "outcome", func(d *storyEvidence) { d.deadline = d.first("confirmed").Time }},
	{"denial with a receipt", "denial", "receipt", func(d *storyEvidence) { d.receipt = "a.b.c" }},
	{"receipt names another approver", "one step", "receipt", func(d *storyEvidence) { d.first("approved").Person = person(d.team, 1) }},
	{"quorum one short", "quorum", "approvers", func(d *storyEvidence) { d.drop("approved") }},
	{"one person counted twice", "quorum", "approvers", func(d *storyEvidence) { d.first("approved").Person = d.events("approved")[1].Person }},
	{"steps out of order", "two steps", "approvers", func(d *storyEvidence) { slices.Reverse(d.entries); d.drop("confirmed") }},
	{"approver of another team", "one step", "approvers", func(d *storyEvidence) { d.first("approved").Person = person(d.team+1, 0) }},
	{"denial stored as confirmed", "denial", "approvers", func(d *storyEvidence) { d.rows[0].Outcome = client.Confirmed }},
	{"two keys accepted", "one step", "consume", func(d *storyEvidence) { d.spenders = []spender{{key: "first"}, {key: "second"}} }},
	{"use without its entry", "one step", "consume", func(d *storyEvidence) { d.drop("consumed") }},
	{"denial consumed", "denial", "consume", func(d *storyEvidence) { d.spenders = []spender{{key: "first"}} }},
	{"waiter hangs", "one step", "waiter", func(d *storyEvidence) { d.woken = time.Time{} }},
	{"waiter two minutes late", "one step", "waiter", func(d *storyEvidence) { d.woken = d.woken.Add(2 * time.Minute) }},
	{"card never sent", "one step", "cards", func(d *storyEvidence) { d.cards = nil }},
	{"card keeps its buttons", "one step", "cards", func(d *storyEvidence) { d.cards[0].stray, d.cards[0].Buttons = false, liveButtons }},
	{"tapped copy keeps its buttons", "one step", "cards", func(d *storyEvidence) { d.cards[0].tapped, d.cards[0].Buttons = true, liveButtons }},
	{"denied card says approved", "denial", "cards", func(d *storyEvidence) { d.cards[0].Text = headlines[client.Confirmed] }},
}

func (d *storyEvidence) first(event string) *audit.Entry { return &d.entries[d.index(event)] }

func (d *storyEvidence) drop(event string) {
	d.entries = slices.Delete(d.entries, d.index(event), d.index(event)+1)
}

func wantEachFound(t *testing.T, plants []plant, sound []storyEvidence) {
	t.Helper()
	for _, p := range plants {
		d := sound[slices.IndexFunc(sound, func(d storyEvidence) bool { return d.name == p.plot })]
		d.rows, d.entries, d.cards, d.told = slices.Clone(d.rows), slices.Clone(d.entries), slices.Clone(d.cards), slices.Clone(d.told)
		d.taps, d.spenders = slices.Clone(d.taps), slices.Clone(d.spenders)
		if p.spoil(&d); checks[p.check](d) == nil {
			t.Errorf("the check of %s misses a planted fault: %s", p.check, p.name)
		}
	}
}

func wantPlantsFound(t *testing.T, sound []storyEvidence) {
	t.Helper()
	wantEachFound(t, plants, sound)
	unwoken := slices.Clone(sound)
	for i := range unwoken {
		unwoken[i].woken = unwoken[i].woken.Add(longestWake / 4)
	}
	if waitersNotified(unwoken) == nil {
		t.Error("the check of waiters misses a planted fault: no caller is woken before its poll ends")
	}
}

// wantRewriteFound turns a denial into an approval in the database itself.
func wantRewriteFound(t *testing.T, s *deployment, db *pgx.Conn) {
	t.Helper()
	_, err := db.Exec(t.Context(), `ALTER TABLE audit_entries DISABLE TRIGGER USER;
		UPDATE audit_entries SET body = convert_to(replace(convert_from(body, 'UTF8'), '"denied"', '"approved"'), 'UTF8')
		WHERE id = (SELECT min(id) FROM audit_entries WHERE event = 'denied')`)
	must(t, err)
	if _, err := s.run(t.Context(), "audit", "verify"); !refused(err, 1, "Not verified") {
		t.Errorf("audit verify misses a rewritten entry: %v", err)
	}
}
