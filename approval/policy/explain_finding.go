package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"assent/approval/client"
)

// sampleFinding returns the request that a gate would make for a pack's rule, a push or one of the
// policy's rules. Its count is that of the lines at stake.
func (p *Policy) sampleFinding(id string, raw map[string]string) (a *Action, values map[string]string, err error) {
	rules := p.gate.inForce()
	_, isPush := englishFindings.push[id]
	i := slices.IndexFunc(rules, func(r client.Rule) bool { return r.ID == id || isPush && r.Detect == "git-push" })
	rule, isPacks := PackRule(id)
	switch pack, _, _ := strings.Cut(id, "/"); {
	case i >= 0:
		rule = rules[i]
	case isPacks:
		rule.Ask, rule.Slots = p.packActions(p.actionNames())[pack], nil
	case isFromPack(client.Finding{Rule: id}):
		return nil, nil, fmt.Errorf("pack %s has no rule %s; `assent gate packs` lists them", quote(pack), quote(id))
	default:
		return nil, nil, fmt.Errorf("unknown action %s; %s", quote(id), suggest(id, p.actions.names))
	}
	a, found := p.Action(rule.Ask)
	if !found {
		return nil, nil, fmt.Errorf("nobody is asked about %s under this policy", quote(id))
	}
	values = map[string]string{}
	maps.Copy(values, rule.Slots)
	if a.takesFindings {
		f := client.Finding{Rule: findingOf(rule), Count: len(slices.Collect(strings.Lines(raw[client.SlotAtStake])))}
		if isPush {
			f.Rule = id
		}
		values[client.SlotFindings], values[client.SlotRules] = client.EncodeFindings([]client.Finding{f}), rule.ID
	}
	maps.Copy(values, raw)
	return a, values, nil
}

// packList says what each pack asks for, for a client that may ask for every action.
func (p *Policy) packList() string {
	var b strings.Builder
	fmt.Fprintln(&b, "Packs")
	actions := p.packActions(p.actionNames())
	for _, pack := range PackNames() {
		asks := cmp.Or(actions[pack], "off")
		if a, found := p.builtIn.get(asks); found {
			asks = a.steps[0].describe(a.steps[0].approvers)
		}
		fmt.Fprintf(&b, "  %s: %s\n", pack, asks)
	}
	return b.String()
}

func (p *Policy) actionNames() (names []string) {
	for _, a := range p.actions.values {
		names = append(names, a.name)
	}
	return names
}
