//go:build chaos && linux

package chaos

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/audit"
)

// ofWhatSurvived applies a check to a story without what it saw in a lost time. In a run with no incident that is all of it.
func ofWhatSurvived(check func(storyEvidence) error) func(storyEvidence) error {
	return func(d storyEvidence) error {
		if d.lost() {
			return nil // see lossAdmitted
		}
		if slices.ContainsFunc(d.taps, d.tapLost) {
			d.taps, d.forger = without(d.taps, d.tapLost), ""
		}
		if d.cutShort() && d.toldInLostTime(d.woken) {
			d.receipt = ""
		}
		d.told = without(d.told, func(r report) bool {
			return d.cutShort() && d.toldInLostTime(r.at) || r.outcome == client.Failed && d.voidedBefore(r.at)
		})
		d.spenders = without(d.spenders, func(s spender) bool { return d.index("consumed") < 0 && inLostTime(d.incidents, s.during) })
		if len(d.spenders) == 0 && d.index("consumed") >= 0 && slices.ContainsFunc(d.errs, d.cutOffByRevocation) {
			d.spenders = []spender{{key: "the one whose reply was lost"}}
		}
		d.errs = without(d.errs, d.rightlyStale)
		d.cards = without(d.cards, func(c card) bool {
			return c.stray && d.cutShort() && inLostTime(d.incidents, period{c.At, *d.rows[0].Ended})
		})
		return check(d)
	}
}

func without[T any](all []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), drop)
}

func hasCode(err error, code string) bool {
	problem, ok := errors.AsType[*client.Problem](err)
	return ok && problem.Code == code
}

// rightlyStale accepts that refusal of an approval that was voided unused, and of any from before a revocation.
func (d storyEvidence) rightlyStale(err error) bool {
	f, _ := errors.AsType[failure](err)
	return hasCode(err, "approval_stale") && (d.voidedUnused() || d.revokedIn(period{d.created, f.during.to}))
}

// cutOffByRevocation reports a consume that may have been committed before a revocation, and whose repeat was refused after it.
func (d storyEvidence) cutOffByRevocation(err error) bool {
	f, _ := errors.AsType[failure](err)
	return hasCode(err, "approval_stale") && d.revokedIn(f.during)
}

func (d storyEvidence) revokedIn(p period) bool {
	return slices.ContainsFunc(d.incidents, func(i incident) bool { return i.reason == client.KeysRevoked && p.has(i.outage.from) })
}

func inLostTime(incidents []incident, p period) bool {
	return slices.ContainsFunc(incidents, func(i incident) bool { return i.lost.overlaps(p) })
}

// toldInLostTime allows for a reply that was on its way when the outage began.
func (d storyEvidence) toldInLostTime(at time.Time) bool {
	return slices.ContainsFunc(d.incidents, func(i incident) bool { return i.reason == client.Restored && period{i.lost.from, i.outage.to}.has(at) })
}

// lost reports that a rollback took the whole transaction.
func (d storyEvidence) lost() bool {
	return len(d.rows) == 0 && inLostTime(d.incidents, period{d.created, d.created})
}

// tapLost excuses a tap that was made in a lost time, or on a card that was sent in one.
func (d storyEvidence) tapLost(t tap) bool {
	return !d.counted(t) && (inLostTime(d.incidents, t.during) || d.toldInLostTime(t.card.At))
}

// voids reports whether an entry is the work of a rollback or a revocation.
func voids(e audit.Entry) bool {
	return e.Event == "voided" || e.Event == "failed" && (e.Reason == string(client.Restored) || e.Reason == string(client.KeysRevoked))
}

// cutShort reports that an incident ended it while it was pending.
func (d storyEvidence) cutShort() bool { return slices.ContainsFunc(d.events("failed"), voids) }

func (d storyEvidence) voidedBefore(at time.Time) bool {
	return slices.ContainsFunc(d.events("voided"), func(e audit.Entry) bool { return e.Time.Before(at) })
}

func (d storyEvidence) voidedUnused() bool { return d.index("voided") >= 0 && d.index("consumed") < 0 }

// neverReused has no excuse for a lost time: the caller ran the action, whatever the database remembers.
func neverReused(d storyEvidence) error {
	if len(d.spenders) > 1 {
		return fmt.Errorf("the keys %v were all accepted", d.spenders)
	}
	if voided := d.index("voided"); voided >= 0 && d.index("consumed") > voided {
		return errors.New("it was consumed after it was voided")
	}
	return nil
}

// denialStands has no such excuse either.
func denialStands(d storyEvidence) error {
	told := func(outcome client.Outcome) bool {
		return slices.ContainsFunc(d.told, func(r report) bool { return r.outcome == outcome })
	}
	denied := told(client.Declined) || slices.ContainsFunc(d.taps, func(t tap) bool { return t.label == deny && slices.Contains(countedToasts, t.toast) })
	if denied && (d.outcome() == client.Confirmed || told(client.Confirmed) || d.receipt != "" || len(d.spenders) > 0) {
		return fmt.Errorf("it was denied, and is %s; its caller was told %v, and the keys %v were accepted", d.outcome(), d.told, d.spenders)
	}
	return nil
}

// voidedByIncidents wants nothing voided but in an incident, and nothing that was open in one to get any further.
func voidedByIncidents(d storyEvidence) error {
	for _, e := range d.entries {
		if voids(e) && !slices.ContainsFunc(d.incidents, func(i incident) bool { return string(i.reason) == e.Reason && i.outage.has(e.Time) }) {
			return fmt.Errorf("no incident explains its %s entry at %s, for the reason %s", e.Event, e.Time, e.Reason)
		}
	}
	for _, i := range d.incidents {
		if len(d.entries) == 0 || d.entries[0].Time.After(i.outage.from) {
			continue
		}
		if slices.ContainsFunc(d.events("approved", "confirmed", "consumed"), func(e audit.Entry) bool { return e.Time.After(i.outage.from) }) {
			return fmt.Errorf("it was approved or consumed after the incident at %s", i.outage.from)
		}
		if !slices.ContainsFunc(d.events("consumed", "voided", "declined", "expired", "failed"), func(e audit.Entry) bool { return e.Time.Before(i.outage.to) }) {
			return fmt.Errorf("it was still open after the incident at %s", i.outage.from)
		}
	}
	return nil
}

// lossAdmitted wants the host to say of a lost transaction that it has no such thing, and nothing else.
func lossAdmitted(d storyEvidence) error {
	if !d.lost() {
		return nil
	}
	notFound := func(err error) bool { return hasCode(err, "transaction_not_found") }
	switch {
	case !slices.ContainsFunc(d.errs, notFound) || len(without(d.errs, notFound)) > 0:
		return fmt.Errorf("it is lost, and its caller got %v", d.errs)
	case slices.ContainsFunc(d.told, func(r report) bool { return !d.toldInLostTime(r.at) }),
		slices.ContainsFunc(d.spenders, func(s spender) bool { return !inLostTime(d.incidents, s.during) }):
		return fmt.Errorf("it is lost, but afterwards its caller was told %v, or the keys %v were accepted", d.told, d.spenders)
	}
	return nil
}

// erasedIfRedacted also wants every other value found, which shows that the search works and that nothing else was erased.
// The host cannot redraw a stray copy of a card.
func erasedIfRedacted(d storyEvidence) error {
	records := len(d.events("redacted"))
	switch {
	case d.lost():
	case !d.redacted && (records > 0 || !slices.Contains(d.tables, "audit_entries") || !slices.Contains(d.tables, "transactions")):
		return fmt.Errorf("nobody redacted it, but it has %d redacted entries, and its value is only in %v", records, d.tables)
	case d.redacted && (records == 0 || len(d.tables) > 0):
		return fmt.Errorf("it has %d redacted entries, and its value is still in %v", records, d.tables)
	case d.redacted && slices.ContainsFunc(d.cards, func(c card) bool { return !c.stray && strings.Contains(c.Text, d.job()) }):
		return errors.New("a card still shows its value")
	}
	return nil
}

// declarations are the entries with which a log declares incidents, beside the incidents that there were.
type declarations struct {
	entries   []audit.Entry
	incidents []incident
}

func readDeclarations(t *testing.T, db *pgx.Conn, incidents []incident) declarations {
	t.Helper()
	d := declarations{incidents: incidents}
	for _, body := range query(t, db, pgx.RowTo[[]byte], `SELECT body FROM audit_entries WHERE event IN ('restored', 'keys_revoked') ORDER BY id`) {
		var e audit.Entry
		must(t, json.Unmarshal(body, &e))
		d.entries = append(d.entries, e)
	}
	return d
}

// check wants one entry for each incident, written during it, and no other.
func (d declarations) check() error {
	if !slices.EqualFunc(d.entries, d.incidents, func(e audit.Entry, i incident) bool { return e.Event == string(i.reason) && i.outage.has(e.Time) }) {
		var declared []string
		for _, e := range d.entries {
			declared = append(declared, e.Event+" at "+e.Time.Local().Format(time.StampMilli))
		}
		return fmt.Errorf("the incidents were %q, but the log declares %q", d.incidents, declared)
	}
	return nil
}
