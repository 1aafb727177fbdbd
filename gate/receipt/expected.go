package receipt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/text/unicode/norm"

	"assent/approval/client"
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
	expect := func(holds bool, what, got, want string) {
		if !holds {
			found = append(found, fmt.Sprintf("%s is %s, expected %s", what, quote(got), quote(want)))
		}
	}
	expect(c.ClientID == e.Client, "the client", c.ClientID, e.Client)
	expect(strings.EqualFold(c.ActionType, e.Action), "the action", c.ActionType, e.Action)
	expect(c.Binding == e.Binding, "the binding", c.Binding, e.Binding)
	for _, name := range slices.Sorted(maps.Keys(e.Slots)) {
		got, want := c.SlotValues[name], e.Slots[name]
		expect(got == canonical(c.SlotTypes[name], want), "the slot "+name, got, want)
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

// canonical returns text as the host stores it in a slot of that type. What the host would refuse
// comes back unchanged, and so equals no stored value.
func canonical(slotType, text string) string {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" {
		return ""
	}
	switch slotType {
	case "string", "enum":
		return norm.NFC.String(text)
	case "boolean":
		return strings.ToLower(trimmed)
	case "number":
		if n, err := decimal.NewFromString(trimmed); err == nil && !strings.ContainsAny(trimmed, "eE") {
			return n.String()
		}
	case "datetime":
		if t, err := time.Parse(time.RFC3339, strings.ToUpper(trimmed)); err == nil {
			return t.UTC().Format(time.RFC3339Nano)
		}
	}
	return text
}

func quote(value string) string {
	if value == "" {
		return "none"
	}
	return fmt.Sprintf("%q", value)
}
