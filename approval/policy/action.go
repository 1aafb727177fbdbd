package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	defaultTTL       = 5 * time.Minute
	defaultMaxTTL    = 30 * time.Minute
	defaultUseWithin = 15 * time.Minute
	longestTTL       = 7 * day
)

// An Action is one kind of thing that can be asked about.
type Action struct {
	name               string
	source             int // its line
	slots              index[*slot]
	wordings           index[[]wording] // by language
	steps              []step
	ttl                time.Duration
	maxTTL             time.Duration
	useWithin          time.Duration
	channels           []string
	ignoreWrongAccount bool
	requiresPasskey    bool
	grant              grant
	confirmsOtherwise  bool
	adjustable         *slot // the one with `adjust: lower`, if any
	glass              *glass
	digest             string

	builtIn       bool  // the host made it for packs
	takesFindings bool  // it has the slots that a gate fills
	gate          *gate // whose rules word their findings
}

// Name returns the name as the policy spells it.
func (a *Action) Name() string { return a.name }

// TTL returns the time that the whole chain has, unless the request sets its own.
func (a *Action) TTL() time.Duration { return a.ttl }

// MaxTTL returns the most that a request may set. It is never below TTL.
func (a *Action) MaxTTL() time.Duration { return a.maxTTL }

// UseWithin returns how long a confirmation can be consumed.
func (a *Action) UseWithin() time.Duration { return a.useWithin }

// Channels returns the channels in which the action may be answered.
func (a *Action) Channels() []string { return slices.Clone(a.channels) }

// Uses reports whether any action may be answered in a channel.
func (p *Policy) Uses(channel string) bool {
	uses := func(a *Action) bool { return slices.Contains(a.channels, channel) }
	return slices.ContainsFunc(p.actions.values, uses) ||
		slices.ContainsFunc(p.builtIn.values, func(a *Action) bool { return a.name != requesterAction && uses(a) })
}

// IgnoresWrongAccount reports whether a transaction stays open when someone who is not entitled
// answers through its link. Such an answer never counts either way.
func (a *Action) IgnoresWrongAccount() bool { return a.ignoreWrongAccount }

// RequiresPasskey reports whether an approval in a browser needs a passkey even from someone who has none.
func (a *Action) RequiresPasskey() bool { return a.requiresPasskey }

func (r *reader) actions(n *node) {
	for _, entry := range r.entries(n) {
		if other, clash := r.policy.Action(entry.key); clash {
			r.fault(entry, "actions %s and %s differ only in letter case, which callers need not keep; rename one", quote(entry.key), quote(other.name))
		}
		r.policy.actions.add(strings.ToLower(entry.key), r.action(entry))
	}
}

func (r *reader) action(n *node) *Action {
	f := r.fields(n, "action", "slots", "wordings!", "steps!", "ttl", "max_ttl", "use_within", "wrong_account", "channels", "passkey", "grant",
		"otherwise", "break_glass")
	a := &Action{
		name:               r.name(n, "action"),
		source:             n.line,
		digest:             digest(n),
		useWithin:          cmp.Or(r.duration(f["use_within"]), defaultUseWithin),
		ignoreWrongAccount: r.oneOf(f["wrong_account"], "wrong_account setting", "decline", "ignore") == "ignore",
		channels:           ChatChannels(),
	}
	if f["channels"] != nil {
		a.channels = r.channels(f["channels"])
	}
	r.passkey(f["passkey"], a)
	for _, entry := range r.entries(f["slots"]) {
		a.slots.add(entry.key, r.slot(entry))
	}
	r.lifetime(f, a)
	r.wordings(f["wordings"], a)
	r.steps(f["steps"], a)
	a.grant, a.adjustable, a.glass = r.grant(f["grant"], a), r.adjustable(f["slots"], a), r.glass(f["break_glass"], a)
	r.otherwise(f["otherwise"], a)
	return a
}

func (r *reader) lifetime(f fields, a *Action) {
	ttl, limit := r.duration(f["ttl"]), r.duration(f["max_ttl"])
	a.maxTTL = cmp.Or(limit, max(defaultMaxTTL, ttl))
	a.ttl = cmp.Or(ttl, min(defaultTTL, a.maxTTL))
	switch {
	case a.ttl > a.maxTTL:
		r.fault(f["ttl"], "`ttl` is longer than `max_ttl`; shorten it, or raise `max_ttl`")
	case a.maxTTL > longestTTL:
		r.fault(cmp.Or(f["max_ttl"], f["ttl"]), "a transaction cannot wait longer than %s; shorten this", FormatDuration(longestTTL))
	}
}

// actionName reads a reference to an action, and returns the action's own spelling, or "".
func (r *reader) actionName(n *node) string {
	name := r.line(n)
	a, found := r.policy.actions.get(strings.ToLower(name))
	if found {
		return a.name
	}
	if name != "" {
		r.unknown(n, "action", name, r.policy.actions.names)
	}
	return ""
}
