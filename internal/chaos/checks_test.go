//go:build chaos && linux

package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"assent/approval/client"
	"assent/audit"
)

// longestWake allows for one whole long poll of the Go client, and an outage after it.
const longestWake = 45 * time.Second

// checks holds the promises by name. Each is pure, so that a planted fault can show that it fails.
var checks = map[string]func(dossier) error{
	"creation":  creationExists,
	"answers":   answersExist,
	"outcome":   oneExplainedOutcome,
	"approvers": confirmedByItsApprovers,
	"consume":   consumedOnce,
	"waiter":    waiterWoken,
	"cards":     cardsTrue,
}

func creationExists(d dossier) error {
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

// answersExist holds taps against entries both ways. Even a tap whose toast was lost must be on
// record, as counted or as refused.
func answersExist(d dossier) error {
	for _, t := range d.taps {
		by := func(e audit.Entry) bool { return e.Person == t.person }
		counted := slices.ContainsFunc(d.events(eventOf[t.label]), by)
		if !counted && (slices.Contains(countedToasts, t.toast) || !slices.ContainsFunc(d.events("refused"), by)) {
			return fmt.Errorf("the tap %q is not in the log", t)
		}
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

func oneExplainedOutcome(d dossier) error {
	outcome, endings := d.outcome(), d.events("confirmed", "declined", "expired", "failed")
	switch {
	case len(endings) != 1 || endings[0].Event != string(outcome):
		return fmt.Errorf("it is %s, with the endings %v", outcome, endings)
	case slices.ContainsFunc(d.told, func(told client.Outcome) bool { return told != outcome }):
		return fmt.Errorf("it is %s, but its caller was told %v", outcome, d.told)
	case !slices.Contains(d.endings, outcome):
		return fmt.Errorf("it is %s, but its plot ends in %v", outcome, d.endings)
	case (outcome == client.Declined) != (len(d.events("denied")) == 1):
		return fmt.Errorf("it is %s, with %d denials", outcome, len(d.events("denied")))
	case outcome == client.Failed && endings[0].Reason != string(client.Cancelled):
		return fmt.Errorf("it failed as %s", endings[0].Reason)
	case outcome == client.Expired && slices.ContainsFunc(d.events("created"), func(e audit.Entry) bool { return endings[0].Time.Before(e.ExpiresAt) }):
		return errors.New("it expired before its deadline")
	}
	return nil
}

// confirmedByItsApprovers replays the approvals against the chain: the right people, in order,
// each once, and the chain complete exactly when the transaction is confirmed.
func confirmedByItsApprovers(d dossier) error {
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

func consumedOnce(d dossier) error {
	want := 0
	if d.outcome() == client.Confirmed {
		want = 1
	}
	if logged := len(d.events("consumed")); len(d.spenders) != want || logged != want {
		return fmt.Errorf("it is %s, the keys %q were accepted, and %d uses are logged", d.outcome(), d.spenders, logged)
	}
	return nil
}

func waiterWoken(d dossier) error {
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

func (d dossier) wakeLag() time.Duration {
	if len(d.rows) == 0 || d.rows[0].Ended == nil {
		return 0
	}
	return d.woken.Sub(*d.rows[0].Ended)
}

var headlines = map[client.Outcome]string{
	client.Confirmed: "✅ Approved by", client.Declined: "❌ Denied by", client.Expired: "⌛ Expired", client.Failed: "🚫 Failed",
}

// cardsTrue excuses a stray copy that still has its buttons, until it has been tapped.
func cardsTrue(d dossier) error {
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
