package policy

import (
	"slices"
	"strings"
	"time"

	"assent/approval/client"
)

const (
	// toolCallAction is what the packs ask for by default.
	toolCallAction = "agent-tool-call"
	// builtInPrefix begins the names of the actions that the host makes for packs. A policy cannot use it.
	builtInPrefix = "gate:"
	// requesterAction replaces toolCallAction for a client that may not ask for that, or if no step of it applies to
	// packs.
	requesterAction = builtInPrefix + theRequester
)

// IsDefaultPackAction reports whether a pack that asks for this action has not been sent to other people.
func IsDefaultPackAction(action string) bool {
	return strings.EqualFold(action, toolCallAction) || action == requesterAction
}

// A route is what `gate.packs` says about one pack.
type route struct {
	off    bool
	action string // "" for the default
	source int    // its line
}

// packRoutes reads `gate.packs`. Packs that go to the same approvers share an action, and so a card.
func (r *reader) packRoutes(n *node) map[string]route {
	routes, entries := map[string]route{}, r.entries(n)
	for _, entry := range entries {
		switch {
		case !slices.Contains(PackNames(), entry.key):
			r.unknown(entry, "pack", entry.key, PackNames())
		case entry.shape != mapping:
			routes[entry.key] = route{off: r.packIsOff(entry), source: entry.line}
		case slices.ContainsFunc(entry.children, func(child *node) bool { return child.key == "ask" }):
			routes[entry.key] = route{action: r.askedAction(entry), source: entry.line}
		default:
			routes[entry.key] = route{action: r.approversAction(entry, entries), source: entry.line}
		}
	}
	return routes
}

func (r *reader) packIsOff(n *node) bool {
	return parsed(r, n, "off, on, {approvers: [PEOPLE]} or {ask: ACTION}", func(text string) (off, ok bool) {
		off = strings.EqualFold(text, "off") || strings.EqualFold(text, "false")
		return off, off || strings.EqualFold(text, "on") || strings.EqualFold(text, "true")
	})
}

func (r *reader) askedAction(n *node) string {
	if len(n.children) > 1 {
		r.fault(n, "pack %s has `ask`, whose action says who is asked and how; remove its other keys", quote(n.key))
		return ""
	}
	return r.actionName(n.children[0])
}

// approversAction makes the action for a pack that names its approvers, and for all that name them alike.
func (r *reader) approversAction(n *node, all []*node) string {
	var packs []string
	for _, other := range all {
		if digest(&node{children: other.children}) == digest(&node{children: n.children}) {
			packs = append(packs, other.key)
		}
	}
	slices.Sort(packs)
	name := builtInPrefix + strings.Join(packs, "+")
	if r.policy.builtIn.has(name) {
		return name
	}
	noFaults := r.watchFaults()
	f := r.fields(n, "pack", "approvers!", "quorum", "post_to", "remind_every", "escalate", "channels", "passkey")
	s := r.stepOf(n, f, nil)
	if s.open() {
		r.fault(n, "`anyone` would let an agent approve its own call; name people or groups")
	}
	s.name = strings.Join(s.approvers, ", ")
	a := r.policy.addBuiltIn(name, s)
	if f["channels"] != nil {
		a.channels = r.channels(f["channels"])
	}
	r.passkey(f["passkey"], a)
	if noFaults() {
		r.checkQuorums(a)
	}
	return name
}

// addBuiltIn makes an action with one step, which takes its times and channels from toolCallAction. If the policy has
// no such action, it allows the web inbox only if every action does, and requires a passkey if any does, since an agent
// may be able to use a browser.
func (p *Policy) addBuiltIn(name string, s step) *Action {
	a := &Action{name: name, builtIn: true, steps: []step{s}, ttl: 30 * time.Minute, maxTTL: time.Hour, useWithin: defaultUseWithin}
	if model, found := p.Action(toolCallAction); found {
		a.ttl, a.maxTTL, a.useWithin, a.channels, a.ignoreWrongAccount = model.ttl, model.maxTTL, model.useWithin, model.channels, model.ignoreWrongAccount
		a.requiresPasskey = model.requiresPasskey
	} else {
		a.requiresPasskey = slices.ContainsFunc(p.actions.values, (*Action).RequiresPasskey)
		a.channels = ChatChannels()
		for _, channel := range []string{"web", "email"} {
			lacks := func(other *Action) bool { return !slices.Contains(other.channels, channel) }
			if p.Uses(channel) && !slices.ContainsFunc(p.actions.values, lacks) {
				a.channels = append(a.channels, channel)
			}
		}
	}
	a.slots.add(client.SlotFindings, &slot{name: client.SlotFindings, kind: typeText, required: true, added: true})
	p.builtIn.add(name, a)
	return a
}

// addGateSlots adds the finding slots to each action that a pack can ask for, and lets each action that a gate asks
// for name any agent.
func (p *Policy) addGateSlots() {
	p.addBuiltIn(requesterAction, step{name: theRequester, approvers: []string{theRequester}, quorum: 1})
	names := append(slices.Clone(p.builtIn.names), toolCallAction)
	for _, route := range p.gate.routes {
		names = append(names, route.action)
	}
	for _, name := range distinct(names) {
		if a, found := p.Action(name); found {
			a.takeFindings(&p.gate)
		}
	}
	names = append(names, "agent-command-start") // of the starter's rules
	names = append(names, p.login.actions...)    // a project's rules can ask for any of these
	for _, rule := range p.gate.rules {
		names = append(names, rule.Ask)
	}
	if p.gate.budget != nil {
		names = append(names, p.gate.budget.Ask)
	}
	for _, name := range names {
		if a, found := p.Action(name); found {
			a.takeAnyAgent()
		}
	}
}

// packActions gives the action of each pack that is on, for a client with these actions. A pack that
// names an action keeps it even if the client may not ask for it: its calls are then refused, since
// asking anyone else would bypass the people whom the policy chose.
func (p *Policy) packActions(actions []string) map[string]string {
	byDefault := requesterAction
	if a, found := p.Action(toolCallAction); found && slices.Contains(actions, a.name) && a.asksAboutPacks() {
		byDefault = a.name
	}
	packs := map[string]string{}
	for _, name := range PackNames() {
		switch route := p.gate.routes[name]; {
		case route.action != "":
			packs[name] = route.action
		case !route.off:
			packs[name] = byDefault
		}
	}
	return packs
}

// asksAboutPacks is false if every step is only for some values of `action`.
func (a *Action) asksAboutPacks() bool {
	return len(a.possibleSteps(Values{client.SlotFindings: anyRuleOf("general").ID})) > 0
}

// MayAsk reports whether a client with these actions may ask for a: it is one of them, or the host
// made it for one of that client's packs.
func (p *Policy) MayAsk(actions []string, a *Action) bool {
	if !a.builtIn {
		return slices.Contains(actions, a.name)
	}
	for _, name := range p.packActions(actions) {
		if name == a.name {
			return true
		}
	}
	return false
}
