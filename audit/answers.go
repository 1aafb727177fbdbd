package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// What people answered to a transaction that has ended, as audit_endings stores it.
const (
	answerYes     = "yes"
	answerLowered = "lowered" // yes, to less than was asked
	answerNo      = "no"
	unanswered    = "unanswered" // it expired, was cancelled or failed, or someone broke the glass
	unasked       = "unasked"    // a grant or the policy confirmed it
)

// answer takes a trail whose last entry is its ending.
func (t trail) answer() string {
	has := func(event string) bool {
		return slices.ContainsFunc(t, func(e trailEntry) bool { return e.Event == event })
	}
	approved := t[len(t)-1].Event == "confirmed" && has("approved") && !has("glass_broken")
	switch {
	case has("denied"):
		return answerNo
	case approved && has("lowered"):
		return answerLowered
	case approved:
		return answerYes
	case has("step_started"):
		return unanswered
	}
	return unasked
}

// rulesOf returns the gate's rules behind a transaction, sorted, one to a line. A client names them, so
// their number and length are limited. Stored rows depend on both limits.
func rulesOf(head Entry) string {
	const (
		findingsSlot = "gate_findings" // a line for each finding, with its rule before the first tab
		maxFindings  = 50
		maxLetters   = 100
	)
	lines := strings.SplitN(storable(head.Values[findingsSlot]), "\n", maxFindings+1)
	var rules []string
	for _, line := range lines[:min(len(lines), maxFindings)] {
		if rule, _, _ := strings.Cut(line, "\t"); rule != "" {
			letters := []rune(rule)
			rules = append(rules, string(letters[:min(len(letters), maxLetters)]))
		}
	}
	slices.Sort(rules)
	return strings.Join(slices.Compact(rules), "\n")
}

// A Tally counts the transactions in which one rule or action asked people, by their answer.
type Tally struct {
	Name string
	// Lowered is a yes to less than was asked, and is not part of Yes.
	Yes, Lowered, No, Unanswered int
	// MedianWait is the time from creation to ending, of those that were answered.
	MedianWait time.Duration
}

// Answered counts those that people confirmed or declined.
func (t Tally) Answered() int { return t.Yes + t.Lowered + t.No }

// Asked counts them all.
func (t Tally) Asked() int { return t.Answered() + t.Unanswered }

// WavedThrough reports whether there were at least ten answers, and each was a plain yes. People also
// refuse by letting a question expire, so at most one in ten may have gone unanswered.
func (t Tally) WavedThrough() bool {
	return t.Yes >= 10 && t.Yes == t.Answered() && t.Unanswered*10 <= t.Asked()
}

// A Ranking lists what was waved through and then the rest, each with the most asked first.
type Ranking struct {
	Tallies []Tally
	// More is set if some were left out.
	More bool
}

const (
	// maxRanked is the length of a [Ranking].
	maxRanked = 25
	// maxTallies bounds the memory that clients can take up by inventing names.
	maxTallies = 10_000
)

// tallies adds up answers by name. Once it is full it ignores new names, so the counts that it has stay exact.
type tallies map[string]*runningTally

type runningTally struct {
	Tally
	waits []time.Duration
}

func (all tallies) add(name, answer string, waited time.Duration) {
	t := all[name]
	if t == nil {
		if name == "" || len(all) == maxTallies {
			return
		}
		t = &runningTally{Tally: Tally{Name: name}}
		all[name] = t
	}
	switch answer {
	case answerYes:
		t.Yes++
	case answerLowered:
		t.Lowered++
	case answerNo:
		t.No++
	default:
		t.Unanswered++
		return
	}
	t.waits = append(t.waits, waited)
}

func (all tallies) ranking() Ranking {
	var waved, others []Tally
	for _, t := range all {
		if t.MedianWait = sortForMedian(t.waits); t.WavedThrough() {
			waved = append(waved, t.Tally)
		} else {
			others = append(others, t.Tally)
		}
	}
	mostAsked := func(a, b Tally) int { return cmp.Or(cmp.Compare(b.Asked(), a.Asked()), cmp.Compare(a.Name, b.Name)) }
	slices.SortFunc(waved, mostAsked)
	slices.SortFunc(others, mostAsked)
	return Ranking{Tallies: slices.Concat(waved, others)[:min(len(all), maxRanked)], More: len(all) > maxRanked}
}

// sortForMedian sorts waits and returns their median, or 0 if there are none.
func sortForMedian(waits []time.Duration) time.Duration {
	if len(waits) == 0 {
		return 0
	}
	slices.Sort(waits)
	return waits[(len(waits)-1)/2]
}
