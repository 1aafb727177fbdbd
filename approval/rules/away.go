package rules

import (
	"maps"
	"slices"
	"time"

	"assent/audit/event"
)

// Presence is a person saying that they are away until a time or, with no time, that they are back. Someone who is
// away gets no card and no reminder, and so lets the step's stand-ins join. Who is entitled does not change otherwise:
// they can still answer.
type Presence struct {
	Person    string
	AwayUntil time.Time
}

func (e Presence) apply(c *change) error {
	switch {
	case !c.Pending() || !slices.Contains(c.WaitingFor(), e.Person):
	case e.AwayUntil.After(c.Now):
		c.beginAbsence(e.Person, e.AwayUntil)
	case c.isAway(e.Person):
		c.endAbsence(e.Person)
	}
	return nil
}

func (t *Transaction) isAway(person string) bool { return !t.Away[person].IsZero() }

func (c *change) beginAbsence(person string, until time.Time) {
	if c.Away[person].Equal(until) {
		return
	}
	if c.Away == nil {
		c.Away = map[string]time.Time{}
	}
	c.Away[person] = until
	entry := c.accountEntry("away", event.System, c.Step, Account{Person: person})
	entry.ExpiresAt = until
	c.record(entry)
	c.redrawAll()
}

// endAbsences asks those whose time away is over.
func (c *change) endAbsences() {
	for _, person := range slices.Sorted(maps.Keys(c.Away)) {
		if c.isDue(c.Away[person]) {
			c.endAbsence(person)
		}
	}
}

func (c *change) endAbsence(person string) {
	delete(c.Away, person)
	c.record(c.accountEntry("back", event.System, c.Step, Account{Person: person}))
	if slices.Contains(c.WaitingFor(), person) {
		c.toAsk = append(c.toAsk, person)
	}
	c.redrawAll()
}
