package rules

import (
	"slices"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/audit/event"
)

// members returns the people of a step whom the policy in force still entitles and, once the step has
// escalated, its stand-ins too.
func (s *State) members(step int) []string {
	if slices.Contains(s.Escalated, step) {
		return everyoneOf(s.Policy, s.Action, s.Requester, s.Steps[step])
	}
	return s.Policy.Entitled(s.Action, s.Steps[step], s.Requester)
}

func everyoneOf(p *policy.Policy, action, requester string, step policy.Step) []string {
	return append(p.Entitled(action, step, requester), p.StandIns(action, step, requester)...)
}

// WaitingFor returns the members of the current step who have yet to approve any step, and can be spared by the later ones.
func (s *State) WaitingFor() []string {
	reserved := s.neededLater()
	return slices.DeleteFunc(s.withoutApprovers(s.members(s.Step)), func(person string) bool { return reserved[person] })
}

func (t *Transaction) withoutApprovers(people []string) []string {
	approved := map[string]bool{}
	for _, v := range t.Approvals {
		approved[v.By.Person] = true
	}
	return slices.DeleteFunc(people, func(person string) bool { return approved[person] })
}

// Entitled reports whether an account may answer the current step. Someone who has approved this
// step still may, since until the step is complete they can think again and deny.
func (s *State) Entitled(a Account) bool { return s.entitlement()(a) }

// entitlement is Entitled for many accounts: it works out the step's members once.
func (s *State) entitlement() func(Account) bool {
	members := setOf(s.members(s.Step))
	return func(a Account) bool {
		if earlier, ok := s.approvalBy(a); ok && earlier.Step != s.Step || !s.admits(s.Step, a) {
			return false
		}
		return s.Current().Anyone || members[a.Person]
	}
}

// hasInbox reports whether a person can answer the current step on the web.
func (t *Transaction) hasInbox(person string) bool { return t.admits(t.Step, WebAccount(person)) }

// completable is false if too few people are left, or if someone who has approved has since lost the
// right to: a policy that removes a person also takes back their approval.
func (s *State) completable() bool {
	if s.Current().Anyone {
		return s.Policy.StillOpen(s.Action)
	}
	_, stuck := policy.Unfillable(s.stepsLeft())
	return !stuck && votesStillCount(s.Policy, s.Action, s.Requester, s.Steps, s.Approvals)
}

// stepsLeft returns the current step and the later ones, each with the approvals that it still needs, and
// with all who could give them as its People.
func (s *State) stepsLeft() []policy.Step {
	rest := slices.Clone(s.Steps[s.Step:])
	for i := range rest {
		rest[i].People = s.withoutApprovers(everyoneOf(s.Policy, s.Action, s.Requester, rest[i]))
		rest[i].StandIns, rest[i].Quorum = nil, s.needed(s.Step+i)
	}
	return rest
}

// NeededLater reports whether an account may answer the current step, but its approval there would leave a
// later step short, since nobody counts twice. Its person is not asked until that step, and can still deny.
func (s *State) NeededLater(a Account) bool { return s.neededLater()[a.Person] && s.Entitled(a) }

func (s *State) neededLater() map[string]bool {
	if !s.Pending() || s.Step == len(s.Steps)-1 {
		return nil
	}
	rest, seats, needed := s.stepsLeft(), 0, map[string]bool{}
	rest[0].Quorum--
	for _, step := range rest {
		seats += step.Quorum
	}
	for _, step := range rest[1:] {
		if len(step.People) > seats { // it has someone to spare, wherever the others sit
			continue
		}
		for _, person := range step.People {
			_, needed[person] = policy.Unfillable(without(rest, person))
		}
	}
	return needed
}

func without(steps []policy.Step, person string) []policy.Step {
	steps = slices.Clone(steps)
	for i, step := range steps {
		steps[i].People = slices.DeleteFunc(slices.Clone(step.People), func(other string) bool { return other == person })
	}
	return steps
}

func votesStillCount(p *policy.Policy, action, requester string, steps []policy.Step, votes []Vote) bool {
	entitled := map[int][]string{} // by step
	return !slices.ContainsFunc(votes, func(v Vote) bool {
		if entitled[v.Step] == nil {
			entitled[v.Step] = everyoneOf(p, action, requester, steps[v.Step])
		}
		return !slices.Contains(entitled[v.Step], v.By.Person)
	})
}

func (c *change) startStep(index int) {
	c.Step, c.StepStartedAt, c.AskedAt, c.Away = index, c.Now, c.Now, nil
	c.toAsk, c.toPost = c.WaitingFor(), c.Current().PostTo
	entry := c.stepEntry("step_started", c.WaitingFor())
	if entry.Quorum = c.Current().Quorum; c.Current().Anyone {
		entry.Approvers = c.Current().Approvers
	}
	c.record(entry)
}

// end is the only way out of pending.
func (c *change) end(outcome client.Outcome, reason client.Reason, actor string) {
	c.Outcome, c.Reason, c.EndedAt = outcome, reason, c.Now
	c.record(event.Entry{Event: string(outcome), Actor: actor, Reason: string(reason), Changes: logged(c.Changes())})
	c.redrawAll()
}

// settle ends a pending transaction that is past its deadline, or that nobody can complete. Otherwise it
// asks those who are back, and sends the reminder and makes the escalation that are due: once each, however
// long the host was down.
func (c *change) settle() {
	switch {
	case !c.Pending():
	case c.Distrusted:
		c.end(client.Failed, client.KeysRevoked, event.System)
	case c.isDue(c.ExpiresAt):
		c.end(client.Expired, c.expiryReason(), event.System)
	case !c.completable():
		c.end(client.Failed, client.NoApprover, event.System)
	default:
		c.endAbsences()
		if c.isDue(c.remindAt()) {
			c.remind()
		}
		if c.isDue(c.escalateAt()) {
			c.escalate("timeout")
		}
	}
}

// expiryReason is unanswered only if the question reached enough people to make the quorum.
func (s *State) expiryReason() client.Reason {
	delivered := func(k *CardState) bool { return k.Delivered }
	if s.Current().Anyone {
		// Showing the link is the client's part, so only a card that someone asked for can fail to arrive.
		if len(s.Cards) > 0 && s.findCard(delivered) == nil {
			return client.Undelivered
		}
		return client.Unanswered
	}
	reached, cards := 0, s.cardsByPerson()
	for _, person := range s.WaitingFor() {
		if s.hasInbox(person) && !s.isAway(person) || slices.ContainsFunc(cards[person], delivered) {
			reached++
		}
	}
	if reached < s.needed(s.Step) {
		return client.Undelivered
	}
	return client.Unanswered
}
