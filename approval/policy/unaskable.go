package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"assent/approval/client"
)

// Unaskable lists the rules and packs whose calls would be refused with nobody asked, each as
// "line N: problem; fix". [Parse] accepts such a policy, since a host may have stored one.
func (p *Policy) Unaskable() []string {
	var found []diagnostic
	note := func(line int, what, problem string) {
		if problem != "" {
			found = append(found, diagnostic{line, what + " can never be asked: " + problem})
		}
	}
	for i, rule := range p.gate.rules {
		if a, asks := p.Action(rule.Ask); asks {
			note(p.gate.ruleLines[i], "rule "+quote(rule.ID), p.obstacle(a, rule))
		}
	}
	for _, pack := range PackNames() {
		route := p.gate.routes[pack]
		if a, routed := p.Action(route.action); routed {
			note(route.source, "pack "+quote(pack), p.obstacle(a, anyRuleOf(pack)))
		}
	}
	if a, declared := p.Action(toolCallAction); declared && len(p.requestersOf(a)) > 0 {
		if slices.Contains(slices.Collect(maps.Values(p.packActions([]string{a.name}))), a.name) {
			note(a.source, "a pack with no entry in `gate.packs`", p.obstacle(a, anyRuleOf("general")))
		}
		for _, rule := range p.gate.inForce() {
			if p.gate.rules == nil && rule.Ask == toolCallAction {
				note(a.source, "the starter's rule "+quote(rule.ID)+", which applies as there is no `gate.rules`,", p.obstacle(a, rule))
			}
		}
	}
	return inLineOrder(found)
}

// anyRuleOf returns a stand-in for any of a pack's rules.
func anyRuleOf(pack string) client.Rule { return client.Rule{ID: pack + "/"} }

// requestersOf returns everyone in whose name some client can ask for an action, and "" for a client with no owner.
func (p *Policy) requestersOf(a *Action) (people []string) {
	for _, c := range p.clients.values {
		switch {
		case !p.MayAsk(c.Actions, a):
		case c.NamesRequester:
			return append([]string{c.Owner}, p.people.names...)
		default:
			people = append(people, c.Owner)
		}
	}
	if p.MayAsk(p.login.actions, a) {
		people = append(people, p.login.people...)
	}
	return people
}

// obstacle returns why every request that a rule makes for an action would be refused, or "".
func (p *Policy) obstacle(a *Action, rule client.Rule) string {
	requesters := p.requestersOf(a)
	switch {
	case len(requesters) == 0 && a.builtIn:
		return "the policy has no client and no `login`; add one"
	case len(requesters) == 0:
		return fmt.Sprintf("no client may ask for action %s; add it to the `actions` of a client or of `login`", quote(a.name))
	}
	v, problem := a.fixedValues(rule)
	if problem != "" {
		return problem
	}
	return p.chainObstacle(a, v, requesters)
}

// fixedValues returns the values that every request of a rule has, or else why they would be refused.
func (a *Action) fixedValues(rule client.Rule) (v Values, problem string) {
	v = Values{}
	if a.takesFindings {
		v[client.SlotFindings] = findingOf(rule)
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Slots)) {
		s, declared := a.slots.get(name)
		if !declared {
			return nil, fmt.Sprintf("action %s has no slot %s; declare it, or list rules of your own", quote(a.name), quote(name))
		}
		if text := rule.Slots[name]; !strings.Contains(text, "{input.") {
			var err error
			if v[name], err = s.canonical(text); err != nil {
				return nil, fmt.Sprintf("slot %s %v; let it take %s", quote(name), err, quote(text))
			}
		}
	}
	for _, s := range a.slots.values {
		_, given := rule.Slots[s.name]
		switch offered := slices.Contains(offeredSlots(rule), s.name); {
		case given:
		case offered && !s.takesOffered():
			return nil, fmt.Sprintf("the gate fills slot %s with what type %s refuses; make it a string, or rename it", quote(s.name), s.kind)
		case !offered && s.mandatory() && !a.takesFindings:
			return nil, fmt.Sprintf("action %s requires slot %s, which the gate does not fill; give it in the rule's `slots`, or make it optional",
				quote(a.name), quote(s.name))
		}
	}
	return v, ""
}

// findingOf returns the id under which a gate reports what a rule matches.
func findingOf(rule client.Rule) string {
	if rule.Detect == "git-push" {
		return client.PushBranch
	}
	return rule.ID
}

// offeredSlots lists what a gate knows of the calls that a rule can match.
func offeredSlots(rule client.Rule) []string {
	slots := []string{"agent", "project", "tool", "target", "started_by"}
	if rule.Detect == "git-push" || len(rule.Command) > 0 && strings.HasSuffix(rule.Command[0], "git") || len(rule.Match) > 0 {
		slots = append(slots, "remote", "branch", "force", "commits")
	}
	if len(rule.SlashCommands) > 0 {
		slots = append(slots, "command", "arguments")
	}
	return slots
}

func (s *slot) takesOffered() bool {
	return s.kind == typeString || s.kind == typeText || s.kind == typeEnum || s.name == "force" && s.kind == typeBoolean
}

// chainObstacle says why no request with these values could be approved, whatever its other values.
func (p *Policy) chainObstacle(a *Action, v Values, requesters []string) string {
	possible := a.possibleSteps(v)
	if len(possible) == 0 && !a.confirmsOtherwise {
		return fmt.Sprintf("no step of action %s applies to it; add a step without `when`", quote(a.name))
	}
	certain := slices.DeleteFunc(possible, func(s step) bool {
		return slices.ContainsFunc(s.when, func(c condition) bool { return c.over > 0 || v[c.slot] == "" })
	})
	if slices.ContainsFunc(requesters, func(requester string) bool {
		_, stuck := Unfillable(p.resolveSteps(certain, requester))
		return !stuck
	}) {
		return ""
	}
	return "whoever asks, too few people are left to approve, since the requester counts only where a step says `requester`; add approvers"
}

// possibleSteps returns the steps that these values do not skip. Any sum may yet reach its step.
func (a *Action) possibleSteps(v Values) []step {
	return slices.DeleteFunc(slices.Clone(a.steps), func(s step) bool {
		return slices.ContainsFunc(s.when, func(c condition) bool { return c.over == 0 && !c.isTrue(a.forSteps(v), nil) })
	})
}
