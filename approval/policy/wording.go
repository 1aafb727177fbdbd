package policy

import (
	"errors"
	"slices"
	"strings"
)

// A wording is a sentence with places for values: a Span with Value set has a slot's name.
type wording []Span

// parseWording reads "{agent} wants to {action}.". A doubled brace stands for itself.
func parseWording(text string) (wording, error) {
	var w wording
	var words strings.Builder
	flush := func() {
		if words.Len() > 0 {
			w = append(w, Span{Text: words.String()})
			words.Reset()
		}
	}
	for text != "" {
		switch {
		case strings.HasPrefix(text, "{{") || strings.HasPrefix(text, "}}"):
			words.WriteByte(text[0])
			text = text[2:]
		case text[0] == '{' || text[0] == '}':
			name, rest, closed := strings.Cut(text[1:], "}")
			if text[0] == '}' || !closed {
				return nil, errors.New("a brace has no partner")
			}
			flush()
			w, text = append(w, Span{Text: name, Value: true}), rest
		default:
			words.WriteByte(text[0])
			text = text[1:]
		}
	}
	flush()
	return w, nil
}

func (w wording) slots() []string {
	var names []string
	for _, span := range w {
		if span.Value {
			names = append(names, span.Text)
		}
	}
	return names
}

func (w wording) uses(name string) bool { return slices.Contains(w, Span{Text: name, Value: true}) }

func (w wording) fits(v Values) bool {
	return !slices.ContainsFunc(w, func(span Span) bool { return span.Value && v[span.Text] == "" })
}

func (r *reader) wordings(n *node, a *Action) {
	if n != nil && (n.shape != mapping || len(n.children) == 0) {
		r.fault(n, "`wordings` needs a list for each language; write {en: [\"Go ahead?\"]}")
		return
	}
	for _, entry := range r.entries(n) {
		language := r.language(keyOf(entry, n))
		if language != "" && a.wordings.has(language) {
			r.fault(entry, "there are already wordings for %s; keep one list", language)
		}
		wordings := nonEmptyList(r, entry, func(item *node) wording { return r.wording(item, a) })
		if last := len(wordings) - 1; last >= 0 {
			r.alwaysFits(entry.children[last], wordings[last], a)
		}
		a.wordings.add(language, wordings)
	}
}

func (r *reader) wording(n *node, a *Action) wording {
	w, err := parseWording(strings.TrimSpace(r.text(n)))
	if err != nil {
		r.fault(n, "%v; write {slot} for a value, and {{ or }} for a brace itself", err)
	}
	for _, name := range w.slots() {
		if s := r.slotNamed(n, a, name); s != nil && s.kind == typeText {
			r.fault(n, "%s has type text, which is shown as a block under the question; take it out of the wording, or make it a string", quote(name))
		}
	}
	return w
}

func (r *reader) alwaysFits(n *node, last wording, a *Action) {
	for _, name := range last.slots() {
		if s, found := a.slots.get(name); found && s.kind != typeText && !s.alwaysSet() {
			r.fault(n, "the last wording needs %s, which is optional; add a wording without it below, or make the slot required", quote(name))
		}
	}
}
