package approval

import (
	"slices"
	"time"

	"github.com/riverqueue/river"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/policy"
	"assent/audit"
)

// A change applies the rules to a locked transaction, and collects what must be saved with it.
// Its methods do no I/O.
type change struct {
	*transaction
	now       time.Time      // the database's clock, read under the lock
	policy    *policy.Policy // the newest
	connected []Channel      // the host's
	oneCard   bool           // see [handle]

	entries     []audit.Entry
	editedCards []*card
	shows       []ShowCard
	showIndex   map[string]int  // into shows, by token
	jobs        []river.JobArgs // other than shows
	newGrant    *storedGrant
	// unasked and unposted are the current step's people and groups that have yet to be sent cards.
	unasked  []string
	unposted []policy.Account
}

func (c *change) record(e audit.Entry) {
	e.Time, e.Transaction = c.now, c.id
	e.Client, e.Action, e.Requester = c.Client, c.Action, c.Requester
	c.entries = append(c.entries, e)
}

// about returns an entry on what happened to an account at a step.
func (c *change) about(event, actor string, step int, a identity.Account) audit.Entry {
	return audit.Entry{
		Event: event, Actor: actor, Step: step + 1, StepName: c.Steps[step].Name,
		Person: a.Person, Channel: a.Channel, Account: a.ID, AccountName: a.Name,
	}
}

func (c *change) clientActor() string { return "client:" + c.Client }

func (c *change) startStep(index int) {
	c.Step, c.StepStartedAt, c.AskedAt = index, c.now, c.now
	c.unasked, c.unposted = c.candidates(index), c.step().PostTo
	entry := c.aboutStep("step_started", c.candidates(index))
	if entry.Quorum = c.step().Quorum; c.step().Anyone {
		entry.Approvers = c.step().Approvers
	}
	c.record(entry)
}

// end is the only way out of pending.
func (c *change) end(outcome client.Outcome, reason client.Reason, actor string) {
	c.Outcome, c.Reason, c.EndedAt = outcome, reason, c.now
	c.record(audit.Entry{Event: string(outcome), Actor: actor, Reason: string(reason)})
	c.redraw()
}

// settle ends a pending transaction that is past its deadline, or that nobody can complete.
// Any other it chases. It runs before every other rule.
func (c *change) settle() {
	switch {
	case !c.pending():
	case !c.now.Before(c.expiresAt):
		c.end(client.Expired, c.expiryReason(), audit.System)
	case !c.completable():
		c.end(client.Failed, client.NoApprover, audit.System)
	default:
		c.chase()
	}
}

// members returns the people frozen into a step whom the newest policy still entitles, and once
// it has escalated its stand-ins too.
func (c *change) members(step int) []string {
	people := c.policy.Entitled(c.Action, c.Steps[step], c.Requester)
	if c.escalated(step) {
		people = append(people, c.policy.StandIns(c.Action, c.Steps[step], c.Requester)...)
	}
	return people
}

// candidates returns the members of a step who could still approve it.
func (c *change) candidates(step int) []string { return c.uncounted(c.members(step)) }

func (c *change) uncounted(people []string) []string {
	counted := map[string]bool{}
	for _, v := range c.Approvals {
		counted[v.By.Person] = true
	}
	return slices.DeleteFunc(people, func(person string) bool { return counted[person] })
}

// completable is false if too few people are left, or if someone who has approved has since lost the
// right to: a policy that takes a person out also takes back their word.
func (c *change) completable() bool {
	if c.step().Anyone {
		return c.policy.StillOpen(c.Action)
	}
	rest := slices.Clone(c.Steps[c.Step:])
	for i := range rest {
		rest[i].People = c.uncounted(everyoneOf(c.policy, c.Action, c.Requester, rest[i]))
		rest[i].StandIns, rest[i].Quorum = nil, c.needed(c.Step+i)
	}
	_, stuck := policy.Unfillable(rest)
	return !stuck && votesStand(c.policy, c.Action, c.Requester, c.Steps, c.Approvals)
}

func everyoneOf(p *policy.Policy, action, requester string, s policy.Step) []string {
	return append(p.Entitled(action, s, requester), p.StandIns(action, s, requester)...)
}

func votesStand(p *policy.Policy, action, requester string, steps []policy.Step, votes []vote) bool {
	entitled := map[int][]string{} // by step
	return !slices.ContainsFunc(votes, func(v vote) bool {
		if entitled[v.Step] == nil {
			entitled[v.Step] = everyoneOf(p, action, requester, steps[v.Step])
		}
		return !slices.Contains(entitled[v.Step], v.By.Person)
	})
}

// expiryReason is unanswered only if enough people had the question before them.
func (c *change) expiryReason() client.Reason {
	delivered := func(k *card) bool { return k.Delivered }
	if c.step().Anyone {
		// Showing the link is the caller's part, so only a card that was asked for can go astray.
		if len(c.cards) > 0 && c.findCard(delivered) == nil {
			return client.Undelivered
		}
		return client.Unanswered
	}
	reached, cards := 0, c.cardsByPerson()
	for _, person := range c.candidates(c.Step) {
		if c.hasInbox(person) || slices.ContainsFunc(cards[person], delivered) {
			reached++
		}
	}
	if reached < c.needed(c.Step) {
		return client.Undelivered
	}
	return client.Unanswered
}

// redraw has every card brought up to date, once this change is committed.
func (c *change) redraw() {
	for _, k := range c.cards {
		if k.Failure == "" || k.Delivered {
			c.show(k, "")
		}
	}
}

// show has a card sent or redrawn in its chat. One on the web or in a mail has no chat.
func (c *change) show(k *card, tapped string) {
	if k.To.Channel == Web || k.To.Channel == Email {
		return
	}
	job := ShowCard{Token: k.Token, Channel: k.To.Channel, Chat: k.To.ID, Tapped: tapped}
	i, queued := c.showIndex[k.Token]
	switch {
	case !queued:
		if c.showIndex == nil {
			c.showIndex = map[string]int{}
		}
		c.showIndex[k.Token], c.shows = len(c.shows), append(c.shows, job)
	case job.Tapped != "":
		c.shows[i] = job
	}
}

func (c *change) edit(k *card) {
	if !k.edited {
		k.edited, c.editedCards = true, append(c.editedCards, k)
	}
}
