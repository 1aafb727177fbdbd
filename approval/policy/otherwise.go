package policy

import (
	"slices"

	"github.com/shopspring/decimal"
)

// ConfirmsOtherwise reports whether a request to which no step applies is confirmed at once. If not, it is refused.
func (a *Action) ConfirmsOtherwise() bool { return a.confirmsOtherwise }

func (r *reader) otherwise(n *node, a *Action) {
	if a.confirmsOtherwise = r.oneOf(n, "otherwise setting", "refuse", "confirm") == "confirm"; !a.confirmsOtherwise {
		return
	}
	if i := slices.IndexFunc(a.steps, func(s step) bool { return len(s.when) == 0 }); i >= 0 {
		r.notice(n, "`otherwise` does nothing in action %s, since step %s has no `when`, and so always applies", quote(a.name), quote(a.steps[i].name))
		return
	}
	r.notice(n, "action %s is confirmed with nobody asked when none of its steps applies", quote(a.name))
	for _, s := range a.steps {
		for _, c := range s.when {
			if c.atLeast != nil && !a.sumsUpTo(c) {
				r.notice(n, "several small requests avoid step %s, since it does not add up %s; give its test an `over`, such as `over: 24h`", quote(s.name), quote(c.slot))
			}
		}
	}
}

// sumsUpTo reports whether some step applies once the sum of a test's slot has reached the test's `at_least`.
func (a *Action) sumsUpTo(test condition) bool {
	return slices.ContainsFunc(a.steps, func(s step) bool {
		return slices.ContainsFunc(s.when, func(c condition) bool {
			return c.slot == test.slot && c.over > 0 && c.atLeast != nil && c.atLeast.LessThanOrEqual(*test.atLeast)
		})
	})
}

// passedOver finds a step that would apply to a request but for its `below`. Such a request is too large, not too small,
// so `otherwise` never confirms it.
func (a *Action) passedOver(v Values, earlier map[Window]decimal.Decimal) (name string, found bool) {
	for _, s := range a.steps {
		if !slices.ContainsFunc(s.when, func(c condition) bool { c.below = nil; return !c.isTrue(a.forSteps(v), earlier) }) {
			return s.name, true
		}
	}
	return "", false
}
