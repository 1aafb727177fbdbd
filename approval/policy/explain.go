package policy

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Explain writes, for a person to read, the question that a request would put, who would be asked
// in what order, and which steps are skipped and why. Sums count no earlier requests. If the host
// would refuse the chain, Explain writes the steps and then returns that error.
//
// The action may also be the id of a rule, the policy's or a pack's. With none it writes an overview of all of them.
func (p *Policy) Explain(w io.Writer, action string, raw map[string]string, requester, language string) error {
	if action == "" {
		_, err := io.WriteString(w, p.overview())
		return err
	}
	a, found := p.Action(action)
	if !found {
		var err error
		if a, raw, err = p.sampleFinding(action, raw); err != nil {
			return err
		}
	}
	v, err := a.Check(raw)
	if err != nil {
		return err
	}
	text := explainQuestion(a.Questions(v, nil).In(language)) + "\n" + p.explainSteps(a, v, requester)
	if _, err := io.WriteString(w, text); err != nil {
		return err
	}
	_, err = p.Chain(a, v, requester, nil)
	return err
}

func explainQuestion(q Question) string {
	var b strings.Builder
	fmt.Fprintln(&b, q)
	writeFields(&b, q.Fields)
	return b.String()
}

func writeFields(b *strings.Builder, fields []Field) {
	for _, f := range fields {
		gap := " "
		if f.Block {
			gap = "\n    "
		}
		fmt.Fprintf(b, "  %s:%s%s\n", f.Label, gap, strings.NewReplacer("\n", "\n    ", "\r", `\r`).Replace(f.Text))
	}
}

func (p *Policy) explainSteps(a *Action, v Values, requester string) string {
	var b strings.Builder
	asked := 0
	for _, s := range a.steps {
		if c, skipped := s.firstFalse(a.forSteps(v), nil); skipped {
			fmt.Fprintf(&b, "-  %s: skipped, as it applies only when %s\n", s.name, c)
			continue
		}
		asked++
		fmt.Fprintf(&b, "%d. %s: %s\n", asked, s.name, s.describe(p.resolve(s.approvers, requester)))
		for _, c := range s.when {
			if v[c.slot] == "" {
				fmt.Fprintf(&b, "   because %s has no value, which never skips a step\n", c.slot)
			} else {
				fmt.Fprintf(&b, "   because %s\n", c)
			}
		}
		resolved := p.resolveStep(s, requester)
		writeLines(&b, "   ", p.describeDelivery(resolved, resolved.StandIns))
	}
	_, tooHigh := a.passedOver(v, nil)
	byPolicy := asked == 0 && a.confirmsOtherwise && !tooHigh
	if byPolicy {
		fmt.Fprintln(&b, "\nNo step applies, so the policy confirms it at once, with nobody asked.")
	} else {
		b.WriteString(explainOffer(a, v) + explainAdjust(a, v) + p.explainGlass(a, requester))
	}
	if len(a.Windows()) > 0 {
		fmt.Fprintln(&b, "\nSums count this request alone; the host adds the requester's earlier ones.")
	}
	if !byPolicy {
		fmt.Fprintf(&b, "\nThe whole chain has %s.\n", FormatDuration(a.ttl))
	}
	return b.String()
}

func (p *Policy) overview() string {
	var sections []string
	for _, a := range p.actions.values {
		sections = append(sections, p.summary(a))
	}
	if sections == nil {
		return "The policy has no actions.\n"
	}
	sections = append(sections, p.packList())
	if len(p.groups.names) > 0 {
		sections = append(sections, p.groupList())
	}
	if p.maxAway > 0 {
		sections = append(sections, fmt.Sprintf("People can be away for up to %s at a time.\n", FormatDuration(p.maxAway)))
	}
	return strings.Join(sections, "\n")
}

func (p *Policy) groupList() string {
	var b strings.Builder
	fmt.Fprintln(&b, "Groups")
	for _, name := range p.groups.names {
		fmt.Fprintf(&b, "  %s: %s\n", name, cmp.Or(strings.Join(p.resolve([]string{name}, ""), ", "), "nobody"))
	}
	return b.String()
}

func (p *Policy) summary(a *Action) string {
	var clients, slots []string
	for _, c := range p.clients.values {
		if slices.Contains(c.Actions, a.name) {
			clients = append(clients, c.ID)
		}
	}
	for _, s := range a.slots.values {
		if !s.added {
			slots = append(slots, s.String())
		}
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s (expires after %s)\n", a.name, FormatDuration(a.ttl))
	fmt.Fprintf(&b, "  clients: %s\n", cmp.Or(strings.Join(clients, ", "), "none"))
	fmt.Fprintf(&b, "  slots: %s\n", cmp.Or(strings.Join(slots, ", "), "none"))
	for i, s := range a.steps {
		fmt.Fprintf(&b, "  %d. %s: %s\n", i+1, s.name, s.describe(s.approvers))
		for _, c := range s.when {
			fmt.Fprintf(&b, "     only when %s\n", c)
		}
		writeLines(&b, "     ", p.describeDelivery(p.resolveStep(s, ""), s.escalate.to))
	}
	if a.confirmsOtherwise {
		fmt.Fprintln(&b, "  otherwise: confirmed at once, with nobody asked")
	}
	if a.adjustable != nil {
		fmt.Fprintf(&b, "  approvers can lower: %s\n", a.adjustable.name)
	}
	if g := a.glass; g != nil {
		fmt.Fprintf(&b, "  break glass: %s\n", g.describe(g.people, g.notify))
	}
	if a.grant.lasts > 0 {
		fmt.Fprintf(&b, "  grant: %s, for the same %s\n", FormatDuration(a.grant.lasts), strings.Join(a.grant.scopeNames(), ", "))
		for _, c := range a.grant.when {
			fmt.Fprintf(&b, "     only when %s\n", c)
		}
	}
	return b.String()
}

// describeDelivery describes where else a step's card goes, and what happens while nobody answers.
func (p *Policy) describeDelivery(s Step, standIns []string) (lines []string) {
	how := "also posted"
	if s.GroupsOnly {
		how = "posted, in place of direct cards,"
	}
	for _, chat := range s.PostTo {
		lines = append(lines, fmt.Sprintf("%s in the %s chat %s", how, chat.Channel, chat.ID))
	}
	if s.RemindEvery > 0 {
		lines = append(lines, "reminders every "+FormatDuration(s.RemindEvery))
	}
	if s.EscalateAfter > 0 {
		when := FormatDuration(s.EscalateAfter)
		if p.maxAway > 0 {
			when += ", or at once if its people are away"
		}
		lines = append(lines, fmt.Sprintf("stand-ins after %s: %s", when, cmp.Or(strings.Join(standIns, ", "), "nobody")))
	}
	return lines
}

func explainOffer(a *Action, v Values) string {
	if a.grant.lasts == 0 {
		return ""
	}
	offer := a.Offer(v)
	if offer == nil {
		return fmt.Sprintf("\nNo grant is offered, as %s.\n", a.whyNoGrant(v))
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\nApprovers can also grant %s of requests with the same:\n", FormatDuration(offer.For))
	writeFields(&b, offer.Scope)
	return b.String()
}

func writeLines(b *strings.Builder, indent string, lines []string) {
	for _, line := range lines {
		b.WriteString(indent + line + "\n")
	}
}

// describe says how many of the given approvers the step needs.
func (s step) describe(approvers []string) string {
	switch {
	case s.open():
		return "anyone who holds the link"
	case len(approvers) == 0:
		return "nobody"
	case len(approvers) == 1 && s.quorum == 1:
		return approvers[0]
	}
	return fmt.Sprintf("%d of %s", s.quorum, strings.Join(approvers, ", "))
}

func (s *slot) String() string {
	if s.mandatory() {
		return fmt.Sprintf("%s (%s, required)", s.name, s.kind)
	}
	return fmt.Sprintf("%s (%s)", s.name, s.kind)
}

func (c condition) String() string {
	var tests []string
	for _, value := range c.in {
		tests = append(tests, fmt.Sprintf("%q", value))
	}
	for _, pattern := range c.patterns {
		tests = append(tests, fmt.Sprintf("%q", pattern))
	}
	switch {
	case c.in != nil:
		return c.slot + " is " + strings.Join(tests, " or ")
	case c.patterns != nil:
		return c.slot + " matches " + strings.Join(tests, " or ")
	}
	if c.atLeast != nil {
		tests = append(tests, "at least "+c.atLeast.String())
	}
	if c.below != nil {
		tests = append(tests, "below "+c.below.String())
	}
	subject := c.slot
	if c.over > 0 {
		subject = fmt.Sprintf("the sum of %s over %s", c.slot, FormatDuration(c.over))
	}
	return subject + " is " + strings.Join(tests, " and ")
}
