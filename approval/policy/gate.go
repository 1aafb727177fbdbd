package policy

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/shopspring/decimal"
)

// gate is what the hooks on agents' machines are told to guard.
type gate struct {
	rules          []rule
	guardedRemotes []guardedRemote
	budget         budget
}

// A rule has one of five ways to match a call, and one of three decisions.
type rule struct {
	id string

	detect        string
	command       []string
	slashCommands []string
	tool          string
	path          string
	exceptPaths   []string

	ask   string
	slots map[string]string // a value may hold {input.NAME}
	deny  string
	allow bool
}

// A guardedRemote asks for approval itself, so that local hooks need not.
type guardedRemote struct {
	url  string
	refs []string
}

// A budget is what one conversation may spend unasked, in USD.
type budget struct {
	usd, topUp decimal.Decimal
	ask        string
	prices     index[price] // by pattern of model names
}

// A price is in USD for a million tokens.
type price struct{ input, output, cacheWrite, cacheRead decimal.Decimal }

func (r *reader) gate(n *node) gate {
	f := r.fields(n, "gate", "rules", "guarded_remotes", "budget")
	ids := map[string]bool{}
	rules := each(r, f["rules"], func(item *node) rule {
		rule := r.rule(item)
		if rule.id != "" && ids[rule.id] {
			r.fault(item, "there is already a rule %s; rename one", quote(rule.id))
		}
		ids[rule.id] = true
		return rule
	})
	return gate{rules, each(r, f["guarded_remotes"], r.guardedRemote), r.budget(f["budget"])}
}

func (r *reader) rule(n *node) rule {
	sound := r.watch()
	f := r.fields(n, "rule", "id!", "detect", "command", "slash_command", "tool", "path", "except_paths", "ask", "slots", "deny", "allow")
	rule := rule{
		id:            r.line(f["id"]),
		detect:        r.oneOf(f["detect"], "detector", "git-push", "recursive-delete", "opaque-command", "gate-settings"),
		command:       some(r, f["command"], r.line),
		slashCommands: some(r, f["slash_command"], r.line),
		tool:          r.pattern(f["tool"]),
		path:          r.pathPattern(f["path"]),
		exceptPaths:   each(r, f["except_paths"], r.pathPattern),
		ask:           r.actionName(f["ask"]),
		deny:          r.text(f["deny"]),
		allow:         r.boolean(f["allow"]),
	}
	if sound() {
		r.coherentRule(n, f, rule)
	}
	if a, found := r.policy.Action(rule.ask); found {
		rule.slots = r.ruleSlots(f["slots"], a)
	}
	return rule
}

func (r *reader) coherentRule(n *node, f fields, rule rule) {
	if len(f.present("detect", "command", "slash_command", "tool", "path")) != 1 {
		r.fault(n, "rule %s needs one way to match; give it exactly one of `detect`, `command`, `slash_command`, `tool` and `path`", quote(rule.id))
	}
	if len(f.present("ask", "deny", "allow")) != 1 || f["allow"] != nil && !rule.allow {
		r.fault(n, "rule %s needs one decision; give it exactly one of `ask`, `deny` and `allow: true`", quote(rule.id))
	}
	if rule.ask == "" {
		r.fault(f["slots"], "`slots` has no action to fill; add `ask`, or remove it")
	}
	if rule.detect != "recursive-delete" && rule.path == "" {
		r.fault(f["except_paths"], "`except_paths` applies only with `path` or `detect: recursive-delete`; remove it")
	}
}

func (r *reader) ruleSlots(n *node, a *Action) map[string]string {
	values := map[string]string{}
	for _, entry := range r.entries(n) {
		switch s := r.slotNamed(entry, a, entry.key); {
		case s == nil:
		case strings.Contains(entry.text, "{input."):
			values[s.name] = r.text(entry)
		default:
			values[s.name] = r.value(entry, s)
		}
	}
	return values
}

func (r *reader) pathPattern(n *node) string {
	return r.valid(n, "a path pattern such as **/node_modules, with its brackets closed", doublestar.ValidatePattern)
}

func (r *reader) guardedRemote(n *node) guardedRemote {
	f := r.fields(n, "remote", "url!", "refs")
	return guardedRemote{r.line(f["url"]), some(r, f["refs"], r.pattern)}
}

func (r *reader) budget(n *node) budget {
	f := r.fields(n, "budget", "usd!", "top_up!", "ask!", "prices!")
	b := budget{usd: r.amount(f["usd"]), topUp: r.amount(f["top_up"]), ask: r.actionName(f["ask"])}
	for _, entry := range r.entries(f["prices"]) {
		b.prices.add(r.pattern(keyOf(entry, f["prices"])), r.price(entry))
	}
	return b
}

func (r *reader) price(n *node) price {
	f := r.fields(n, "price", "input!", "output!", "cache_write", "cache_read")
	return price{r.amount(f["input"]), r.amount(f["output"]), r.amount(f["cache_write"]), r.amount(f["cache_read"])}
}
