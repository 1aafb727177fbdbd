//go:build chaos && linux

package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"assent/approval/client"
	"assent/audit"
)

// longestWake allows for one whole long poll of the Go client, and an outage after it.
const longestWake = 70 * time.Second

// usualWake is far under a long poll, at the end of which a caller learns the outcome even if nothing woke it.
const usualWake = 5 * time.Second

// checks has the check of each promise, by name. Each is pure, so that a planted fault can show that it fails.
var checks = map[string]func(storyEvidence) error{
	"creation":  ofWhatSurvived(creationExists),
	"answers":   ofWhatSurvived(answersExist),
	"outcome":   ofWhatSurvived(oneExplainedOutcome),
	"approvers": ofWhatSurvived(confirmedByItsApprovers),
	"receipt":   ofWhatSurvived(receiptOnlyIfConfirmed),
	"consume":   ofWhatSurvived(consumedOnce),
	"waiter":    ofWhatSurvived(waiterWoken),
	"cards":     ofWhatSurvived(cardsTrue),
	"reuse":     neverReused,
	"denial":    denialStands,
	"voiding":   voidedByIncidents,
	"loss":      lossAdmitted,
	"erasure":   erasedIfRedacted,
}

func creationExists(d storyEvidence) error {
	if len(d.rows) != 1 || d.rows[0].ID != d.id || len(d.events("created")) != 1 {
		return fmt.Errorf("acknowledged as %q, but stored as %v with %d created entries", d.id, d.rows, len(d.events("created")))
	}
	return nil
}

var (
	eventOf = map[string]string{approve: "approved", deny: "denied"}
	// countedToasts are the bot's words for an answer that is on record.
	countedToasts = []string{"Approved.", "Denied.", "You have already given this answer."}
)

// answersExist compares taps with audit entries in both directions. Even a tap whose toast was lost must be on
// record: as counted, or as refused after the ending.
func answersExist(d storyEvidence) error {
	for _, t := range d.taps {
		if !d.counted(t) && (slices.Contains(countedToasts, t.toast) || !d.refusedAsLate(t.person)) {
			return fmt.Errorf("the %s of %s, with the toast %q, is not in the log", t.label, t.person, t.toast)
		}
	}
	if d.forger != "" && !slices.ContainsFunc(d.events("refused"), func(e audit.Entry) bool { return e.Person == d.forger && e.Reason == "wrong_card" }) {
		return fmt.Errorf("the forged tap of %s is not in the log", d.forger)
	}
	seen := map[string]bool{}
	for _, e := range d.events("approved", "denied") {
		if seen[e.Person] || !slices.ContainsFunc(d.taps, func(t tap) bool { return t.person == e.Person && eventOf[t.label] == e.Event }) {
			return fmt.Errorf("%s has an %s entry that no tap explains", e.Person, e.Event)
		}
		seen[e.Person] = true
	}
	return nil
}

func (d storyEvidence) counted(t tap) bool {
	return slices.ContainsFunc(d.events(eventOf[t.label]), func(e audit.Entry) bool { return e.Person == t.person })
}

// refusedAsLate is the one excuse for a tap that does not count: no plot has a step outlive a card of it.
func (d storyEvidence) refusedAsLate(person string) bool {
	ending := d.index(string(d.outcome()))
	return ending >= 0 && slices.ContainsFunc(d.entries[ending:], func(e audit.Entry) bool {
		return e.Event == "refused" && e.Person == person && e.Reason == "ended"
	})
}

func (d storyEvidence) index(event string) int {
	return slices.IndexFunc(d.entries, func(e audit.Entry) bool { return e.Event == event })
}

func oneExplainedOutcome(d storyEvidence) error {
	outcome, endings := d.outcome(), d.events("confirmed", "declined", "expired", "failed")
	switch {
	case len(endings) != 1 || endings[0].Event != string(outcome):
		return fmt.Errorf("it is %s, with the endings %v", outcome, endings)
	case slices.ContainsFunc(d.told, func(told report) bool { return told.outcome != outcome }):
		return fmt.Errorf("it is %s, but its caller was told %v", outcome, d.told)
	case !slices.Contains(d.endings, outcome) && !voids(endings[0]):
		return fmt.Errorf("it is %s, but its plot ends in %v", outcome, d.endings)
	case (outcome == client.Declined) != (len(d.events("denied")) == 1):
		return fmt.Errorf("it is %s, with %d denials", outcome, len(d.events("denied")))
	case outcome == client.Failed && endings[0].Reason != string(client.Cancelled) && !voids(endings[0]):
		return fmt.Errorf("it failed as %s", endings[0].Reason)
	case voids(endings[0]): // even past its deadline, since it may have been answered in a lost time
	case (outcome == client.Expired) == endings[0].Time.Before(d.deadline):
		return fmt.Errorf("it was %s at %s, with the deadline %s", outcome, endings[0].Time, d.deadline)
	}
	return nil
}

// confirmedByItsApprovers replays the approvals against the chain: the right people, in order,
// each once, and the chain complete exactly when the transaction is confirmed.
func confirmedByItsApprovers(d storyEvidence) error {
	steps, votes, seen := d.chain.steps, 0, map[string]bool{}
	for _, e := range d.events("approved", "confirmed") {
		switch {
		case e.Event == "confirmed" && len(steps) > 0:
			return fmt.Errorf("it was confirmed with %d steps to go", len(steps))
		case e.Event == "confirmed":
			continue
		case len(steps) == 0 || seen[e.Person] || !slices.Contains(steps[0].people(d.team), e.Person):
			return fmt.Errorf("the approval of %s counted out of turn", e.Person)
		}
		seen[e.Person] = true
		if votes++; votes == steps[0].quorum {
			steps, votes = steps[1:], 0
		}
	}
	if (len(steps) == 0) != (d.outcome() == client.Confirmed) {
		return fmt.Errorf("it is %s with %d steps to go", d.outcome(), len(steps))
	}
	return nil
}

// receiptOnlyIfConfirmed reads the claims. The signature is another test's subject.
func receiptOnlyIfConfirmed(d storyEvidence) error {
	var claims struct {
		jwt.RegisteredClaims
		client.Receipt
	}
	_, _, err := jwt.NewParser().ParseUnverified(d.receipt, &claims)
	sameVoter := func(a client.Approver, e audit.Entry) bool { return a.Person == e.Person }
	switch {
	case d.outcome() != client.Confirmed && d.receipt != "":
		return fmt.Errorf("it is %s, and has a receipt", d.outcome())
	case d.receipt == "" && d.voidedBefore(d.woken):
	case d.outcome() == client.Confirmed && (err != nil || claims.TransactionID != d.id || !slices.EqualFunc(claims.Approvers, d.events("approved"), sameVoter)):
		return fmt.Errorf("its receipt says %+v (%w)", claims.Receipt, err)
	}
	return nil
}

func consumedOnce(d storyEvidence) error {
	want := 0
	if d.outcome() == client.Confirmed && !d.voidedUnused() {
		want = 1
	}
	if logged := len(d.events("consumed")); len(d.spenders) != want || logged != want {
		return fmt.Errorf("it is %s, the keys %v were accepted, and %d uses are logged", d.outcome(), d.spenders, logged)
	}
	return nil
}

func waiterWoken(d storyEvidence) error {
	switch {
	case len(d.errs) > 0:
		return errors.Join(d.errs...)
	case d.woken.IsZero():
		return errors.New("its caller is still waiting")
	case d.wakeLag() > longestWake:
		return fmt.Errorf("its caller learnt the outcome %s late", d.wakeLag())
	}
	return nil
}

// waitersNotified checks a whole run, since any one caller may have met an outage.
func waitersNotified(all []storyEvidence) error {
	lags := wakeLags(all)
	if median := lags[len(lags)/2]; median > usualWake {
		return fmt.Errorf("half of the callers learnt their outcome over %s late", median)
	}
	return nil
}

func wakeLags(all []storyEvidence) (sorted []time.Duration) {
	for _, d := range without(all, storyEvidence.lost) {
		sorted = append(sorted, d.wakeLag().Round(time.Millisecond))
	}
	slices.Sort(sorted)
	return sorted
}

func (d storyEvidence) wakeLag() time.Duration {
	if len(d.rows) == 0 || d.rows[0].Ended == nil {
		return 0
	}
	return d.woken.Sub(*d.rows[0].Ended)
}

var headlines = map[client.Outcome]string{
	client.Confirmed: "✅ Approved by", client.Declined: "❌ Denied by", client.Expired: "⌛ Expired", client.Failed: "🚫 Failed",
}

// cardsTrue excuses a stray copy that still has its buttons, until it has been tapped. Whoever
// the log says was reached, and whoever answered, must have a copy that is no stray.
func cardsTrue(d storyEvidence) error {
	for _, e := range d.events("delivered", "approved", "denied") {
		if !slices.ContainsFunc(d.cards, func(c card) bool { return !c.stray && strconv.FormatInt(c.phone.User().ID, 10) == e.Account }) {
			return fmt.Errorf("%s has a %s entry, and no card that the host knows of", e.Person, e.Event)
		}
	}
	for _, c := range d.cards {
		if c.awaitsTap() {
			continue
		}
		if len(c.Buttons) > 0 || !strings.Contains(c.Text, headlines[d.outcome()]) {
			return fmt.Errorf("it is %s, but message %d of %s shows %q %q (stray: %t)", d.outcome(), c.ID, c.phone.User().Name, c.Text, c.Labels(), c.stray)
		}
	}
	return nil
}

func (c card) awaitsTap() bool { return c.stray && !c.tapped && len(c.Buttons) > 0 }
