package rules_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/approval/rules"
	"assent/audit/event"
)

var cast = []string{"a", "b", "c", "d", "e", "f"} // a is the requester

// A world drives the pure rules with random answers, and keeps its own account of who may approve.
type world struct {
	rules.State
	entries []event.Entry
	grant   *rules.GrantRecord

	allowed  [][]string // by step, worked out without the policy package
	standIns [][]string
	quorums  []int
	removed  []string
	// approved holds, by step, who pressed Approve on their own card while that step was current.
	approved []map[string]bool
	denied   bool
	// began is when the current step did, and forAWhile whether every approval so far was.
	began time.Time
	// short is set once the current step has had too few people of its own left, so that stand-ins join at once.
	short     bool
	forAWhile bool
	first     *policy.Policy

	// breakers can break the glass, and broken is set once one has. Amount is the least that any counted approval was for.
	breakers []string
	broken   bool
	amount   int
}

const (
	asked = 100
	// small is the amount below which no step applies.
	small = 10
)

func drawWorld(t *rapid.T) *world {
	w := &world{began: time.Unix(0, 0), forAWhile: true, amount: asked}
	w.breakers = rapid.SliceOfNDistinct(rapid.SampledFrom(cast), 0, 2, rapid.ID).Draw(t, "breakers")
	for range rapid.IntRange(1, 3).Draw(t, "steps") {
		named := rapid.SliceOfNDistinct(rapid.SampledFrom(append([]string{"requester"}, cast...)), 1, 4, rapid.ID).Draw(t, "approvers")
		w.allowed = append(w.allowed, named)
		w.standIns = append(w.standIns, rapid.SliceOfNDistinct(rapid.SampledFrom(cast), 0, 2, rapid.ID).Draw(t, "stand-ins"))
		w.quorums = append(w.quorums, rapid.IntRange(1, min(2, len(named))).Draw(t, "quorum"))
		w.approved = append(w.approved, map[string]bool{})
	}
	p, err := w.policyWithout(nil)
	if err != nil {
		t.Skip("nobody can complete this chain")
	}
	s, effects, ok := ask(t, p, client.Slots{"branch": "topic", "force": "false", "amount": fmt.Sprint(asked)}, w.began, nil)
	if !ok {
		t.Skip("nobody can complete this chain")
	}
	w.first, w.State, w.entries = p, s, effects.Entries
	w.noteShortage()
	return w
}

// ask starts a transaction, with the grant of an earlier one if it has the same key.
func ask(t *rapid.T, p *policy.Policy, values client.Slots, now time.Time, earlier *world) (_ rules.State, _ rules.Effects, ok bool) {
	caller, _ := p.Client("c")
	d, err := rules.NewDraft(p, caller, "", client.Request{ActionType: "x", SlotValues: values, AcceptChanges: true})
	if err != nil {
		t.Fatal(err)
	}
	s := rules.State{Now: now, Policy: p, Connected: d.Channels, Accounts: map[string][]rules.Account{}, Absences: map[string]time.Time{}}
	for _, person := range cast {
		s.Accounts[person] = []rules.Account{{Channel: "telegram", ID: "id-" + person, Person: person}}
	}
	if d.Plan(s, nil) != nil {
		return s, rules.Effects{}, false
	}
	var grant *rules.GrantRecord
	if earlier != nil && d.Offer != nil && slices.Equal(d.GrantKey(), earlier.GrantKey()) {
		grant = earlier.grant
	}
	s, effects, err := rules.Start(s, d, grant)
	if err != nil {
		t.Fatal(err)
	}
	return s, effects, true
}

// apply also checks that the rules leave the state that they are given as it was.
func (w *world) apply(t *rapid.T, e rules.Event) {
	describe := func() string {
		text, err := json.Marshal([]any{w.Progress, w.Cards})
		return fmt.Sprint(string(text), err)
	}
	before := describe()
	after, effects, err := rules.Apply(w.State, e)
	switch {
	case describe() != before:
		t.Fatalf("%T modified its state", e)
	case errors.Is(err, rules.ErrNotAsked):
		return
	case err != nil:
		t.Fatal(err)
	case after.Step != w.Step:
		w.began, w.short = w.Now, false
	}
	w.State, w.entries, w.grant = after, append(w.entries, effects.Entries...), cmp.Or(effects.Grant, w.grant)
	w.noteShortage()
}

func (w *world) noteShortage() {
	left := slices.DeleteFunc(slices.Clone(cast), func(person string) bool {
		away := w.Absences[person].After(w.Now) && !w.approved[w.Step][person]
		return away || !w.isOwn(w.Step, person) || w.countedAt(person) < w.Step || w.neededLater(person)
	})
	w.short = w.short || len(left) < w.quorums[w.Step]
}

// neededLater tries every way to seat the others, once a person has approved the current step.
func (w *world) neededLater(person string) bool {
	var seats []int
	for step := w.Step; step < len(w.quorums); step++ {
		seats = append(seats, slices.Repeat([]int{step}, max(w.quorums[step]-len(w.approved[step]), 0))...)
	}
	var fill func(seats []int, seated []string) bool
	fill = func(seats []int, seated []string) bool {
		return len(seats) == 0 || slices.ContainsFunc(cast, func(other string) bool {
			standsIn := slices.Contains(w.standIns[seats[0]], other) && other != "a" && !slices.Contains(w.removed, other)
			free := w.countedAt(other) == len(w.approved) && !slices.Contains(seated, other)
			return free && (standsIn || w.isOwn(seats[0], other)) && fill(seats[1:], append(seated, other))
		})
	}
	return w.countedAt(person) > w.Step && len(seats) > 0 && !fill(seats[1:], []string{person})
}

func (w *world) policyWithout(removed []string) (*policy.Policy, error) {
	left := func(names []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(names), func(p string) bool { return slices.Contains(removed, p) }), ",")
	}
	var text strings.Builder
	text.WriteString("away: {max: 1h}\nclients: {c: {owner: a, actions: [x]}}\npeople:\n")
	for _, person := range cast {
		fmt.Fprintf(&text, "  %s: {}\n", person)
	}
	text.WriteString("actions:\n  x:\n    wordings: {en: [Go?]}\n    wrong_account: ignore\n    ttl: 1h\n    otherwise: confirm\n" +
		"    slots: {branch: {type: string, max_length: 9}, force: {type: boolean}, amount: {type: number, adjust: lower}}\n    grant: {for: 30m, scope: [branch]}\n")
	if breakers := left(w.breakers); breakers != "" {
		fmt.Fprintf(&text, "    break_glass: {people: [%s]}\n", breakers)
	}
	text.WriteString("    steps:\n")
	for i, named := range w.allowed {
		fmt.Fprintf(&text, "    - {name: s%d, approvers: [%s], quorum: %d, when: {amount: {at_least: %d}}", i, left(named), w.quorums[i], small)
		if standIns := left(w.standIns[i]); standIns != "" {
			fmt.Fprintf(&text, ", escalate: {after: 1m, to: [%s]}", standIns)
		}
		text.WriteString("}\n")
	}
	return policy.Parse([]byte(text.String()))
}

// isOwn reports whether a person is one of a step's own people, rather than a stand-in.
func (w *world) isOwn(step int, person string) bool {
	if person == "a" {
		return slices.Contains(w.allowed[step], "requester")
	}
	return slices.Contains(w.allowed[step], person) && !slices.Contains(w.removed, person)
}

func (w *world) mayApprove(step int, person string) bool {
	standsIn := slices.Contains(w.standIns[step], person) && (w.short || w.Now.Sub(w.began) >= time.Minute)
	return w.isOwn(step, person) || standsIn && person != "a" && !slices.Contains(w.removed, person)
}

// drawAccount gives each person two accounts. The empty person is a stranger.
func drawAccount(t *rapid.T) rules.Account {
	person := rapid.SampledFrom(append([]string{""}, cast...)).Draw(t, "person")
	return rules.Account{Channel: rapid.SampledFrom([]string{"telegram", "slack"}).Draw(t, "channel"), ID: "id-" + person, Person: person}
}

func (w *world) move(t *rapid.T) {
	w.apply(t, nil)
	w.apply(t, rules.LinkOpened{By: drawAccount(t)})
	switch roll := rapid.IntRange(0, 59).Draw(t, "roll"); {
	case roll == 59:
		w.Now = w.ExpiresAt
	case roll >= 56:
		removed := append(slices.Clone(w.removed), rapid.SampledFrom(cast[1:]).Draw(t, "removed"))
		if p, err := w.policyWithout(removed); err == nil {
			w.Policy, w.removed = p, removed
		}
	case roll == 1, roll >= 41 && roll < 45:
		w.Now = w.Now.Add(30 * time.Second)
	case roll == 0 && len(w.Cards) > 0: // whoever has this card is enrolled, after it was drawn
		if k := w.Cards[len(w.Cards)-1]; k.To.Person == "" {
			w.apply(t, rules.Answer{Token: k.Token, From: rules.Account{Channel: k.To.Channel, ID: k.To.ID, Person: "b"}, Chat: k.To.ID, Approve: true})
		}
	case roll == 39, roll == 40:
		person := rapid.SampledFrom(cast).Draw(t, "absent")
		w.Absences[person] = w.Now.Add(rapid.SampledFrom([]time.Duration{0, 45 * time.Second, time.Hour}).Draw(t, "for"))
		w.apply(t, rules.Presence{Person: person, AwayUntil: w.Absences[person]})
	case roll == 38:
		w.breakGlass(t)
	case len(w.Cards) > 0:
		w.press(t, roll != 55, roll >= 45 && roll < 55)
	}
}

func (w *world) breakGlass(t *rapid.T) {
	from, reason := drawAccount(t), rapid.SampledFrom([]string{"Down", "Down", " "}).Draw(t, "reason")
	named := slices.Contains(w.breakers, from.Person) && from.Person != "a" && !slices.Contains(w.removed, from.Person)
	w.broken = w.broken || named && reason != " " && w.Pending()
	w.apply(t, rules.GlassCardWanted{By: from})
	w.apply(t, rules.BreakGlass{From: from, Reason: reason})
}

func (w *world) press(t *rapid.T, approve, forged bool) {
	k := w.Cards[len(w.Cards)-1-rapid.IntRange(0, len(w.Cards)-1).Draw(t, "card")]
	from, grant := k.To, rapid.IntRange(0, 3).Draw(t, "grant") < 3
	if forged {
		from = drawAccount(t)
	}
	lowerTo, amount := "", w.amount
	if approve && rapid.IntRange(0, 9).Draw(t, "lowers") == 9 {
		amount = rapid.SampledFrom([]int{-1, 0, small - 1, asked / 2, asked, asked + 1}).Draw(t, "amount")
		lowerTo = fmt.Sprint(amount)
	}
	fits := lowerTo == "" || 0 < amount && amount < asked
	if fits && from == k.To && k.Kind == rules.StepCard && k.Entitled && w.Pending() && w.Now.Before(w.ExpiresAt) && k.Step == w.Step && w.mayApprove(w.Step, from.Person) && w.countedAt(from.Person) >= w.Step &&
		(!approve || !w.neededLater(from.Person)) {
		own := from.Person == "a" || slices.Contains(w.allowed[w.Step], from.Person)
		w.forAWhile = w.forAWhile && (grant && own || w.approved[w.Step][from.Person])
		w.approved[w.Step][from.Person] = w.approved[w.Step][from.Person] || approve
		w.denied, w.amount = w.denied || !approve, min(amount, w.amount)
	}
	w.apply(t, rules.Answer{Token: k.Token, From: from, Chat: from.ID, Approve: approve, Grant: grant, LowerTo: lowerTo})
}

func (w *world) countedAt(person string) int {
	if i := slices.IndexFunc(w.approved, func(step map[string]bool) bool { return step[person] }); i >= 0 {
		return i
	}
	return len(w.approved)
}

func (w *world) check(t *rapid.T) {
	complete := !w.denied
	for i, people := range w.approved {
		complete = complete && len(people) >= w.quorums[i]
	}
	if confirmed := w.Outcome == client.Confirmed; confirmed != (complete || w.broken) || w.broken != (w.Result().BreakGlass != nil) {
		t.Fatalf("outcome is %s, with approvals %v for quorums %v and denied %v", w.Outcome, w.approved, w.quorums, w.denied)
	}
	w.checkAmount(t)
	if w.Reason == client.NoApprover && len(w.removed) == 0 {
		t.Fatalf("the approvals %v left a step with nobody", w.approved)
	}
	var endings []string
	for _, e := range w.entries {
		if slices.Contains([]string{"confirmed", "declined", "expired", "failed"}, e.Event) {
			endings = append(endings, e.Event)
		}
	}
	if w.Pending() && len(endings) > 0 || !w.Pending() && !slices.Equal(endings, []string{string(w.Outcome)}) {
		t.Fatalf("outcome is %s, and the log has the endings %v", w.Outcome, endings)
	}
}

// checkAmount checks that a confirmation can be consumed for the least that anyone approved, and for nothing else.
func (w *world) checkAmount(t *rapid.T) {
	if w.Outcome != client.Confirmed || !w.Now.Equal(w.EndedAt) {
		return
	}
	for _, amount := range []int{small - 1, asked / 2, asked} {
		values := client.Slots{"branch": "topic", "force": "false", "amount": fmt.Sprint(amount)}
		if _, _, err := rules.Apply(w.State, rules.Consume{ActionType: "x", SlotValues: values, Key: "k"}); (err == nil) != (amount == w.amount) {
			t.Fatalf("consuming %d gives %v, and %d was approved", amount, err, w.amount)
		}
	}
	if changed := len(w.Result().Changes) > 0; changed != (w.amount < asked) {
		t.Fatalf("the changes are %v, and %d was approved", w.Result().Changes, w.amount)
	}
}

// checkSmall checks that the policy confirms a request only if its amount is given, and is below every step's.
func (w *world) checkSmall(t *rapid.T) {
	amount := rapid.SampledFrom([]string{"", "1", fmt.Sprint(small)}).Draw(t, "small amount")
	next, _, ok := ask(t, w.Policy, client.Slots{"amount": amount}, w.Now, nil)
	if confirmed := ok && next.Outcome == client.Confirmed; confirmed != (amount == "1") || ok && confirmed != next.Result().ByPolicy {
		t.Fatalf("a request for %q is %s", amount, next.Outcome)
	}
}

// checkGrant checks that only a unanimous chain starts a grant, and that it covers only requests like it, until it ends.
func (w *world) checkGrant(t *rapid.T) {
	then, _ := w.first.Action("x")
	now, _ := w.Policy.Action("x")
	granted, unchanged := w.grant != nil, then.Digest() == now.Digest()
	if unanimous := w.Outcome == client.Confirmed && w.forAWhile && !w.broken && w.amount == asked; granted && !unanimous || unanimous && unchanged && !granted {
		t.Fatalf("granted is %v, and unanimous %v", granted, unanimous)
	}
	values := rapid.SampledFrom([]client.Slots{
		{"branch": "topic", "force": "false"}, {"branch": "main", "force": "false"}, {"branch": "topic", "force": "true"}, {"branch": "topic"}, {"force": "false"},
	}).Draw(t, "next values")
	later := rapid.SampledFrom([]time.Duration{0, 30 * time.Minute}).Draw(t, "later")
	covered := granted && unchanged && later == 0 && values["force"] == "false" && values["branch"] == "topic"
	if next, effects, ok := ask(t, w.Policy, values, w.EndedAt.Add(later), w); ok && ((next.Outcome == client.Confirmed) != covered || effects.Grant != nil) {
		t.Fatalf("%v after %s is %s, and covered is %v", values, later, next.Outcome, covered)
	}
}

func TestOnlyAQuorumOfDistinctEntitledPeopleConfirms(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "20261225", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	seen, rich := map[client.Outcome]int{}, map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for range 40 {
			w.move(t)
			w.check(t)
		}
		w.checkGrant(t)
		w.checkSmall(t)
		seen[w.Outcome]++
		for name, met := range map[string]bool{
			"a grant and an escalation": w.grant != nil && len(w.Escalated) > 0, "broken glass": w.broken, "lowering": len(w.Changes()) > 0,
			"a stand-in for someone away": w.Outcome == client.Confirmed && len(w.Away) > 0 && len(w.Escalated) > 0,
		} {
			if met {
				rich[name]++
			}
		}
	})
	if len(seen) != 5 || seen[client.Confirmed] < 100 || len(rich) != 4 {
		t.Errorf("the runs ended as %v, and had %v, which proves too little", seen, rich)
	}
}
