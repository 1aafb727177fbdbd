package policy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/token"
)

const (
	maxFaults = 200
	// maxSuggestions is lower, since each one compares a name with all that are known.
	maxSuggestions = 30
)

// A reader builds a policy from nodes. After a fault (an error in the file) it continues with a zero value, so that
// one run reports every fault. A nil node is an omitted key: it reads as the zero value and is never a fault.
type reader struct {
	policy  *Policy // nil for a file of rules, whose actions only the host knows
	limits  limits
	tokens  token.Tokens
	faults  []diagnostic
	notices []diagnostic
}

type diagnostic struct {
	line int
	text string
}

func (r *reader) faultAt(line int, format string, args ...any) {
	r.faults = append(r.faults, diagnostic{line, fmt.Sprintf(format, args...)})
}

func (r *reader) fault(n *node, format string, args ...any) {
	if n != nil {
		r.faultAt(n.line, format, args...)
	}
}

func (r *reader) notice(n *node, format string, args ...any) {
	r.notices = append(r.notices, diagnostic{n.line, fmt.Sprintf(format, args...)})
}

func (r *reader) failed() bool { return len(r.faults) > 0 }

// watchFaults returns a function that reports whether no fault has been found since. It guards checks that would only repeat
// an earlier fault.
func (r *reader) watchFaults() (noFaults func() bool) {
	before := len(r.faults)
	return func() bool { return len(r.faults) == before }
}

// unknown reports a name that is not among the known ones, and suggests the nearest.
func (r *reader) unknown(n *node, what, name string, known ...[]string) {
	fix := "check the spelling"
	if len(r.faults) < maxSuggestions {
		fix = suggest(name, slices.Concat(known...))
	}
	r.fault(n, "unknown %s %s; %s", what, quote(name), fix)
}

func (r *reader) err() error {
	if !r.failed() {
		return nil
	}
	lines := inLineOrder(r.faults)
	if more := len(lines) - maxFaults; more > 0 {
		lines = append(lines[:maxFaults], fmt.Sprintf("and %d more", more))
	}
	return errors.New(strings.Join(lines, "\n"))
}

func inLineOrder(remarks []diagnostic) []string {
	slices.SortStableFunc(remarks, func(a, b diagnostic) int { return a.line - b.line })
	var lines []string
	for _, r := range remarks {
		lines = append(lines, fmt.Sprintf("line %d: %s", r.line, r.text))
	}
	return distinct(lines)
}

// suggest returns advice for a name that is not among the known ones.
func suggest(name string, known []string) string {
	const maxListed = 12
	nearest, limit := "", min(len(name)/3+1, 3)
	for _, k := range known {
		if d := distance(strings.ToLower(clip(name)), strings.ToLower(clip(k))); d <= limit {
			nearest, limit = k, d-1
		}
	}
	switch {
	case nearest != "":
		return "did you mean " + quote(nearest) + "?"
	case len(known) == 0:
		return "none is declared, so declare it or remove this"
	case len(known) > maxListed:
		return "check the spelling"
	}
	return "use one of: " + strings.Join(known, ", ")
}

// distance returns the Levenshtein distance between a and b, in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// quote makes someone else's text safe and short enough for a message.
func quote(text string) string { return strconv.Quote(clip(withoutURL(text))) }

// withoutURL cuts text off at a URL's scheme, since a webhook's URL that was typed in the wrong place still contains its token.
func withoutURL(text string) string {
	if before, _, found := strings.Cut(text, "://"); found {
		return before + "://…"
	}
	return text
}

func clip(text string) string {
	if short := fmt.Sprintf("%.64s", text); short != text {
		return short + "…"
	}
	return text
}

// distinct drops repeats and keeps the order.
func distinct[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	var kept []T
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}
