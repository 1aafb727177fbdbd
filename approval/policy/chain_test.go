package policy_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"assent/approval/policy"
)

func push(branch string) map[string]string {
	return map[string]string{"action": "push the branch to the remote repository", "tool": "Bash", "target": "git push", "branch": branch}
}

// asked writes a chain as "step:person,person step:person".
func asked(steps []policy.Step) string {
	var parts []string
	for _, s := range steps {
		parts = append(parts, s.Name+":"+strings.Join(s.People, ","))
	}
	return strings.Join(parts, " ")
}

func TestTeamIsAskedAboutSharedBranchesWithoutTheRequester(t *testing.T) {
	t.Parallel()
	p := full(t)
	a := action(t, p, "agent-tool-call")
	const alone, reviewed = "developer:developer", "developer:developer team:reviewer"
	for branch, want := range map[string]string{"main": reviewed, "release/1/2": reviewed, "": reviewed, "fix": alone, "main2": alone} {
		steps, err := p.Chain(a, check(t, a, push(branch)), "developer", nil)
		equal(t, err, nil)
		equal(t, asked(steps), want)
	}
}

func TestWhen(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ slot, test, holds, fails string }{
		{"sum", "at_least: 0.3", "0.30", "0.29999999999999999999"},
		{"sum", "at_least: 1, below: 5", "4.99", "5"},
		{"sum", "in: [1.50]", "1.5", "15"},
		{"urgent", "is: false", "False", "true"},
		{"via", "is: wire", "wire", "card"},
		{"to", `matches: ["ab*ba"]`, "abba", "aba"},
		{"why", `matches: ["*rm*-r*"]`, "cd /\nrm x -rf", "-r rm"},
	} {
		p := parse(t, edit(t, "sum: {at_least: 100}", c.slot+": {"+c.test+"}"))
		a := action(t, p, "pay")
		for value, want := range map[string]int{c.holds: 2, c.fails: 1} {
			raw := map[string]string{"sum": "1"}
			raw[c.slot] = value
			if steps, err := p.Chain(a, check(t, a, raw), "dev", nil); len(steps) != want {
				t.Errorf("%s on %q: %d steps (%v), want %d", c.test, value, len(steps), err, want)
			}
		}
	}
}

func TestSplittingASumAvoidsNothing(t *testing.T) {
	t.Parallel()
	p := parse(t, edit(t, "100}", "100, over: 1d}"))
	a := action(t, p, "pay")
	window := policy.Window{Slot: "sum", Over: 24 * time.Hour}
	equal(t, a.Windows(), []policy.Window{window})

	steps, _ := p.Chain(a, policy.Values{"sum": "60"}, "dev", nil)
	equal(t, asked(steps), "self:dev")
	steps, _ = p.Chain(a, policy.Values{"sum": "60"}, "dev", map[policy.Window]decimal.Decimal{window: decimal.New(401, -1)})
	equal(t, steps[1], policy.Step{
		Name: "lead", Approvers: []string{"leads"}, People: []string{"lead"}, Quorum: 1,
		Sums: []policy.Sum{{Slot: "sum", Over: window.Over, Total: "100.1"}},
	})
}

func TestChainThatCannotEndIsRefused(t *testing.T) {
	t.Parallel()
	p := parse(t, small)
	for requester, want := range map[string]string{
		"":         `step "self" asks the requester`,
		"lead":     `step "lead" cannot get an approval (entitled: nobody)`,
		"stranger": "not a person in the policy",
	} {
		_, err := p.Chain(action(t, p, "pay"), policy.Values{"sum": "100"}, requester, nil)
		contains(t, err, want)
	}
	p = parse(t, edit(t, "      - {name: self, approvers: [requester]}\n", ""))
	_, err := p.Chain(action(t, p, "pay"), policy.Values{"sum": "1"}, "dev", nil)
	contains(t, err, `no step of action "pay" applies`)
}

func TestUnfillableAgreesWithTryingEverySeating(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		steps := make([]policy.Step, 1+random.IntN(5))
		wantIndex, wantFound := 0, false
		var seats [][]string
		for i := range steps {
			s := &steps[i]
			s.Quorum, s.Anyone = random.IntN(3), random.IntN(10) == 0
			for range 1 + random.IntN(5) {
				s.People = append(s.People, string(rune('a'+random.IntN(6))))
			}
			if !s.Anyone {
				seats = append(seats, slices.Repeat([][]string{s.People}, s.Quorum)...)
			}
			if !wantFound && !canSeat(seats, nil) {
				wantIndex, wantFound = i, true
			}
		}
		if index, found := policy.Unfillable(steps); index != wantIndex || found != wantFound {
			t.Fatalf("Unfillable(%+v) = %d, %t; want %d, %t", steps, index, found, wantIndex, wantFound)
		}
	}
}

func canSeat(seats [][]string, seated []string) bool {
	return len(seats) == 0 || slices.ContainsFunc(seats[0], func(person string) bool {
		return !slices.Contains(seated, person) && canSeat(seats[1:], append(slices.Clip(seated), person))
	})
}

func TestNewerPolicyOnlyTakesPeopleOutOfAStep(t *testing.T) {
	t.Parallel()
	frozen := policy.Step{Name: "review", Approvers: []string{"team"}, People: []string{"a", "b"}, Quorum: 1}
	const everyone = "people: {a: {}, b: {}, c: {}}\n"
	action := func(step, approvers string) string {
		return "\nactions: {go: {wordings: {en: [Go]}, steps: [{name: " + step + ", approvers: [" + approvers + "]}]}}"
	}
	for newer, want := range map[string]string{
		everyone + "groups: {team: [a, b, c]}" + action("review", "team"): "a b",
		everyone + "groups: {team: [a]}" + action("review", "team"):       "a",
		everyone + "groups: {team: [a, b]}":                               "",
		everyone + "groups: {team: [a, b]}" + action("review", "b, c"):    "b",
		everyone + "groups: {team: [a, b]}" + action("renamed", "b, c"):   "b",
		"people: {b: {}}\ngroups: {team: [b]}" + action("review", "team"): "b",
	} {
		equal(t, strings.Join(parse(t, newer).Entitled("GO", frozen, "c"), " "), want)
	}
	own := policy.Step{Name: "self", Approvers: []string{"requester"}, People: []string{"a"}, Quorum: 1}
	equal(t, parse(t, everyone+action("self", "requester")).Entitled("go", own, "a"), []string{"a"})
	equal(t, len(parse(t, "people: {b: {}}").Entitled("go", own, "a")), 0)
}

func TestOnlyAnActionForAnyoneIsStillOpen(t *testing.T) {
	t.Parallel()
	p := full(t)
	equal(t, []bool{p.StillOpen("Approve-Refund"), p.StillOpen("agent-tool-call"), p.StillOpen("gone")}, []bool{true, false, false})
}

func TestExplainSaysWhoIsAskedAndWhy(t *testing.T) {
	t.Parallel()
	p := full(t)
	var out strings.Builder
	equal(t, p.Explain(&out, "agent-tool-call", push(""), "developer", "ru"), nil)
	contains(t, out.String(), "хочет", "Command:\n    git push", "2. team: reviewer", "because branch has no value")

	out.Reset()
	equal(t, p.Explain(&out, "", nil, "", ""), nil)
	contains(t, out.String(), "clients: claude-code, git-server", "only when the sum of cost_usd over 24h is at least 100", "anyone who holds the link")

	contains(t, p.Explain(&out, "agent-tool-cal", nil, "", ""), `did you mean "agent-tool-call"?`)
	contains(t, p.Explain(&out, "agent-tool-call", push("main"), "", ""), "asks the requester")
}
