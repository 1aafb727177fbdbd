package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assent/approval/client"
)

// A model reads a refusal as a hook's error and looks for a way round it, so each reason says who
// decided, and what to do next.
const noWorkaround = "Do not try another way to the same end."

// forReader leaves out of a reason what only an agent needs to hear.
func (v Verdict) forReader(person bool) Verdict {
	if person {
		v.Reason = strings.TrimSpace(strings.NewReplacer(
			noWorkaround, "", " This is their decision, not an error.", "", " Do not repeat it; ask the user how to go on.", "", " Follow it.", "",
			" Ask the user whether to ask again.", "", "Tell the user, and repeat", "Repeat", "Tell the user: it", "It", "Tell the user to run", "Run", " Tell the user.", "",
		).Replace(v.Reason))
	}
	return v
}

// ErrCutOff is the cause to cancel a context with if the question should stay open for a repeat of the call.
var ErrCutOff = errors.New("the caller was cut off")

var errWaitedEnough = errors.New("no decision came from the host in time")

const errKeepsChanging = advice("Nothing ran. Each time this was approved, it would by then have destroyed more than the approver was shown. " +
	"Something is still changing what it acts on: let that finish, and then repeat the call.")

// maxFound is how many consequences a refusal names, and how many things at stake for each.
const maxFound = 3

// found says in a sentence why a call was asked about, which an agent may not know: the danger can
// lie in a script, or in files that it never read. It is "" if no rule states a consequence.
func (j *judgement) found() string {
	var said, clauses []string
	for _, h := range j.hits {
		r := h.reason()
		if h.Rule.Consequence == nil || slices.Contains(said, r.Consequence) || len(said) == maxFound {
			continue
		}
		clause := r.Consequence
		if len(r.Scripts) > 0 {
			clause += fmt.Sprintf(", by %.120q in %.120q", r.Part, r.Scripts[len(r.Scripts)-1])
		}
		if len(r.AtStake) > 0 {
			clause += " (" + firstFew(r.AtStake) + ")"
		}
		said, clauses = append(said, r.Consequence), append(clauses, clause)
	}
	if len(clauses) == 0 {
		return ""
	}
	return " Assent asked because this would " + strings.Join(clauses, "; and ") + "."
}

// firstFew quotes names, so that none can pass for an instruction.
func firstFew(names []string) string {
	var few []string
	for _, name := range names[:min(len(names), maxFound)] {
		few = append(few, fmt.Sprintf("%.120q", name))
	}
	if len(names) > maxFound {
		few = append(few, "…")
	}
	return strings.Join(few, ", ")
}

// refusal turns whatever stopped a call into a message for the agent.
func refusal(err error) Verdict {
	if waiting, ok := errors.AsType[*stillWaiting](err); ok {
		return Verdict{Decision: Refused, Reason: waiting.reason(), Away: AwayNotice(*waiting.step)}
	}
	if final, ok := errors.AsType[reasoned](err); ok {
		return Verdict{Decision: Refused, Reason: final.reason()}
	}
	cause := strings.TrimRight(err.Error(), ".")
	switch {
	case errors.Is(err, context.Canceled):
		return Verdict{Decision: Refused, Reason: "The wait for approval was interrupted, so this did not run."}
	case resumable(err):
		return Verdict{Decision: Refused, Reason: fmt.Sprintf("Assent did not let this run, because it cannot get an answer from its host (%s). "+
			"Tell the user, and repeat the same call once the host is back. %s", cause, noWorkaround)}
	case hasCode(err, "invalid_client", "unauthorized"):
		cause = "the host no longer accepts this machine's login; a person has to run assent login again"
	}
	return Verdict{Decision: Refused, Reason: fmt.Sprintf("Assent did not let this run: %s. Tell the user. %s", cause, noWorkaround)}
}

// A reasoned error has its own message for the agent.
type reasoned interface {
	error
	reason() string
}

// advice is a refusal that the agent can resolve by itself.
type advice string

func (a advice) Error() string  { return string(a) }
func (a advice) reason() string { return string(a) }

// notConfirmed is a transaction that ended some other way.
type notConfirmed struct {
	client.Result
	last client.Step // as it was while pending
}

func (n *notConfirmed) Error() string { return "the transaction is " + string(n.Outcome) }

func (n *notConfirmed) denied() bool { return n.Reason != nil && *n.Reason == client.Denied }

func (n *notConfirmed) reason() string {
	switch why := *cmp.Or(n.Reason, new(client.Reason)); {
	case why == client.Denied && n.Note != nil:
		return fmt.Sprintf("A person (%s) denied this in Assent, so it did not run. This is their decision, not an error. Their note: %q. Follow it. %s", n.denier(), *n.Note, noWorkaround)
	case why == client.Denied:
		return fmt.Sprintf("A person (%s) denied this in Assent, so it did not run. This is their decision, not an error. Do not repeat it; ask the user how to go on. %s", n.denier(), noWorkaround)
	case why == client.WrongAccount:
		return "Assent declined this, because the wrong account answered its link. Tell the user: it must be answered from the approver's registered account. " + noWorkaround
	case n.Outcome == client.Expired && (AllAway(n.last) || why != client.Undelivered):
		return "The request for approval expired, because nobody answered in time, so this did not run." + AwayNotice(n.last) + " Ask the user whether to ask again. " + noWorkaround
	case why == client.Undelivered:
		return "The request for approval expired before it reached its approvers, so this did not run." + AwayNotice(n.last) + " Tell the user to run assent doctor. " + noWorkaround
	default:
		return fmt.Sprintf("The request for approval ended as %s (%s), so this did not run. Tell the user. %s", n.Outcome, why, noWorkaround)
	}
}

func (n *notConfirmed) denier() string {
	for _, text := range n.Audit {
		var entry struct{ Event, Actor string }
		if json.Unmarshal(text, &entry) == nil && entry.Event == "denied" {
			return strings.TrimPrefix(entry.Actor, "person:")
		}
	}
	return "an approver"
}

// stillWaiting is a pending transaction whose caller can wait no longer.
type stillWaiting struct{ step *client.Step }

func (s *stillWaiting) Error() string { return "nobody has answered yet" }

func (s *stillWaiting) reason() string {
	return fmt.Sprintf("This has not run yet: Assent is still waiting for the approval of %s.%s Nothing is wrong, and the request stays open. "+
		"Call again now, with exactly the same arguments: that goes on waiting for the same answer, and asks nobody twice. %s",
		cmp.Or(strings.Join(s.step.WaitingFor, " or "), "the approver"), AwayNotice(*s.step), noWorkaround)
}

// notReached is a pending transaction whose card has reached no approver.
type notReached struct {
	transaction string
	step        client.Step
	typed       bool
}

func (n *notReached) Error() string { return "nobody has a card" }

func (n *notReached) reason() string {
	away := AwayNotice(n.step)
	if AllAway(n.step) {
		return fmt.Sprintf("This has not run yet: it needs the approval of %s, and nobody else can be asked.%s Tell the user. "+
			"The request stays open until it expires: to wait for an answer all the same, repeat exactly the same call. %s", strings.Join(n.step.WaitingFor, " or "), away, noWorkaround)
	}
	present := withoutAbsent(n.step)
	who := cmp.Or(strings.Join(present.WaitingFor, " or "), "the approver")
	canScan := func(u client.Unreachable) bool { return u.Cause != "no_account" }
	switch {
	case len(present.Unreachable) > 0 && !slices.ContainsFunc(present.Unreachable, canScan):
		return fmt.Sprintf("This needs the approval of %s, who has no account registered with Assent.%s The host's operator has to run: assent enroll %s. "+
			"The request stays open: after that, repeat exactly the same call. %s", who, away, present.Unreachable[0].Person, noWorkaround)
	case n.typed:
		return fmt.Sprintf("This needs the approval of %s, who has to open %s. Then enter the same command again.%s", who, n.step.URL, away)
	}
	return fmt.Sprintf("This needs the approval of %s, who has to scan a QR code first.%s Nothing is wrong. Call the Assent MCP tool show_qr with transaction_id %s "+
		"so that the user sees the code (search for the tool if it is not loaded; with no such tool, give them this link: %s ). Then repeat exactly the same call: it will wait for their answer. %s",
		who, away, n.transaction, n.step.URL, noWorkaround)
}
