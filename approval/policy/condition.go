package policy

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"assent/approval/policy/pattern"
)

// A Window is the sum of one number slot over a requester's recent transactions.
type Window struct {
	Slot string
	Over time.Duration
}

// A condition is the tests that a `when` puts on one slot. All must pass.
type condition struct {
	slot           string
	in             []string // canonical values
	patterns       []string
	known          []string // the names in an `agent` enum; any other agent counts as absent
	atLeast, below *decimal.Decimal
	over           time.Duration
}

// Windows returns the sums that Chain needs for this action, each once.
func (a *Action) Windows() []Window {
	var windows []Window
	for _, s := range a.steps {
		for _, c := range s.when {
			if c.over > 0 {
				windows = append(windows, Window{c.slot, c.over})
			}
		}
	}
	return distinct(windows)
}

// isTrue evaluates the condition. It is true for an absent value, so that leaving a slot out never skips a step. The
// exception is an `action` that a gate's findings replace.
func (c condition) isTrue(v stepValues, earlier map[Window]decimal.Decimal) bool {
	value := v.Values[c.slot]
	switch {
	case value == "" && v.otherAction && c.slot == actionSlot && (c.in != nil || c.patterns != nil):
		return slices.Contains(c.patterns, "*")
	case value == "", c.known != nil && !slices.Contains(c.known, value):
		return true
	case c.in != nil && !slices.Contains(c.in, value):
		return false
	case c.patterns != nil:
		return slices.ContainsFunc(c.patterns, func(pattern string) bool { return Match(pattern, value) })
	}
	total, known := c.total(v.Values, earlier)
	return !known || (c.atLeast == nil || total.GreaterThanOrEqual(*c.atLeast)) && (c.below == nil || total.LessThan(*c.below))
}

// total returns the number to test: the slot's value, plus the earlier ones if there is an `over`.
func (c condition) total(v Values, earlier map[Window]decimal.Decimal) (decimal.Decimal, bool) {
	number, ok := parseNumber(v[c.slot])
	if ok && c.over > 0 {
		number = number.Add(earlier[Window{c.slot, c.over}])
	}
	return number, ok
}

// Match reports whether the whole of text fits a pattern in which * stands for any run of characters.
func Match(glob, text string) bool { return pattern.Glob(glob, text) }

func (r *reader) conditions(n *node, a *Action) []condition {
	var conditions []condition
	for _, entry := range r.entries(n) {
		c := condition{slot: entry.key}
		if s := r.slotNamed(entry, a, entry.key); s != nil && s.kind != "" {
			c = r.condition(entry, s)
		}
		conditions = append(conditions, c)
	}
	return conditions
}

func (r *reader) condition(n *node, s *slot) condition {
	c := condition{slot: s.name}
	if s.name == "agent" {
		c.known = s.values
	}
	if n.shape != mapping || len(n.children) == 0 {
		r.fault(n, "%s needs a test; write {is: value}, {in: [a, b]}, {matches: [pattern]}, {at_least: N} or {below: N}", quote(s.name))
		return c
	}
	noFaults := r.watchFaults()
	f := r.fields(n, "test", "is", "in", "matches", "at_least", "below", "over")
	r.onlyFor(f["matches"], s, typeString, typeText, typeEnum)
	for _, key := range f.present("at_least", "below", "over") {
		r.onlyFor(f[key], s, typeNumber)
	}
	c.in = nonEmptyList(r, f["in"], func(item *node) string { return r.comparedValue(item, s, " ,|") })
	if f["is"] != nil {
		c.in = []string{r.comparedValue(f["is"], s, ",|")}
	}
	c.patterns = nonEmptyList(r, f["matches"], func(item *node) string { return r.slotPattern(item, s) })
	c.atLeast, c.below, c.over = r.number(f["at_least"]), r.number(f["below"]), r.duration(f["over"])
	if noFaults() {
		r.checkSatisfiable(n, f, c, s)
	}
	return c
}

// checkSatisfiable refuses tests that could never be true, or that would skip their step when the author meant otherwise.
func (r *reader) checkSatisfiable(n *node, f fields, c condition, s *slot) {
	ranged := c.atLeast != nil || c.below != nil
	switch kinds := len(f.present("is", "in", "matches")); {
	case kinds > 1 || kinds == 1 && ranged:
		r.fault(n, "%s has tests of different kinds; keep one of `is`, `in`, `matches` or a range", quote(s.name))
	case c.atLeast != nil && c.below != nil && c.atLeast.GreaterThanOrEqual(*c.below):
		r.fault(n, "no number is at least %s and below %s; swap them, or use two steps", c.atLeast, c.below)
	case c.below != nil && s.min != nil && c.below.LessThanOrEqual(*s.min):
		r.fault(n, "%s has `min: %s`, so it is never below %s; raise `below`, or use `is`", quote(s.name), s.min, c.below)
	case c.atLeast != nil && s.max != nil && c.over == 0 && c.atLeast.GreaterThan(*s.max):
		r.fault(n, "%s has `max: %s`, so it is never at least %s; lower `at_least`, or add `over` to test a sum", quote(s.name), s.max, c.atLeast)
	case c.over > 0 && !ranged:
		r.fault(n, "`over` has nothing to compare the sum with; add `at_least` or `below`")
	case c.over > 0 && (s.min == nil || s.min.IsNegative()):
		r.fault(n, "a negative %s would lower the sum and let later requests skip this step; give the slot `min: 0`", quote(s.name))
	}
}

func (r *reader) slotPattern(n *node, s *slot) string {
	if s.kind != typeEnum {
		return r.listedPattern(n)
	}
	pattern := r.pattern(n)
	if pattern != "" && !slices.ContainsFunc(s.values, func(v string) bool { return Match(pattern, v) }) {
		r.fault(n, "%s matches no value of %s; %s", quote(pattern), quote(s.name), suggest(pattern, s.values))
	}
	return pattern
}
