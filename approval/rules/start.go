package rules

import (
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/audit/event"
)

// Plan gives a draft its steps, or refuses a request that nobody could complete. Earlier has the sums for
// [Draft.Windows]. Of s it reads only the policy and the accounts, and it may give [MissingAccounts].
func (d *Draft) Plan(s State, earlier map[policy.Window]decimal.Decimal) error {
	steps, err := s.Policy.Chain(d.action, d.Values, d.Requester, earlier)
	if err != nil {
		return Refuse("chain_unsatisfiable", "%s", err)
	}
	d.Steps, d.ByPolicy = steps, len(steps) == 0
	switch {
	case d.ByPolicy && len(d.Expected) > 0:
		return Refuse("chain_unsatisfiable", "No step applies to these values, so nobody is asked, and expected_identities cannot be met. Leave it out.")
	case d.ByPolicy:
		return nil
	case len(d.Expected) == 0: // a client that expects an account must never get another's word in its place
		d.BreakGlass = s.Policy.BreakGlass(d.Action, d.Requester)
		return nil
	case steps[0].Anyone:
		return nil
	}
	if err := s.requireAccounts(steps[0].People); err != nil {
		return err
	}
	expected := func(a Account) bool { return d.admits(0, a) }
	steps[0].StandIns, steps[0].People = nil, slices.DeleteFunc(slices.Clone(steps[0].People), func(person string) bool {
		return !expected(WebAccount(person)) && !slices.ContainsFunc(s.Accounts[person], expected)
	})
	if i, stuck := policy.Unfillable(steps); stuck {
		return Refuse("chain_unsatisfiable", "Step %q has too few approvers once expected_identities narrows the first step. "+
			"It must name a registered account of someone whom the policy entitles to that step.", steps[i].Name)
	}
	return nil
}

// Start is [Apply] for a new transaction, which it makes from a draft that has its steps.
// The policy, or a grant with the draft's [Terms.GrantKey], may confirm it at once.
func Start(s State, d Draft, grant *GrantRecord) (State, Effects, error) {
	s.Transaction = Transaction{
		ID: newID(s.Now), CreatedAt: s.Now, ExpiresAt: s.Now.Add(d.ttl()), IdempotencyKey: d.request.IdempotencyKey,
		Terms: d.Terms, Progress: Progress{Outcome: client.Pending},
	}
	c := newChange(s)
	created := c.Created()
	created.CorrelationID, created.ClientContext = d.request.CorrelationID, d.request.ClientContext
	c.record(created)
	if c.ByPolicy {
		c.record(event.Entry{Event: "allowed", Actor: event.System, PolicyHash: c.PolicyHash})
		c.end(client.Confirmed, "", event.System)
	} else if !c.useGrant(grant) {
		c.startStep(0)
	}
	return c.finish()
}

// Created returns the transaction's first entry, as far as the transaction itself stores it.
func (t *Transaction) Created() event.Entry {
	return event.Entry{
		Event: "created", Actor: t.clientActor(), Time: t.CreatedAt, Transaction: t.ID, Client: t.Client, Action: t.Action, Requester: t.Requester,
		Values: t.Values, Question: t.Question(), Binding: t.Binding, Expected: t.Expected, ExpiresAt: t.ExpiresAt, PolicyHash: t.PolicyHash,
	}
}

// Amount is what a slot's value adds to a sum. That is zero for a negative number, and for a value from
// when the slot was not a number.
func Amount(value string) decimal.Decimal {
	number, err := decimal.NewFromString(value)
	if err != nil || strings.Trim(value, "0123456789.") != "" {
		return decimal.Zero
	}
	return number
}
