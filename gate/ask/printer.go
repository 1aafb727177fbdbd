package ask

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"assent/approval/client"
	"assent/gate"
	"assent/internal/qr"
	"assent/internal/self"
	"assent/internal/visible"
)

// A Printer prints the state of one transaction. It prints each message once, and escapes terminal control characters
// in what the host or an approver wrote.
type Printer struct {
	To io.Writer
	// QR draws each link as well.
	QR bool

	step   int
	said   map[string]bool // in this step
	linked bool            // this step's link has been shown
}

func (p *Printer) say(format string, args ...any) {
	_, _ = fmt.Fprintln(p.To, visible.String(fmt.Sprintf(format, args...)))
}

func (p *Printer) sayOnce(line string) {
	if !p.said[line] {
		p.said[line] = true
		p.say("%s", line)
	}
}

func (p *Printer) asked(c client.Confirmation) {
	p.say("%s\nTransaction %s, open until %s.", c.Question, c.TransactionID, c.ExpiresAt.Local().Format("2 Jan 15:04 MST"))
}

// Pending says what is new in a pending transaction.
func (p *Printer) Pending(r client.Result) {
	step := r.Step
	if step == nil {
		return
	}
	if step.Index != p.step {
		p.step, p.said, p.linked = step.Index, map[string]bool{}, false
		p.say("\nStep %d of %d: %s", step.Index, step.Count, step.Name)
	}
	if !p.linked && !gate.AllAway(*step) {
		p.linked = true
		p.link(step.URL)
	}
	p.sayOnce("Waiting for " + cmp.Or(strings.Join(step.WaitingFor, ", "), "anyone who opens the link") + ".")
	for _, u := range step.Unreachable {
		if absence := gate.Absence(u); absence != "" {
			p.sayOnce(absence + ".")
		} else {
			p.sayOnce("Cannot reach " + u.Person + ": " + remedy(u))
		}
	}
}

// Exceptions says how a confirmation differs from an approval, by its approvers, of all that was asked for.
func Exceptions(changes client.Changes, byPolicy bool, glass *client.BreakGlass) (lines []string) {
	if byPolicy {
		lines = append(lines, "Confirmed by the policy: nobody was asked.")
	}
	if glass != nil {
		lines = append(lines, fmt.Sprintf("Confirmed by %s (%s), who broke the glass at %s. Steps skipped: %q. Reason: %q",
			glass.Person, glass.Account, glass.Time.Format(time.RFC3339), glass.SkippedSteps, glass.Reason))
	}
	for _, slot := range slices.Sorted(maps.Keys(changes)) {
		lines = append(lines, fmt.Sprintf("Lowered: %s=%s was approved, not the %s that was asked for.", slot, changes[slot].Approved, changes[slot].Asked))
	}
	return lines
}

// Confirmed prints a result's [Exceptions].
func (p *Printer) Confirmed(r client.Result) {
	for _, line := range Exceptions(r.Changes, r.ByPolicy, r.BreakGlass) {
		p.say("%s", line)
	}
}

func (p *Printer) link(url string) {
	if url == "" {
		return
	}
	if p.QR {
		if code, err := qr.Terminal(url); err == nil { // a link too long to draw can still be opened
			_, _ = io.WriteString(p.To, code)
		}
	}
	p.say("  %s", url)
}

func remedy(u client.Unreachable) string {
	switch u.Cause {
	case "no_account":
		return "they have no account. On the host, run: assent enroll " + self.Quote(u.Person)
	case "blocked":
		return "they have blocked the bot, or never started it. Send them the link above."
	}
	return "the messenger refused the card. The host's log says why."
}

var explanations = map[client.Reason]string{
	client.Denied:       "an approver said no",
	client.WrongAccount: "the link was answered by an account that is not entitled to",
	client.Unanswered:   "the card arrived, but was not answered in time",
	client.Undelivered:  "the card did not reach enough people in time",
	client.Cancelled:    "the transaction was cancelled",
	client.Restored:     "the host was restored from a backup",
	client.KeysRevoked:  "the host's keys were revoked",
	client.Tampered:     "the request was altered in the host's database",
	client.NoApprover:   "too few people are left to complete a step",
}

func (p *Printer) ended(r client.Result) {
	if r.Reason == nil {
		p.say("\nOutcome: %s.", r.Outcome)
	} else {
		p.say("\nOutcome: %s (%s): %s.", r.Outcome, *r.Reason, cmp.Or(explanations[*r.Reason], "see the audit log"))
	}
	p.Confirmed(r)
	if r.Note != nil {
		// Indent the note, so that none of its lines can imitate ours.
		p.say("Note: %s", strings.ReplaceAll(*r.Note, "\n", "\n      "))
	}
}
