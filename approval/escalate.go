package approval

import (
	"slices"
	"time"

	"assent/audit"
)

func (t *transaction) escalated(step int) bool { return slices.Contains(t.Escalated, step) }

// escalateAt is when the current step's stand-ins join it, or zero if none are waiting to.
func (t *transaction) escalateAt() time.Time {
	if len(t.step().StandIns) == 0 || t.escalated(t.Step) {
		return time.Time{}
	}
	return t.StepStartedAt.Add(t.step().EscalateAfter)
}

// remindAt is when the current step's people are next reminded, or zero if they never are.
func (t *transaction) remindAt() time.Time {
	if t.step().RemindEvery == 0 {
		return time.Time{}
	}
	return t.AskedAt.Add(t.step().RemindEvery)
}

// wakeAt is when the sweeper has to look at a transaction before its deadline, or zero.
func (t *transaction) wakeAt() time.Time {
	times := slices.DeleteFunc([]time.Time{t.escalateAt(), t.remindAt()}, time.Time.IsZero)
	if !t.pending() || len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// chase reminds and escalates as it falls due. However long the host was away, it does each once.
func (c *change) chase() {
	due := func(at time.Time) bool { return !at.IsZero() && !c.now.Before(at) }
	if due(c.remindAt()) {
		c.remind()
	}
	if due(c.escalateAt()) {
		c.escalate("timeout")
	}
}

// remind nudges each chat once that has a card still to be answered.
func (c *change) remind() {
	c.AskedAt = c.now
	c.record(c.aboutStep("reminded", c.candidates(c.Step)))
	nudged, entitled := map[string]bool{}, c.entitlement()
	for _, k := range c.cards {
		if !k.Entitled || !k.Delivered || k.To.Channel == Web || !c.answerableBy(k, k.To, entitled) || nudged[k.To.String()] {
			continue
		}
		if nudged[k.To.String()] = true; k.To.Channel == Email {
			c.jobs = append(c.jobs, MailCard{Token: k.Token})
		} else {
			c.jobs = append(c.jobs, RemindCard{Token: k.Token})
		}
	}
}

// stranded reports that the current step has stand-ins, and too few of its own people can be reached.
// It holds only once their cards have been made. A caller cannot bring it about by leaving out their channel.
func (c *change) stranded() bool {
	if !c.pending() || c.escalateAt().IsZero() {
		return false
	}
	cards := c.cardsByPerson()
	reachable := slices.DeleteFunc(c.candidates(c.Step), func(person string) bool { return !c.Narrowed && c.failureOf(person, cards[person]) != "" })
	return len(reachable) < c.needed(c.Step)
}

func (c *change) escalate(reason string) {
	before := setOf(c.candidates(c.Step))
	c.Escalated = append(c.Escalated, c.Step)
	joining := slices.DeleteFunc(c.candidates(c.Step), func(person string) bool { return before[person] })
	entry := c.aboutStep("escalated", joining)
	entry.Reason = reason
	c.record(entry)
	c.unasked = append(c.unasked, joining...)
	c.redraw()
}

func (c *change) aboutStep(event string, people []string) audit.Entry {
	return audit.Entry{Event: event, Actor: audit.System, Step: c.Step + 1, StepName: c.step().Name, Approvers: people}
}
