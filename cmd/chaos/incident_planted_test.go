//go:build chaos && linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/audit"
)

var incidentPlants = []plant{
	{"spent again after a rollback", spentInLostTime, "reuse", func(d *storyEvidence) { d.spenders = append(d.spenders, d.spenders[0]) }},
	{"consumed after it was voided", heldOver, "reuse", func(d *storyEvidence) { d.add("consumed") }},
	{"voided approval accepted", heldOver, "consume", func(d *storyEvidence) { d.spenders = []spender{{"late", since(time.Now())}} }},
	{"use lost without a rollback", spentBefore, "consume", func(d *storyEvidence) { d.drop("consumed") }},
	{"approval lost without a rollback", spentBefore, "answers", func(d *storyEvidence) { d.drop("approved"); d.taps[0].during.to = d.finished }},
	{"approval refused as stale", spentBefore, "waiter", func(d *storyEvidence) {
		d.errs = []error{failure{&client.Problem{Code: "approval_stale"}, d.spenders[0].during}}
	}},
	{"transaction lost without a rollback", spentBefore, "creation", func(d *storyEvidence) { d.rows = nil }},
	{"told confirmed after a revocation", approvedTooLate, "outcome", func(d *storyEvidence) { d.told[0].outcome = client.Confirmed }},
	{"receipt after a revocation", approvedTooLate, "receipt", func(d *storyEvidence) { d.receipt = "a.b.c" }},
	{"card keeps a lost outcome", deniedInLostTime, "cards", func(d *storyEvidence) {
		d.cards[0].stray, d.cards[0].Text = false, headlines[client.Declined]
	}},
	{"lost denial confirmed", deniedInLostTime, "denial", func(d *storyEvidence) { d.rows[0].Outcome = client.Confirmed }},
	{"lost denial consumed", deniedInLostTime, "denial", func(d *storyEvidence) { d.spenders = []spender{{key: "again"}} }},
	{"approval outlives a rollback", spentInLostTime, "voiding", func(d *storyEvidence) { d.drop("voided") }},
	{"approved after a revocation", approvedTooLate, "voiding", func(d *storyEvidence) { d.add("approved") }},
	{"voided with no incident", heldOver, "voiding", func(d *storyEvidence) { d.incidents = nil }},
	{"revocation voids as a rollback", approvedTooLate, "voiding", func(d *storyEvidence) { d.first("failed").Reason = string(client.Restored) }},
	{"lost transaction consumed later", madeInLostTime, "loss", func(d *storyEvidence) { d.spenders = []spender{{"late", since(time.Now())}} }},
	{"lost transaction still answered", madeInLostTime, "loss", func(d *storyEvidence) { d.errs = nil }},
	{"value left on a card", deniedAndRedacted, "erasure", func(d *storyEvidence) { d.cards[0].stray, d.cards[0].Text = false, d.job() }},
	{"redaction without its entry", deniedAndRedacted, "erasure", func(d *storyEvidence) { d.entries = d.events("created") }},
	{"another transaction erased", spentBefore, "erasure", func(d *storyEvidence) { d.tables = nil }},
}

func (d *storyEvidence) add(event string) {
	d.entries = append(d.entries, audit.Entry{Event: event, Time: time.Now()})
}

func (o *operator) wantIncidentPlantsFound(db *pgx.Conn, sound []storyEvidence, log declarations) {
	t, ctx := o.t, o.t.Context()
	wantEachFound(t, incidentPlants, sound)

	restored := log.entries[:1] // and the second is a revocation's
	for name, err := range map[string]error{
		"rollback not declared":         declarations{log.entries[1:], log.incidents}.check(),
		"rollback declared twice":       declarations{slices.Concat(restored, log.entries), log.incidents}.check(),
		"revocation taken for one":      declarations{slices.Concat(restored, []audit.Entry{{Event: "restored", Time: log.entries[1].Time}}, log.entries[2:]), log.incidents}.check(),
		"kept checkpoint not extended":  o.verifyCheckpoints(ctx, []checkpoint{{o.checkpoints[1].file, false}}),
		"lost checkpoint extended":      o.verifyCheckpoints(ctx, []checkpoint{{o.checkpoints[0].file, true}}),
		"value left in a text column":   o.plantValue(ctx, db, `text`),
		"value left in a binary column": o.plantValue(ctx, db, `bytea`),
	} {
		if err == nil {
			t.Errorf("the checks miss a planted fault: %s", name)
		}
	}
}

// plantValue stores a redacted value in a table that the search has never heard of, and returns what the check makes of that.
func (o *operator) plantValue(ctx context.Context, db *pgx.Conn, kind string) (found error) {
	_, err := db.Exec(ctx, fmt.Sprintf(`DROP TABLE IF EXISTS planted; CREATE TABLE planted AS SELECT 'Run %s?'::%s`, o.redacted[0].job(), kind))
	must(o.t, err)
	for _, d := range o.gather(o.t, db) {
		found = errors.Join(found, erasedIfRedacted(d))
	}
	return found
}
