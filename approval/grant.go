package approval

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/audit"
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

// A GrantOffer is what "Approve for a while" would cover.
type GrantOffer struct {
	For   time.Duration
	Scope []policy.Field
}

// A storedGrant also has what it takes to judge whether the grant still stands.
type storedGrant struct {
	Grant
	Digest string        `json:"digest"`
	Steps  []policy.Step `json:"steps"`
	Votes  []vote        `json:"votes"`

	row grantRow // what it was read from
}

func (g storedGrant) standsUnder(p *policy.Policy) bool {
	action, ok := p.Action(g.Action)
	return ok && action.Digest() == g.Digest && votesStand(p, g.Action, g.Requester, g.Steps, g.Votes)
}

// grantKey is the same for two transactions only if a grant from one covers the other.
func (t *terms) grantKey() []byte {
	var steps []string
	for _, s := range t.Steps {
		steps = append(steps, s.Name)
	}
	return digest(fmt.Sprintf("%q %q %q %q %q %q", t.Client, t.Requester, t.Action, t.Offer.Digest, t.Offer.Values, steps))
}

// offered reports whether the transaction can still start a grant, which takes every approver.
// A stand-in cannot give one: it would pass over people who can be reached by then.
func (c *change) offered() bool {
	action, ok := c.policy.Action(c.Action)
	return c.Offer != nil && ok && action.Digest() == c.Offer.Digest && !slices.ContainsFunc(c.Approvals, func(v vote) bool { return !v.Grant || slices.Contains(c.Steps[v.Step].StandIns, v.By.Person) })
}

// startGrant follows a confirmation by people, never one by a grant: using a grant does not renew it.
func (c *change) startGrant() {
	g := &storedGrant{Digest: c.Offer.Digest, Steps: c.Steps, Votes: c.Approvals, Grant: Grant{
		ID: rand.Text(), Transaction: c.id, Client: c.Client, Machine: c.Machine, Action: c.Action, Requester: c.Requester,
		Scope: c.Offer.Scope, ExpiresAt: c.now.Add(c.Offer.For),
	}}
	for _, v := range c.Approvals {
		g.Approvers = append(g.Approvers, v.By.Person)
	}
	c.newGrant, c.GrantedUntil = g, g.ExpiresAt
	c.record(audit.Entry{Event: "grant_started", Actor: audit.System, Grant: g.ID, Approvers: g.Approvers, Values: c.Offer.Values, ExpiresAt: g.ExpiresAt})
}

// useGrant confirms a new transaction with the approvals behind a grant that has its key, if each
// of them would count here too.
func (c *change) useGrant(g *storedGrant) bool {
	if g == nil || !c.now.Before(g.ExpiresAt) || !votesStand(c.policy, c.Action, c.Requester, c.Steps, g.Votes) ||
		slices.ContainsFunc(g.Votes, func(v vote) bool { return !c.admits(v.Step, v.By) }) {
		return false
	}
	c.Step, c.Approvals, c.Grant = len(c.Steps)-1, g.Votes, g.ID
	for _, v := range g.Votes {
		entry := c.about("granted", audit.System, v.Step, v.By)
		entry.Grant = g.ID
		c.record(entry)
	}
	c.end(client.Confirmed, "", audit.System)
	return true
}
