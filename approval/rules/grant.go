package rules

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/audit/event"
)

// A Grant confirms further requests like the one that started it, for a while, without asking.
type Grant struct {
	ID string `json:"id"`
	// Transaction is the one whose approvers gave it.
	Transaction string         `json:"transaction"`
	Client      string         `json:"client"`
	Machine     string         `json:"machine,omitempty"`
	Action      string         `json:"action"`
	Requester   string         `json:"requester"`
	Scope       []policy.Field `json:"scope"`
	Approvers   []string       `json:"approvers"`
	ExpiresAt   time.Time      `json:"expires_at"`
}

// Involves reports whether a person asked for the grant, or gave it.
func (g Grant) Involves(person string) bool {
	return person != "" && (person == g.Requester || slices.Contains(g.Approvers, person))
}

// A GrantRecord is a grant as it is stored, with what it takes to judge whether it is still valid.
type GrantRecord struct {
	Grant
	// Digest is of the action's definition.
	Digest string        `json:"digest"`
	Steps  []policy.Step `json:"steps"`
	Votes  []Vote        `json:"votes"`
}

// ValidUnder reports whether a policy leaves the grant's action as it was, and its approvers entitled.
func (g GrantRecord) ValidUnder(p *policy.Policy) bool {
	action, ok := p.Action(g.Action)
	return ok && action.Digest() == g.Digest && votesStillCount(p, g.Action, g.Requester, g.Steps, g.Votes)
}

// GrantKey is the same for two transactions only if a grant from one covers the other. Offer must be set.
func (t *Terms) GrantKey() []byte {
	var steps []string
	for _, s := range t.Steps {
		steps = append(steps, s.Name)
	}
	return digest(fmt.Sprintf("%q %q %q %q %q %q", t.Client, t.Requester, t.Action, t.Offer.Digest, t.Offer.Values, steps))
}

// GrantOffered reports whether the transaction can still start a grant, which every approver must choose.
// A stand-in cannot give one: it would bypass people who can be reached by then. Nor does a lowered request:
// the next one could be for the full amount.
func (s *State) GrantOffered() bool {
	action, ok := s.Policy.Action(s.Action)
	withheld := func(v Vote) bool { return !v.Grant || slices.Contains(s.Steps[v.Step].StandIns, v.By.Person) }
	return s.Offer != nil && s.Lowered == nil && ok && action.Digest() == s.Offer.Digest && !slices.ContainsFunc(s.Approvals, withheld)
}

// startGrant follows a confirmation by people, never one by a grant: using a grant does not renew it.
func (c *change) startGrant() {
	g := &GrantRecord{Digest: c.Offer.Digest, Steps: c.Steps, Votes: c.Approvals, Grant: Grant{
		ID: rand.Text(), Transaction: c.ID, Client: c.Client, Machine: c.Machine, Action: c.Action, Requester: c.Requester,
		Scope: c.Offer.Scope, ExpiresAt: c.Now.Add(c.Offer.For),
	}}
	for _, v := range c.Approvals {
		g.Approvers = append(g.Approvers, v.By.Person)
	}
	c.Grant, c.GrantedUntil = g, g.ExpiresAt
	c.record(event.Entry{Event: "grant_started", Actor: event.System, Grant: g.ID, Approvers: g.Approvers, Values: c.Offer.Values, ExpiresAt: g.ExpiresAt})
}

// useGrant confirms a new transaction with the approvals behind a grant that has its key, if each
// of them would count here too.
func (c *change) useGrant(g *GrantRecord) bool {
	if g == nil || !c.Now.Before(g.ExpiresAt) || !votesStillCount(c.Policy, c.Action, c.Requester, c.Steps, g.Votes) ||
		slices.ContainsFunc(g.Votes, func(v Vote) bool { return !c.admits(v.Step, v.By) }) {
		return false
	}
	c.Step, c.Approvals, c.GrantUsed = len(c.Steps)-1, g.Votes, g.ID
	for _, v := range g.Votes {
		entry := c.accountEntry("granted", event.System, v.Step, v.By)
		entry.Grant = g.ID
		c.record(entry)
	}
	c.end(client.Confirmed, "", event.System)
	return true
}
