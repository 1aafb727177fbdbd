package approval

import (
	"slices"
	"time"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/policy"
	"assent/audit"
)

// A change applies the rules to a locked transaction, and collects what must be saved with it.
// Its methods do no I/O.
type change struct {
	*transaction
	now    time.Time      // the database's clock, read under the lock
	policy *policy.Policy // the newest

	entries     []audit.Entry
	editedCards []*card
	shows       []ShowCard
	stepStarted bool // the current step's people have yet to be sent their cards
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
	c.Step, c.stepStarted = index, true
	approvers := c.candidates(index)
	if c.step().Anyone {
		approvers = c.step().Approvers
	}
	c.record(audit.Entry{
		Event: "step_started", Actor: audit.System,
		Step: index + 1, StepName: c.step().Name, Approvers: approvers, Quorum: c.step().Quorum,
	})
}

// end is the only way out of pending.
func (c *change) end(outcome client.Outcome, reason client.Reason, actor string) {
	c.Outcome, c.Reason, c.EndedAt, c.stepStarted = outcome, reason, c.now, false
	c.record(audit.Entry{Event: string(outcome), Actor: actor, Reason: string(reason)})
	c.redraw()
}

// settle ends a pending transaction that is past its deadline, or that nobody can complete.
// It runs before every other rule.
func (c *change) settle() {
	switch {
	case !c.pending():
	case !c.now.Before(c.expiresAt):
		c.end(client.Expired, c.expiryReason(), audit.System)
	case !c.completable():
		c.end(client.Failed, client.NoApprover, audit.System)
	}
}

// candidates returns the people who could still approve a step: those frozen into it whom the
// newest policy still entitles, and who have not been counted anywhere.
func (c *change) candidates(step int) []string {
	people := slices.Clone(c.policy.Entitled(c.Action, c.Steps[step], c.Requester))
	return slices.DeleteFunc(people, func(person string) bool {
		return slices.ContainsFunc(c.Approvals, func(v vote) bool { return v.By.Person == person })
	})
}

// completable is false if too few people are left, or if someone who has approved has since lost the
// right to: a policy that takes a person out also takes back their word.
func (c *change) completable() bool {
	if c.step().Anyone {
		return c.policy.StillOpen(c.Action)
	}
	for _, v := range c.Approvals {
		if !slices.Contains(c.policy.Entitled(c.Action, c.Steps[v.Step], c.Requester), v.By.Person) {
			return false
		}
	}
	rest := slices.Clone(c.Steps[c.Step:])
	for i := range rest {
		rest[i].People, rest[i].Quorum = c.candidates(c.Step+i), c.needed(c.Step+i)
	}
	_, stuck := policy.Unfillable(rest)
	return !stuck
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
	reached := 0
	for _, person := range c.candidates(c.Step) {
		if c.hasInbox(person) || slices.ContainsFunc(c.cardsOf(person), delivered) {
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

// show has a card sent or redrawn in its chat. One on the web has no chat.
func (c *change) show(k *card, tapped string) {
	if k.To.Channel == Web {
		return
	}
	job := ShowCard{Token: k.Token, Tapped: tapped}
	i := slices.IndexFunc(c.shows, func(queued ShowCard) bool { return queued.Token == job.Token })
	switch {
	case i < 0:
		c.shows = append(c.shows, job)
	case job.Tapped != "":
		c.shows[i] = job
	}
}

func (c *change) edit(k *card) {
	if !slices.Contains(c.editedCards, k) {
		c.editedCards = append(c.editedCards, k)
	}
}
