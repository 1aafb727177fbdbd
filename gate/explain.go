package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"assent/approval/policy"
	"assent/gate/shell"
	"assent/internal/self"
)

// An Explanation says what the rules decide about a call, and why.
type Explanation struct {
	Decision string   `json:"decision"` // "pass", "ask" or "deny"
	Rules    []string `json:"rules"`
	// Reasons has one for each thing that a rule asks about or denies.
	Reasons []RuleReason `json:"reasons,omitempty"`
}

// A RuleReason is a rule that applies to a call, with the evidence.
type RuleReason struct {
	Rule   string `json:"rule"`
	Source string `json:"source"`
	// Ask is the action that the rule asks for. If it is empty, Deny says why nobody can approve.
	Ask  string `json:"ask,omitempty"`
	Deny string `json:"deny,omitempty"`
	// Consequence completes "The call would".
	Consequence string `json:"consequence,omitempty"`
	// Part is the command, statement or file that the rule matched, and Scripts what leads to it.
	Part    string   `json:"part,omitempty"`
	Scripts []string `json:"scripts,omitempty"`
	// Places says where it acts, by "cluster", "cloud", "database" or "server".
	Places map[string]string `json:"places,omitempty"`
	// AtStake names what would be lost, or says why the command cannot be read.
	AtStake []string `json:"at_stake,omitempty"`
}

// Explain judges a call without asking anyone, and without the host: by its cached rules, or
// failing those by the starter's.
func (g *Gate) Explain(call Call) (Explanation, error) {
	j, err := g.judge(context.Background(), call, g.offlineRules)
	if err != nil {
		return Explanation{}, err
	}
	return j.explain(), nil
}

func (j *judgement) explain() Explanation {
	e := Explanation{Decision: "pass", Rules: []string{}}
	denied := j.denial() != nil
	for _, h := range j.hits {
		if denied && h.Rule.Ask != "" {
			continue
		}
		if e.Decision = "ask"; denied {
			e.Decision = "deny"
		}
		if e.Reasons = append(e.Reasons, h.reason()); !slices.Contains(e.Rules, h.Rule.ID) {
			e.Rules = append(e.Rules, h.Rule.ID)
		}
	}
	return e
}

func (h hit) reason() RuleReason {
	r := RuleReason{
		Rule: h.Rule.ID, Source: h.source, Ask: h.Rule.Ask, Deny: h.Rule.Deny, Consequence: h.consequence(),
		Part: strings.Join(h.parts(), "\n"), Scripts: h.scripts(), AtStake: h.atStake(), Places: map[string]string{},
	}
	for slot, place := range h.Places {
		r.Places[strings.TrimPrefix(slot, "gate_")] = h.mask(place)
	}
	return r
}

// Lines formats a reason for a person.
func (r RuleReason) Lines() []string {
	lines := []string{fmt.Sprintf("rule %s in %s asks for %s", r.Rule, r.Source, r.Ask)}
	if r.Ask == "" {
		lines[0] = fmt.Sprintf("rule %s in %s says: %s", r.Rule, r.Source, r.Deny)
	}
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, "  "+label+": "+strings.ReplaceAll(text, "\n", "\n      "))
		}
	}
	add("it would", r.Consequence)
	add("by", r.Part)
	add("through", strings.Join(r.Scripts, " > "))
	for _, kind := range slices.Sorted(maps.Keys(r.Places)) {
		add(kind, r.Places[kind])
	}
	add("at stake", strings.Join(r.AtStake, "\n"))
	return lines
}

// consequence is in English.
func (h hit) consequence() string {
	return cmp.Or(policy.Consequence(h.Rule, "en", h.loss.Count), h.Rule.Slots["action"])
}

// parts are the statements, the file or the command that a rule matched, with secrets masked.
// Past maxListed statements, one line counts the rest.
func (h hit) parts() (parts []string) {
	for _, statement := range h.Statements[:min(len(h.Statements), maxListed-1)] {
		parts = append(parts, h.mask(statement))
	}
	switch more := len(h.Statements) - len(parts); {
	case more > 0:
		return append(parts, fmt.Sprint("… +", more))
	case parts != nil:
		return parts
	case h.activity.path != "":
		return []string{h.mask(h.activity.path)}
	}
	words := make([]string, len(h.activity.command.Args))
	for i, arg := range h.activity.command.Args {
		if words[i] = h.activity.command.Unexpand(arg.Text); arg.Literal && words[i] == arg.Text {
			words[i] = self.Quote(arg.Text)
		}
	}
	return []string{shell.Mask(strings.Join(words, " "))}
}

// mask hides the secrets in a text that comes from the hit's command.
func (h hit) mask(text string) string { return shell.MaskText(h.activity.command.Unexpand(text)) }

func (h hit) scripts() (scripts []string) {
	for _, script := range h.activity.command.Via {
		scripts = append(scripts, shell.MaskText(script))
	}
	return scripts
}

func (h hit) atStake() []string {
	items := slices.Clone(h.loss.Items)
	if more := h.loss.Count - len(items); more > 0 && len(items) > 0 {
		items = append(items, fmt.Sprint("… +", more))
	}
	if why := h.activity.command.Opaque; why != "" && len(items) == 0 {
		items = []string{why}
	}
	for i, item := range items {
		items[i] = h.mask(item)
	}
	return items
}

// A PackStatus is a pack, with its setting in the host's policy.
type PackStatus struct {
	policy.Pack
	// Ask is the action that it asks for, or empty if it is off.
	Ask string
}

// Packs lists every pack, under the same rules as [Gate.Explain].
func (g *Gate) Packs() (packs []PackStatus) {
	host, _ := g.offlineRules(context.Background()) // it has no error to give
	for _, pack := range policy.Packs() {
		packs = append(packs, PackStatus{pack, host.Packs[pack.Name]})
	}
	return packs
}
