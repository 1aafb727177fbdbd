package approval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/approval/rules"
	"assent/audit"
)

// A LogCheck reads an audit log in order, and checks each confirmation against the steps of the policy
// that it was asked under. It needs no database. It remembers the policies, the transactions that are
// open at that point of the log, and the amounts that a sum can still count.
type LogCheck struct {
	// Checked counts the confirmations that were checked, and Unchecked those whose request or policy
	// is not in the log. Only a partial export has any of those.
	Checked, Unchecked int64
	Signatures         SignatureCheck
	// Handovers has the keys_revoked entries.
	Handovers []audit.Entry

	read       int64
	redactions []numberedEntry
	// beforeHandover counts the redactions that came before the last handover.
	beforeHandover int

	policies map[string]*loggedPolicy // by hash
	open     map[string]*loggedRequest
	spent    map[spender][]*loggedRequest
	created  int64
}

// NewLogCheck returns a check that has read nothing.
func NewLogCheck() *LogCheck {
	return &LogCheck{
		Signatures: newSignatureCheck(),
		policies:   map[string]*loggedPolicy{}, open: map[string]*loggedRequest{}, spent: map[spender][]*loggedRequest{},
	}
}

// A loggedPolicy is parsed when a confirmation first needs it.
type loggedPolicy struct {
	text   string
	parsed *policy.Policy
}

// A loggedRequest is what the log has said of one transaction so far.
type loggedRequest struct {
	spender
	number      int64 // in the order of creation
	created     audit.Entry
	confirmedAt time.Time
	started     []string      // steps
	approvals   []audit.Entry // approved and granted
	denied      bool
	allowed     bool // by the policy
	glass       *audit.Entry
	// values are the request's, with what has been lowered.
	values client.Slots
}

// A spender is whose requests an `over` test adds up.
type spender struct{ action, requester, client string }

// Whole returns an [audit.Fault] for what is wrong only if the entries that were read are the whole log.
func (c *LogCheck) Whole() error {
	if c.Unchecked > 0 {
		return audit.Fault(fmt.Sprintf("the log lacks the request or the policy behind %d of its confirmations", c.Unchecked))
	}
	return c.Signatures.ifWhole
}

type numberedEntry struct {
	number int64
	audit.Entry
}

// DoubtfulRedactions returns those after the first so many entries of a whole log that were made under keys which have since
// been revoked. Whoever had those keys could have left anything in the entries that they blanked, and no checkpoint would show it.
func (c *LogCheck) DoubtfulRedactions(after int64) (found []audit.Entry) {
	for _, r := range c.redactions[:c.beforeHandover] {
		if r.number > after {
			found = append(found, r.Entry)
		}
	}
	return found
}

// Add reads the next entry, as [audit.VerifyConfig.Check] passes it. It returns an [audit.Fault]
// for a confirmation that its policy does not allow.
func (c *LogCheck) Add(text []byte) error {
	if c.read++; bytes.Contains(text, []byte(`"event":"delivered","actor"`)) { // the commonest entry; quotes in values are escaped
		return nil
	}
	var e audit.Entry
	if err := json.Unmarshal(text, &e); err != nil {
		return err
	}
	r, known := c.open[e.Transaction]
	switch {
	case e.Event == "policy_loaded":
		c.policies[e.PolicyHash] = &loggedPolicy{text: e.PolicyText}
	case e.Event == "keys_revoked":
		c.Handovers, c.beforeHandover = append(c.Handovers, e), len(c.redactions)
	case e.Event == "redacted":
		c.redactions = append(c.redactions, numberedEntry{c.read, e})
	case e.Event == "created":
		c.begin(e)
	case e.Event == "confirmed":
		delete(c.open, e.Transaction)
		return c.confirm(r, e)
	case e.Channel == rules.Passkey, e.Event == "grant_started", e.Event == "grant_ended":
		c.Signatures.track(e)
	case !known:
	case e.Event == "declined" || e.Event == "expired" || e.Event == "failed":
		delete(c.open, e.Transaction)
	default:
		return c.follow(r, e)
	}
	return nil
}

// follow reads an entry of a transaction that is open.
func (c *LogCheck) follow(r *loggedRequest, e audit.Entry) error {
	switch e.Event {
	case "step_started":
		r.started = append(r.started, e.StepName)
	case "approved", "granted":
		r.approvals = append(r.approvals, e)
	case "glass_broken":
		r.glass = &e
	case "lowered":
		return r.lower(e)
	case "allowed":
		r.allowed = true
	case "denied":
		r.denied = true
	}
	if e.Channel == rules.Web && (e.Event == "approved" || e.Event == "glass_broken") {
		return c.Signatures.check(r, e)
	}
	return nil
}

func (c *LogCheck) begin(e audit.Entry) {
	c.created++
	r := &loggedRequest{spender: spender{action: e.Action, requester: e.Requester}, number: c.created, created: e, values: e.Values}
	if e.Requester == "" {
		r.client = e.Client
	}
	c.open[e.Transaction] = r
}

func (c *LogCheck) confirm(r *loggedRequest, e audit.Entry) (err error) {
	if r == nil || c.policies[r.created.PolicyHash] == nil {
		c.Unchecked++
		return nil
	}
	logged := c.policies[r.created.PolicyHash]
	if logged.parsed == nil {
		if logged.parsed, err = policy.Parse([]byte(logged.text)); err != nil {
			return fmt.Errorf("read policy %s from the log: %w", r.created.PolicyHash, err)
		}
	}
	c.Checked++
	r.confirmedAt = e.Time
	fault := fmt.Sprintf("its policy has no action %q", r.action)
	if action, ok := logged.parsed.Action(r.action); ok {
		steps := logged.parsed.Requirements(action, r.created.Values, r.requester, c.sumsBefore(r, action.Windows()))
		fault = cmp.Or(r.shortfall(logged.parsed, action, steps), r.wrongChannel(action), r.wrongChanges(action, e), c.Signatures.missing(r, action))
	}
	if fault != "" {
		return audit.Fault(fmt.Sprintf("transaction %s was confirmed, but %s", e.Transaction, fault))
	}
	return nil
}

// sumsBefore returns the least that r's `over` tests can have seen: what was asked before it, and has
// been confirmed by now. It then counts r for those to come.
func (c *LogCheck) sumsBefore(r *loggedRequest, windows []policy.Window) map[policy.Window]decimal.Decimal {
	if len(windows) == 0 {
		return nil
	}
	sums, longest := map[policy.Window]decimal.Decimal{}, time.Duration(0)
	for _, w := range windows {
		longest = max(longest, w.Over)
		for _, earlier := range c.spent[r.spender] {
			if earlier.number < r.number && earlier.confirmedAt.After(r.created.Time.Add(-w.Over)) {
				sums[w] = sums[w].Add(rules.Amount(earlier.values[w.Slot]))
			}
		}
	}
	tooOld := func(earlier *loggedRequest) bool { return earlier.confirmedAt.Before(r.created.Time.Add(-longest)) }
	c.spent[r.spender] = append(slices.DeleteFunc(c.spent[r.spender], tooOld), r)
	return sums
}
