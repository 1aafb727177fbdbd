package rules

import (
	"maps"
	"slices"
	"time"
)

// escalateAt is when the current step's stand-ins join it, or zero if none are waiting to.
func (t *Transaction) escalateAt() time.Time {
	if len(t.Current().StandIns) == 0 || slices.Contains(t.Escalated, t.Step) {
		return time.Time{}
	}
	return t.StepStartedAt.Add(t.Current().EscalateAfter)
}

// remindAt is when the current step's people are next reminded, or zero if they never are.
func (t *Transaction) remindAt() time.Time {
	if t.Current().RemindEvery == 0 {
		return time.Time{}
	}
	return t.AskedAt.Add(t.Current().RemindEvery)
}

// WakeAt is when a reminder, an escalation or someone's return is next due, or zero if none is.
func (t *Transaction) WakeAt() time.Time {
	if !t.Pending() {
		return time.Time{}
	}
	times := slices.DeleteFunc(slices.AppendSeq([]time.Time{t.escalateAt(), t.remindAt()}, maps.Values(t.Away)), time.Time.IsZero)
	if len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

func (s *State) isDue(at time.Time) bool { return !at.IsZero() && !s.Now.Before(at) }

// remind sends one reminder to each chat or address that has a card still to be answered.
func (c *change) remind() {
	c.AskedAt = c.Now
	c.record(c.stepEntry("reminded", slices.DeleteFunc(c.WaitingFor(), c.isAway)))
	reminded, entitled, reserved := map[string]bool{}, c.entitlement(), c.neededLater()
	for _, k := range c.Cards {
		open := k.Entitled && k.Delivered && k.To.Channel != Web && c.answerable(k, k.To, entitled)
		if !open || reserved[k.To.Person] || c.isAway(k.To.Person) || reminded[k.To.String()] {
			continue
		}
		if reminded[k.To.String()] = true; k.To.onlyNotifies() {
			c.Notify = append(c.Notify, k)
		} else {
			c.Remind = append(c.Remind, k)
		}
	}
}

// tooFewReachable reports whether the current step has stand-ins, and cards are on their way to too few of
// its own people. A client cannot bring that about by leaving out those people's channel.
func (s *State) tooFewReachable() bool {
	if !s.Pending() || s.OneCard || s.escalateAt().IsZero() {
		return false
	}
	cards := s.cardsByPerson()
	reachable := slices.DeleteFunc(s.WaitingFor(), func(person string) bool {
		return s.isAway(person) || !s.Narrowed && s.failureOf(person, cards[person]) != ""
	})
	return len(reachable) < s.needed(s.Step)
}

// escalate lets the current step's stand-ins join it.
func (c *change) escalate(reason string) {
	before := setOf(c.WaitingFor())
	c.Escalated = append(c.Escalated, c.Step)
	joining := slices.DeleteFunc(c.WaitingFor(), func(person string) bool { return before[person] })
	entry := c.stepEntry("escalated", joining)
	entry.Reason = reason
	c.record(entry)
	c.toAsk = append(c.toAsk, joining...)
	c.redrawAll()
}
