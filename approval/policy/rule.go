package policy

import (
	"slices"
	"strings"

	"assent/approval/client"
)

func (r *reader) rules(n *node) []client.Rule {
	ids := map[string]bool{}
	return listOf(r, n, func(item *node) client.Rule {
		rule := r.rule(item)
		if rule.ID != "" && ids[rule.ID] {
			r.fault(item, "there is already a rule %s; rename one", quote(rule.ID))
		}
		ids[rule.ID] = true
		return rule
	})
}

// The keys that choose what a rule matches, and those that narrow it.
var (
	matchKeys = []string{"detect", "command", "match", "slash_command", "tool", "mcp", "path"}
	usageKeys = []string{"valued", "switches", "style", "unless", "where"}
)

func (r *reader) ruleFields(n *node, more ...string) fields {
	return r.fields(n, "rule", slices.Concat([]string{"id!"}, matchKeys, usageKeys,
		[]string{"except_paths", "stdin", "input", "sql", "slots", "examples"}, more)...)
}

// ruleBody reads what a user's rule and a pack's have in common.
func (r *reader) ruleBody(f fields) client.Rule {
	return client.Rule{
		ID:            r.line(f["id"]),
		Command:       r.command(f["command"]),
		Match:         oneOrList(r, f["match"], r.commandPattern),
		SlashCommands: nonEmptyList(r, f["slash_command"], r.slashCommand),
		Tool:          r.toolPattern(f["tool"]),
		MCP:           oneOrList(r, f["mcp"], r.namePattern),
		Path:          r.pathPattern(f["path"]),
		ExceptPaths:   listOf(r, f["except_paths"], r.pathPattern),
		Usage:         r.usage(f),
		Stdin:         r.choice(f["stdin"]),
		Input:         r.inputFields(f["input"]),
		SQL:           r.sqlEffects(f["sql"]),
		Consequence:   r.consequence(f["consequence"]),
		Examples:      r.examples(f["examples"]),
	}
}

func (r *reader) detector(n *node) string {
	known := []string{"git-push", "recursive-delete", "opaque-command", "gate-settings"}
	if n != nil && !slices.Contains(known, n.text) {
		known = append(known, lossKinds()...)
	}
	return r.oneOf(n, "detector", known...)
}

func (r *reader) rule(n *node) client.Rule {
	noFaults := r.watchFaults()
	f := r.ruleFields(n, "consequence", "ask", "deny", "allow")
	rule := r.ruleBody(f)
	rule.Detect, rule.Deny, rule.Allow = r.detector(f["detect"]), r.text(f["deny"]), r.boolean(f["allow"])
	rule.Ask = r.ruleAction(f["ask"])
	if noFaults() {
		r.checkRule(n, f, rule)
	}
	rule.Slots = r.ruleSlots(f["slots"], rule.Ask)
	if r.policy == nil { // a project's own rules, read without the host's actions
		return rule
	}
	if a, found := r.policy.Action(rule.Ask); found && rule.Detect == "git-push" && a.grant.lasts > 0 && !a.slots.has("force") {
		r.fault(n, "a grant for action %s would cover forced pushes too; give the action the slot `force: {type: boolean}`", quote(a.name))
	}
	return rule
}

func (r *reader) ruleAction(n *node) string {
	if r.policy == nil {
		return r.line(n)
	}
	return r.actionName(n)
}

func (r *reader) checkRule(n *node, f fields, rule client.Rule) {
	r.checkMatch(n, f, rule)
	if len(f.present("ask", "deny", "allow")) != 1 || f["allow"] != nil && !rule.Allow {
		r.fault(n, "rule %s needs one decision; give it exactly one of `ask`, `deny` and `allow: true`", quote(rule.ID))
	}
	if rule.Ask == "" {
		r.fault(f["slots"], "`slots` has no action to fill; add `ask`, or remove it")
	}
	if len(f.present("command", "match", "tool", "mcp")) == 0 {
		r.fault(f["examples"], "`examples` applies only with `command`, `match`, `tool` or `mcp`; remove it, and try calls with `assent gate explain`")
	}
	if rule.Allow {
		for _, key := range f.present("where", "sql") {
			r.fault(f[key], "`%s` finds what to stop, so it cannot go with `allow`; remove it", key)
		}
	}
}

func (r *reader) checkMatch(n *node, f fields, rule client.Rule) {
	if len(f.present(slices.Clone(matchKeys)...)) != 1 {
		r.fault(n, "rule %s needs one way to match; give it exactly one of `detect`, `command`, `match`, `slash_command`, `tool`, `mcp` and `path`", quote(rule.ID))
	}
	onlyWith := func(ways []string, keys ...string) {
		if wanted := strings.Join(ways, "` or `"); len(f.present(ways...)) == 0 {
			for _, key := range f.present(keys...) {
				r.fault(f[key], "`%s` applies only with `%s`; match that way, or remove it", key, wanted)
			}
		}
	}
	onlyWith([]string{"match"}, "valued", "switches", "style", "where", "stdin")
	onlyWith([]string{"match", "mcp"}, "unless")
	onlyWith([]string{"tool", "mcp"}, "input")
	onlyWith([]string{"match", "tool", "mcp"}, "sql")
	if rule.Detect != "recursive-delete" && rule.Path == "" {
		r.fault(f["except_paths"], "`except_paths` applies only with `path` or `detect: recursive-delete`; remove it")
	}
}

func (r *reader) ruleSlots(n *node, action string) map[string]string {
	if n == nil {
		return nil
	}
	values := map[string]string{}
	for _, entry := range r.entries(n) {
		values[entry.key] = r.ruleSlot(entry, action)
	}
	return values
}

func (r *reader) ruleSlot(n *node, action string) string {
	if r.policy == nil {
		return r.text(n)
	}
	a, found := r.policy.Action(action)
	if !found {
		return ""
	}
	switch s := r.slotNamed(n, a, n.key); {
	case s == nil:
		return ""
	case strings.Contains(n.text, "{input."):
		return r.text(n)
	default:
		return r.value(n, s)
	}
}
