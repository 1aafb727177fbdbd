package policy

import "slices"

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
			summed := func(w Window) bool { return w.Slot == c.slot }
			if c.atLeast != nil && !slices.ContainsFunc(a.Windows(), summed) {
				r.notice(n, "several small requests avoid step %s, since nothing adds up %s; give its test an `over`, such as `over: 24h`", quote(s.name), quote(c.slot))
			}
		}
	}
}
