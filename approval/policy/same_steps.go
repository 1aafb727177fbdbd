package policy

import (
	"slices"
	"strings"

	"assent/approval/client"
)

// SameSteps reports whether two requests for an action are certain to meet the same steps, going only
// by what a gate is told. The values are as the gate would send them.
func SameSteps(rules client.GateRules, action string, a, b client.Slots) bool {
	for name, steps := range rules.Conditions {
		if strings.EqualFold(name, action) {
			return !slices.ContainsFunc(steps, func(when []client.Condition) bool { return !applyAlike(when, rules.Actions[name], a, b) })
		}
	}
	return false
}

// applyAlike reports whether a step with these conditions applies to both requests, or to neither.
func applyAlike(when []client.Condition, slots map[string]client.Slot, a, b client.Slots) bool {
	appliesToA, appliesToB := true, true
	for _, told := range when {
		s := &slot{name: told.Slot, kind: slots[told.Slot].Type, values: slots[told.Slot].Values, required: slots[told.Slot].Required, fallback: told.Default}
		va, okA := s.asTested(a)
		vb, okB := s.asTested(b)
		c := condition{slot: told.Slot, in: told.In, patterns: told.Matches, known: told.Known}
		isRange := c.in == nil && c.patterns == nil // its sums are known only to the host
		if !okA || !okB || isRange && va.Values[c.slot] != vb.Values[c.slot] {
			return false
		}
		appliesToA, appliesToB = appliesToA && c.isTrue(va, nil), appliesToB && c.isTrue(vb, nil)
	}
	return appliesToA == appliesToB
}

// asTested returns the slot's value as the host would test it, unless the host would refuse it.
func (s *slot) asTested(raw client.Slots) (v stepValues, ok bool) {
	findings := client.DecodeFindings(strings.TrimSpace(raw[client.SlotFindings]))
	v = stepValues{Values{s.name: s.fallback}, s.name == actionSlot && replaceAction(findings, s.mandatory())}
	if blank(raw[s.name]) {
		if v.otherAction {
			v.Values[s.name] = ""
		}
		return v, true
	}
	value, err := s.canonical(raw[s.name])
	v.Values[s.name] = value
	return v, err == nil
}

// gateConditions returns the `when` of each step that has one.
func (a *Action) gateConditions() [][]client.Condition {
	steps := [][]client.Condition{}
	for _, s := range a.steps {
		var when []client.Condition
		for _, c := range s.when {
			tested, _ := a.slots.get(c.slot)
			when = append(when, client.Condition{Slot: c.slot, In: c.in, Matches: c.patterns, Default: tested.fallback, Known: c.known})
		}
		if when != nil {
			steps = append(steps, when)
		}
	}
	return steps
}
