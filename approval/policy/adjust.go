package policy

import (
	"fmt"
	"slices"

	"github.com/shopspring/decimal"
)

// An Adjustable is the number in a request that approvers may lower.
type Adjustable struct {
	Slot  string `json:"slot"`
	Label string `json:"label"`
	// Min is the slot's `min`, if that is above zero.
	Min string `json:"min,omitempty"`
}

// Adjustable returns what approvers may lower in a request with these values, or nil.
func (a *Action) Adjustable(v Values) *Adjustable {
	s := a.adjustable
	if s == nil {
		return nil
	}
	adjustable := &Adjustable{Slot: s.name, Label: s.label}
	if s.min != nil && s.min.IsPositive() {
		adjustable.Min = s.min.String()
	}
	if !adjustable.HasRoomBelow(v[s.name]) {
		return nil
	}
	return adjustable
}

// HasRoomBelow reports whether [Adjustable.Lower] accepts any number for a value.
func (a *Adjustable) HasRoomBelow(value string) bool {
	number, ok := parseNumber(value)
	least, _ := parseNumber(a.Min)
	return ok && number.GreaterThan(least)
}

// Lower returns a number in canonical form if it can replace the value from. It must be below that, not below
// Min, and above zero: approving nothing is a denial.
func (a *Adjustable) Lower(from, to string) (canonical string, ok bool) {
	canonical, err := Canonical(typeNumber, to)
	limit, known := parseNumber(from)
	if err != nil || !known {
		return "", false
	}
	number := decimal.RequireFromString(canonical)
	least, _ := parseNumber(a.Min)
	return canonical, number.IsPositive() && number.GreaterThanOrEqual(least) && number.LessThan(limit)
}

// adjustable returns the slot that has `adjust: lower`. Steps are fixed by the value that was asked for, so it
// refuses a step that only a lower value would meet.
func (r *reader) adjustable(slots *node, a *Action) (found *slot) {
	for _, s := range a.slots.values {
		if s.lowerable && found != nil {
			r.fault(slots, "%s and %s both have `adjust`, and an approver types one number; keep it on one", quote(found.name), quote(s.name))
		} else if s.lowerable {
			found = s
		}
	}
	for _, s := range a.steps {
		if found != nil && slices.ContainsFunc(s.when, func(c condition) bool { return c.slot == found.name && (c.below != nil || c.in != nil) }) {
			r.faultAt(s.source, "step %s applies only to some low values of %s, so lowering it would get round the step; "+
				"test it with `at_least` alone, or remove `adjust`", quote(s.name), quote(found.name))
		}
	}
	return found
}

func explainAdjust(a *Action, v Values) string {
	if a.Adjustable(v) == nil {
		return ""
	}
	return fmt.Sprintf("\nIf the caller sends accept_changes, approvers can lower %s. The steps stay the same.\n", a.adjustable.name)
}
