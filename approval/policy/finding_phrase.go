package policy

import (
	"cmp"
	"slices"
	"strings"

	"assent/approval/client"
)

// A phrase completes "The agent wants to". shows lists the slots whose values it already states.
type phrase struct {
	spans []Span
	shows []string
}

func hostText(text string) []Span   { return []Span{{Text: text, Private: true}} }
func callerText(text string) []Span { return []Span{{Text: text, Value: true}} }

// compose fills the placeholders of one of the host's own phrases with spans.
func compose(form string, private bool, places map[string][]Span) (spans []Span) {
	w, _ := parseWording(form) // the forms are constants
	for _, span := range w {
		if span.Value {
			spans = append(spans, places[span.Text]...)
		} else {
			spans = append(spans, Span{Text: span.Text, Private: private})
		}
	}
	return spans
}

func naming(form string, name []Span, shows ...string) phrase {
	return phrase{compose(form, true, map[string][]Span{"name": name, "branch": name}), shows}
}

// phrases returns the phrase of each finding, without duplicates.
func (q findingQuestion) phrases() (all []phrase) {
	for _, f := range q.findings {
		p := q.phrase(f)
		if !slices.ContainsFunc(all, func(earlier phrase) bool { return slices.Equal(earlier.spans, p.spans) }) {
			all = append(all, p)
		}
	}
	return all
}

// phrase returns the phrase of one finding. Text that comes from neither the policy nor a pack is marked as the
// caller's.
func (q findingQuestion) phrase(f client.Finding) phrase {
	if form, isPush := q.words.push[f.Rule]; isPush {
		return q.pushPhrase(f, form)
	}
	if !blank(f.Words) {
		return phrase{spans: callerText(f.Words)}
	}
	if i := slices.IndexFunc(q.gate.inForce(), func(r client.Rule) bool { return r.ID == f.Rule }); i >= 0 {
		return q.rulePhrase(q.gate.inForce()[i], f)
	}
	if rule, found := PackRule(f.Rule); found && len(rule.Consequence) > 0 {
		return q.consequencePhrase(rule, f)
	}
	if len(q.findings) == 1 && !isFromPack(f) && q.values[actionSlot] != "" {
		return q.actionPhrase(q.values[actionSlot])
	}
	return naming(q.words.rule, callerText(f.Rule))
}

func (q findingQuestion) pushPhrase(f client.Finding, form string) phrase {
	var shows []string
	if f.Rule == client.PushForce || f.Rule == client.PushDelete {
		shows = append(shows, "force")
	}
	if slices.ContainsFunc(q.gate.inForce(), func(r client.Rule) bool { return r.Detect == "git-push" && r.Slots[actionSlot] == q.values[actionSlot] }) {
		shows = append(shows, actionSlot)
	}
	if to, found := q.words.pushTo[f.Rule]; found && q.values["branch"] != "" {
		return naming(to, callerText(q.values["branch"]), append(shows, "branch")...)
	}
	return phrase{hostText(form), shows}
}

func (q findingQuestion) rulePhrase(rule client.Rule, f client.Finding) phrase {
	action := rule.Slots[actionSlot]
	if strings.Contains(action, "{input.") {
		action = q.values[actionSlot]
	}
	detected, isLoss := PackRule(rule.Detect)
	switch {
	case len(rule.Consequence) > 0:
		return q.consequencePhrase(rule, f)
	case action != "" && q.slots.has(actionSlot):
		return q.actionPhrase(action)
	case isLoss:
		return q.consequencePhrase(detected, f)
	case q.words.detectors[rule.Detect] != "":
		return phrase{spans: hostText(q.words.detectors[rule.Detect])}
	case len(rule.Command) > 0:
		return naming(q.words.command, callerText(strings.Join(rule.Command, " ")))
	case len(rule.SlashCommands) > 0:
		return phrase{spans: hostText(q.words.slashCommand)}
	case rule.Tool != "", len(rule.MCP) > 0 && q.values["tool"] != "":
		return naming(q.words.tool, callerText(cmp.Or(q.values["tool"], rule.Tool)), "tool")
	case rule.Path != "":
		return naming(q.words.path, callerText(rule.Path))
	}
	return naming(q.words.rule, callerText(rule.ID))
}

func (q findingQuestion) consequencePhrase(rule client.Rule, f client.Finding) phrase {
	p := phrase{spans: hostText(Consequence(rule, q.language, f.Count))}
	if rule.Slots[actionSlot] == q.values[actionSlot] {
		p.shows = []string{actionSlot}
	}
	return p
}

// actionPhrase returns the phrase for a value of the `action` slot. Only an enum's values count as the policy's own
// text.
func (q findingQuestion) actionPhrase(value string) (p phrase) {
	s, _ := q.slots.get(actionSlot)
	if p.spans = callerText(s.show(value, q.language, q.zone)); s.kind == typeEnum {
		p.spans = hostText(p.spans[0].Text)
	}
	if value == q.values[actionSlot] {
		p.shows = []string{actionSlot}
	}
	return p
}
