package policy

import (
	"maps"
	"path"
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/policy/pattern"
)

// CheckPolicyRules returns the rules of a policy that [Parse] accepts. The error lists, in the same
// form, the rules and exceptions that can have no effect. Those do not stop a policy from loading,
// since a host must be able to read every policy that it has stored.
func CheckPolicyRules(text []byte) ([]client.Rule, error) {
	return checkRules(text, policyLimits, false)
}

// CheckOwnRules is [CheckPolicyRules] for a file that [ParseRules] accepts.
func CheckOwnRules(text []byte) ([]client.Rule, error) { return checkRules(text, rulesLimits, true) }

func checkRules(text []byte, l limits, own bool) ([]client.Rule, error) {
	if onlyComments(text) {
		return nil, nil
	}
	r := &reader{limits: l}
	root := r.document(text)
	list := root.entry("rules")
	if list == nil {
		list = root.entry("gate").entry("rules")
	}
	rules := r.rules(list)
	if r.failed() {
		return nil, r.err()
	}
	var earlier []ruleScope
	for i, rule := range rules {
		n, this := list.children[i], ruleScopeOf(rule)
		r.neverMatches(n, this)
		r.checkExceptPaths(n.entry("except_paths"), rule)
		if by := this.shadowedBy(earlier); by != "" {
			r.fault(n, "rule %s never applies, since rule %s comes first and matches all that it does; move it above that one, or remove it", quote(rule.ID), quote(by))
		}
		if own && rule.Allow && !slices.ContainsFunc(rules[i:], func(later client.Rule) bool { return !later.Allow }) {
			r.fault(n, "rule %s allows nothing, since this file can only make exceptions to its own later rules; move it above one, or to the host's policy", quote(rule.ID))
		}
		earlier = append(earlier, this)
	}
	return rules, r.err()
}

// entry returns a mapping's value for a key, or nil.
func (n *node) entry(key string) *node {
	if n == nil {
		return nil
	}
	if i := slices.IndexFunc(n.children, func(child *node) bool { return child.key == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}

func (r *reader) neverMatches(n *node, rule ruleScope) {
	server, isMCP := strings.CutPrefix(rule.Tool, "mcp__")
	switch {
	case len(rule.Command) > 0 && strings.Contains(path.Base(rule.Command[0]), "="):
		r.fault(n, "rule %s never matches, since a variable is no program; use `match`, as in `match: STAGE=prod make deploy`", quote(rule.ID))
	case isMCP && !strings.Contains(server, "__") && !strings.Contains(server, "*"):
		r.fault(n, "rule %s names a server and none of its tools; write %s for all of them", quote(rule.ID), quote(rule.Tool+"__*"))
	}
	for _, text := range rule.Unless {
		exception, _ := pattern.Arguments(text)
		if !slices.ContainsFunc(rule.patterns, func(p pattern.Pattern) bool { return !exception.Covers(p) }) {
			r.fault(n, "rule %s never matches, since `unless` %s covers all that it does; narrow that", quote(rule.ID), quote(text))
		}
	}
}

// A ruleScope is a rule with what it matches as patterns, so that rules of different kinds can be compared.
type ruleScope struct {
	client.Rule
	patterns []pattern.Pattern
	// inexact is set if the patterns match more than the rule does.
	inexact bool
}

func ruleScopeOf(rule client.Rule) ruleScope {
	this := ruleScope{Rule: rule}
	add := func(texts []string, parse func(string) (pattern.Pattern, error)) {
		for _, text := range texts {
			p, _ := parse(text) // the reader has checked it
			this.patterns = append(this.patterns, p)
		}
	}
	add(rule.Match, pattern.Command)
	add(rule.MCP, pattern.Arguments)
	if rule.Detect == "git-push" { // all it leaves to later rules is a dry run
		add([]string{"git push"}, pattern.Command)
	}
	if len(rule.Command) > 0 {
		p := pattern.Pattern{Program: pattern.Choice(path.Base(rule.Command[0]))}
		for _, word := range rule.Command[1:] {
			switch {
			case strings.HasPrefix(word, "-"):
				p.Flags = append(p.Flags, pattern.Flag{Names: []string{word}})
			case len(p.Flags) == 0:
				p.Words = append(p.Words, pattern.Operand{Choice: pattern.Choice(word)})
			default:
				this.inexact = true // a subcommand, or a flag's value
			}
		}
		this.patterns = append(this.patterns, p)
		this.inexact = this.inexact || rule.Allow && len(p.Flags) > 0 || strings.ContainsAny(strings.Join(rule.Command, ""), "*|")
	}
	return this
}

// shadowedBy returns the id of an earlier rule that, alone or with others, matches all that this one does; or "".
func (x ruleScope) shadowedBy(earlier []ruleScope) (id string) {
	patterns, slashes := slices.Clone(x.patterns), slices.Clone(x.SlashCommands)
	for _, e := range earlier {
		if !e.noNarrowerThan(x.Rule) {
			continue
		}
		left := len(patterns) + len(slashes)
		patterns = slices.DeleteFunc(patterns, func(p pattern.Pattern) bool { return e.coversPattern(x, p) })
		slashes = slices.DeleteFunc(slashes, func(name string) bool {
			return slices.ContainsFunc(e.SlashCommands, func(other string) bool {
				return strings.EqualFold(strings.TrimPrefix(name, "/"), strings.TrimPrefix(other, "/"))
			})
		})
		if e.coversRule(x.Rule) || left > 0 && len(patterns)+len(slashes) == 0 {
			return e.ID
		}
	}
	return ""
}

func (x ruleScope) noNarrowerThan(later client.Rule) bool {
	same := func(mine, theirs string) bool { return mine == "" || mine == theirs }
	return same(x.Where, later.Where) && same(x.SQL, later.SQL) && same(x.Stdin, later.Stdin) &&
		(len(x.Input) == 0 || maps.Equal(x.Input, later.Input)) &&
		!slices.ContainsFunc(x.Unless, func(text string) bool { return !slices.Contains(later.Unless, text) })
}

func (x ruleScope) coversPattern(later ruleScope, p pattern.Pattern) bool {
	dryRun := func(f pattern.Flag) bool {
		return slices.Contains(f.Names, "--dry-run") || slices.Contains(f.Names, "-n")
	}
	if x.inexact || len(x.MCP) > 0 != (len(later.MCP) > 0) || x.Detect != "" && slices.ContainsFunc(p.Flags, dryRun) {
		return false
	}
	return slices.ContainsFunc(x.patterns, func(mine pattern.Pattern) bool { return mine.Covers(p) })
}

func (x ruleScope) coversRule(later client.Rule) bool {
	switch {
	case x.Tool == "*":
		return later.Detect == "" && len(later.SlashCommands) == 0
	case x.Tool != "":
		return later.Tool != "" && Match(x.Tool, later.Tool) || x.Tool == "mcp__*" && len(later.MCP) > 0
	case len(x.Command) > 0:
		return len(later.Command) >= len(x.Command) && slices.Equal(later.Command[:len(x.Command)], x.Command)
	case x.Detect != "":
		return x.Detect == later.Detect && !exceptsMore(x.Rule, later)
	}
	return x.Path != "" && later.Path != "" && pathCovers(x.Path, later.Path) && !exceptsMore(x.Rule, later)
}
