package policy

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"assent/approval/client"
)

// Consequence returns the words that complete "The agent wants to", or "" if the rule has none. A rule
// without the language gives English, or else its first. Each {n:file|files} becomes the count and
// the form of the word that goes with it.
func Consequence(rule client.Rule, language string, count int) string {
	base, _, _ := strings.Cut(language, "-")
	for _, l := range append([]string{language, base, "en"}, slices.Sorted(maps.Keys(rule.Consequence))...) {
		if text := rule.Consequence[l]; text != "" {
			return withCount(text, count)
		}
	}
	return ""
}

func withCount(text string, count int) string {
	before, rest, found := strings.Cut(text, "{n:")
	list, after, closed := strings.Cut(rest, "}")
	if !found || !closed {
		return text
	}
	forms := strings.Split(list, "|")
	counted := forms[len(forms)-1] // an unknown count gives "files"
	if count > 0 {
		counted = strconv.Itoa(count) + " " + countedForm(forms, count)
	}
	return before + counted + withCount(after, count)
}

// countedForm takes two forms as English has them, and three as Russian does: one, few, many.
func countedForm(forms []string, count int) string {
	teen := count%100/10 == 1
	switch last := count % 10; {
	case count == 1, len(forms) == 3 && last == 1 && !teen:
		return forms[0]
	case len(forms) == 3 && last >= 2 && last <= 4 && !teen:
		return forms[1]
	}
	return forms[len(forms)-1]
}

// consequence reads words by language. Plain text counts as English.
func (r *reader) consequence(n *node) map[string]string {
	switch {
	case n == nil:
		return nil
	case n.shape != mapping:
		return map[string]string{"en": r.consequenceText(n)}
	}
	texts := map[string]string{}
	for _, entry := range n.children {
		texts[cmp.Or(r.language(keyOf(entry, n)), entry.key)] = r.consequenceText(entry)
	}
	return texts
}

func (r *reader) consequenceText(n *node) string {
	text := r.line(n)
	if strings.ContainsAny(withCount(text, 1), "{}") {
		r.fault(n, "the only braces in a consequence are those of a count, as {n:file|files}; remove the others")
	}
	return strings.TrimSuffix(text, ".")
}
