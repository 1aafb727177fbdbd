package receipt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"assent/approval/client"
	"assent/approval/policy"
)

// clockSlack is how far the host's clock may be ahead before a receipt's age means nothing.
const clockSlack = time.Minute

// Expected is what a receipt must say. Client, Action and Binding are always compared, even if empty.
type Expected struct {
	Client, Action, Binding string
	// Slots need not name every slot. A blank value demands that the slot had none.
	Slots map[string]string
	// Approvers must all have approved.
	Approvers []string
	// MaxAge counts from the last approval. Zero admits any age.
	MaxAge time.Duration
}

func (e Expected) mismatches(c Claims, now time.Time) (found Refusal) {
	expect := func(ok bool, what, got, want string) {
		if !ok {
			found = append(found, fmt.Sprintf("%s is %s, expected %s", what, quote(got), quote(want)))
		}
	}
	expect(c.ClientID == e.Client, "the client", c.ClientID, e.Client)
	expect(strings.EqualFold(c.ActionType, e.Action), "the action", c.ActionType, e.Action)
	expect(c.Binding == e.Binding, "the binding", c.Binding, e.Binding)
	for _, name := range slices.Sorted(maps.Keys(e.Slots)) {
		got, want := c.SlotValues[name], e.Slots[name]
		expect(slotEquals(c.SlotTypes[name], got, want), "the slot "+name, got, want)
	}
	for _, person := range e.Approvers {
		if person == "" || !slices.ContainsFunc(c.Approvers, func(a client.Approver) bool { return a.Person == person }) {
			found = append(found, fmt.Sprintf("%q is not among the approvers", person))
		}
	}
	return append(found, e.staleness(now.Sub(c.IssuedAt.Time))...)
}

func (e Expected) staleness(age time.Duration) Refusal {
	switch {
	case e.MaxAge == 0:
		return nil
	case age > e.MaxAge:
		return refuse("it is %s old, expected at most %s", age.Round(time.Second), e.MaxAge)
	case age < -clockSlack:
		return refuse("it is dated %s ahead: check this machine's clock and the host's", -age.Round(time.Second))
	}
	return nil
}

// slotEquals reports whether the host would have stored want as got. A value that the host would refuse equals nothing.
func slotEquals(slotType, got, want string) bool {
	if strings.TrimSpace(want) == "" {
		return got == ""
	}
	canonical, err := policy.Canonical(slotType, want)
	return err == nil && got == canonical
}

func quote(value string) string {
	if value == "" {
		return "none"
	}
	return fmt.Sprintf("%q", value)
}
