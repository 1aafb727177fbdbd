package approval

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/policy"
)

var cast = []string{"a", "b", "c", "d", "e", "f"} // a is the requester

// A world drives the pure rules with random answers, and keeps its own account of who may approve.
type world struct {
	*change
	allowed [][]string // by step, worked out without the policy package
	quorums []int
	removed []string
	// approved holds, by step, who pressed Approve on their own card while that step was current.
	approved []map[string]bool
	denied   bool
}

func drawWorld(t *rapid.T) *world {
	w := &world{}
	for range rapid.IntRange(1, 3).Draw(t, "steps") {
		named := rapid.SliceOfNDistinct(rapid.SampledFrom(append([]string{"requester"}, cast...)), 1, 4, rapid.ID).Draw(t, "approvers")
		w.allowed = append(w.allowed, named)
		w.quorums = append(w.quorums, rapid.IntRange(1, min(2, len(named))).Draw(t, "quorum"))
		w.approved = append(w.approved, map[string]bool{})
	}
	p, err := w.policyWithout(nil)
	if err != nil {
		t.Skip("nobody can complete this chain")
	}
	caller, _ := p.Client("c")
	d, err := newDraft(&storedPolicy{Policy: p}, caller, client.Request{ActionType: "x"})
	if err != nil {
		t.Fatal(err)
	}
	if d.Steps, err = p.Chain(d.action, d.Values, "a", nil); err != nil {
		t.Skip("nobody can complete this chain")
	}
	w.change = &change{transaction: &transaction{id: "t"}, policy: p, now: time.Unix(0, 0)}
	w.begin(d)
	return w
}

func (w *world) policyWithout(removed []string) (*policy.Policy, error) {
	var text strings.Builder
	text.WriteString("clients: {c: {owner: a, actions: [x]}}\npeople:\n")
	for _, person := range cast {
		fmt.Fprintf(&text, "  %s: {}\n", person)
	}
	text.WriteString("actions:\n  x:\n    wordings: {en: [Go?]}\n    wrong_account: ignore\n    steps:\n")
	for i, named := range w.allowed {
		left := slices.DeleteFunc(slices.Clone(named), func(p string) bool { return slices.Contains(removed, p) })
		fmt.Fprintf(&text, "    - {name: s%d, approvers: [%s], quorum: %d}\n", i, strings.Join(left, ","), w.quorums[i])
	}
	return policy.Parse([]byte(text.String()))
}

func (w *world) mayApprove(step int, person string) bool {
	if person == "a" {
		return slices.Contains(w.allowed[step], "requester")
	}
	return slices.Contains(w.allowed[step], person) && !slices.Contains(w.removed, person)
}

// drawAccount gives each person two accounts. The empty person is a stranger.
func drawAccount(t *rapid.T) identity.Account {
	person := rapid.SampledFrom(append([]string{""}, cast...)).Draw(t, "person")
	return identity.Account{Channel: rapid.SampledFrom([]string{"telegram", "slack"}).Draw(t, "channel"), ID: "id-" + person, Person: person}
}

func (w *world) move(t *rapid.T) {
	w.settle()
	if w.pending() {
		w.open(drawAccount(t))
	}
	switch roll := rapid.IntRange(0, 59).Draw(t, "roll"); {
	case roll == 59:
		w.now = w.expiresAt
	case roll >= 56:
		removed := append(slices.Clone(w.removed), rapid.SampledFrom(cast[1:]).Draw(t, "removed"))
		if p, err := w.policyWithout(removed); err == nil {
			w.policy, w.removed = p, removed
		}
	case roll == 0 && len(w.cards) > 0: // whoever has this card is enrolled, after it was drawn
		if k := w.cards[len(w.cards)-1]; k.To.Person == "" {
			w.answer(k, Answer{From: identity.Account{Channel: k.To.Channel, ID: k.To.ID, Person: "b"}, Chat: k.To.ID, Approve: true})
		}
	case len(w.cards) > 0:
		w.press(t, roll != 55, roll >= 45 && roll < 55)
	}
}

func (w *world) press(t *rapid.T, approve, forged bool) {
	k := w.cards[len(w.cards)-1-rapid.IntRange(0, len(w.cards)-1).Draw(t, "card")]
	from := k.To
	if forged {
		from = drawAccount(t)
	}
	if from == k.To && w.pending() && w.now.Before(w.expiresAt) && k.Step == w.Step && w.mayApprove(w.Step, from.Person) && w.countedAt(from.Person) >= w.Step {
		w.approved[w.Step][from.Person] = w.approved[w.Step][from.Person] || approve
		w.denied = w.denied || !approve
	}
	w.answer(k, Answer{From: from, Chat: from.ID, Approve: approve})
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
	if confirmed := w.Outcome == client.Confirmed; confirmed != complete {
		t.Fatalf("outcome is %s, with approvals %v for quorums %v and denied %v", w.Outcome, w.approved, w.quorums, w.denied)
	}
	var endings []string
	for _, e := range w.entries {
		if slices.Contains([]string{"confirmed", "declined", "expired", "failed"}, e.Event) {
			endings = append(endings, e.Event)
		}
	}
	if w.pending() && len(endings) > 0 || !w.pending() && !slices.Equal(endings, []string{string(w.Outcome)}) {
		t.Fatalf("outcome is %s, and the log has the endings %v", w.Outcome, endings)
	}
}

func TestOnlyAQuorumOfDistinctEntitledPeopleConfirms(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "20261225", "rapid.checks": "1500", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	seen := map[client.Outcome]int{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for range 40 {
			w.move(t)
			w.check(t)
		}
		seen[w.Outcome]++
	})
	if len(seen) != 5 || seen[client.Confirmed] < 100 {
		t.Errorf("the runs ended only as %v (%v), which proves too little", slices.Sorted(maps.Keys(seen)), seen)
	}
}
