package policy

import (
	"strings"

	"assent/approval/client"
)

func (r *reader) rules(n *node) []client.Rule {
	ids := map[string]bool{}
	return each(r, n, func(item *node) client.Rule {
		rule := r.rule(item)
		if rule.ID != "" && ids[rule.ID] {
			r.fault(item, "there is already a rule %s; rename one", quote(rule.ID))
		}
		ids[rule.ID] = true
		return rule
	})
}

func (r *reader) rule(n *node) client.Rule {
	sound := r.watch()
	f := r.fields(n, "rule", "id!", "detect", "command", "slash_command", "tool", "path", "except_paths", "ask", "slots", "deny", "allow")
	rule := client.Rule{
		ID:            r.line(f["id"]),
		Detect:        r.oneOf(f["detect"], "detector", "git-push", "recursive-delete", "opaque-command", "gate-settings"),
		Command:       r.command(f["command"]),
		SlashCommands: some(r, f["slash_command"], r.slashCommand),
		Tool:          r.toolPattern(f["tool"]),
		Path:          r.pathPattern(f["path"]),
		ExceptPaths:   each(r, f["except_paths"], r.pathPattern),
		Deny:          r.text(f["deny"]),
		Allow:         r.boolean(f["allow"]),
	}
	rule.Ask = r.ruleAction(f["ask"])
	if sound() {
		r.coherentRule(n, f, rule)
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

func (r *reader) coherentRule(n *node, f fields, rule client.Rule) {
	if len(f.present("detect", "command", "slash_command", "tool", "path")) != 1 {
		r.fault(n, "rule %s needs one way to match; give it exactly one of `detect`, `command`, `slash_command`, `tool` and `path`", quote(rule.ID))
	}
	if len(f.present("ask", "deny", "allow")) != 1 || f["allow"] != nil && !rule.Allow {
		r.fault(n, "rule %s needs one decision; give it exactly one of `ask`, `deny` and `allow: true`", quote(rule.ID))
	}
	if rule.Ask == "" {
		r.fault(f["slots"], "`slots` has no action to fill; add `ask`, or remove it")
	}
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
