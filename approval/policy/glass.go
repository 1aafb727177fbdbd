package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// glass is an action's `break_glass`, with people and groups as the file names them.
type glass struct {
	people, notify []string
	ownRequests    bool
	source         int // its line
}

// BreakGlass says who can confirm a waiting request in an emergency, and who is told of it besides its approvers.
type BreakGlass struct {
	People []string `json:"people"`
	Notify []string `json:"notify,omitempty"`
}

// BreakGlass resolves an action's `break_glass` for a requester. It is nil if nobody can break the glass.
func (p *Policy) BreakGlass(action, requester string) *BreakGlass {
	a, found := p.Action(action)
	if !found || a.glass == nil {
		return nil
	}
	if a.glass.ownRequests {
		requester = ""
	}
	people := p.resolve(a.glass.people, requester)
	if len(people) == 0 {
		return nil
	}
	return &BreakGlass{People: people, Notify: p.resolve(a.glass.notify, "")}
}

// Names reports whether a person can break the glass. A nil BreakGlass names nobody.
func (g *BreakGlass) Names(person string) bool { return g != nil && slices.Contains(g.People, person) }

// MayBreakGlass reports whether any action's `break_glass` names a person.
func (p *Policy) MayBreakGlass(person string) bool {
	return slices.ContainsFunc(p.actions.values, func(a *Action) bool { return p.BreakGlass(a.name, "").Names(person) })
}

func (r *reader) glass(n *node, a *Action) *glass {
	if n == nil {
		return nil
	}
	f := r.fields(n, "break_glass", "people!", "notify", "own_requests")
	if slices.ContainsFunc(a.steps, step.open) {
		r.fault(n, "`break_glass` skips named approvers, and this action is for `anyone`; remove one or the other")
	}
	return &glass{nonEmptyList(r, f["people"], r.personOrGroup), listOf(r, f["notify"], r.personOrGroup), r.boolean(f["own_requests"]), n.line}
}

// unreviewableGlass finds the actions whose broken glass might have nobody to review it.
func (p *Policy) unreviewableGlass() (found []diagnostic) {
	for _, a := range p.actions.values {
		g := p.BreakGlass(a.name, "")
		if g == nil {
			continue
		}
		reviewers := distinct(slices.AppendSeq(g.Notify, maps.Keys(p.auditors)))
		if len(reviewers) == 0 || len(reviewers) == 1 && g.Names(reviewers[0]) {
			found = append(found, diagnostic{a.glass.source, "broken glass of action " + quote(a.name) +
				" may have nobody to review it; name someone else under `notify`, or under `auditors`"})
		}
	}
	return found
}

func (g *glass) describe(people, notify []string) string {
	own := "not for their own requests"
	if g.ownRequests {
		own = "also for their own requests"
	}
	told := strings.Join(append(slices.Clip(notify), "the skipped approvers"), ", ")
	return fmt.Sprintf("%s (%s); told at once: %s", cmp.Or(strings.Join(people, ", "), "nobody"), own, told)
}

func (p *Policy) explainGlass(a *Action, requester string) string {
	if a.glass == nil {
		return ""
	}
	g := cmp.Or(p.BreakGlass(a.name, requester), &BreakGlass{})
	return fmt.Sprintf("\nIn an emergency, the glass can be broken by: %s.\n", a.glass.describe(g.People, g.Notify))
}
