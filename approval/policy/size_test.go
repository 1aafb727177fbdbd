package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"assent/approval/policy"
)

// company is a policy in block style, whose people are all in two steps and all stand in at a third.
func company(size int) string {
	var people, members strings.Builder
	for i := range size {
		fmt.Fprintf(&people, "  person.%[1]d:\n    name: Person Number %[1]d\n    language: en\n    telegram: %[2]d\n    slack: U%09[1]d\n"+
			"    email: person.%[1]d@example.com\n    git:\n      - person%[1]d\n", i, 100_000_000+i)
		fmt.Fprintf(&members, "    - person.%d\n", i)
	}
	return "people:\n" + people.String() + "groups:\n  staff:\n" + members.String() + `
auditors: [staff]
login: {people: [staff], actions: [go]}
actions:
  go:
    wordings: {en: [Go]}
    steps:
      - {name: first, approvers: [staff], quorum: 100, escalate: {after: 1m, to: [staff]}}
      - {name: second, approvers: [staff], quorum: 100}
      - {name: third, approvers: [requester], escalate: {after: 1m, to: [staff]}}
`
}

func TestFiveThousandPeopleLoadInBlockStyle(t *testing.T) {
	t.Parallel()
	text := strings.ReplaceAll(company(5000), "\n", "\r\n")
	p := parse(t, text)
	steps, err := p.Chain(action(t, p, "go"), nil, "person.0", nil)
	equal(t, err, nil)
	equal(t, len(p.People()), 5000)
	equal(t, len(p.Entitled("go", steps[1], "person.0")), 4999)
	equal(t, len(p.StandIns("go", steps[0], "person.0")), 0)
	equal(t, len(p.StandIns("go", steps[2], "person.0")), 4999)
	equal(t, string(policy.Redact([]byte(text))) == text, true)
}

// BenchmarkPeople does each thing for 500 and for 5,000 people: work that is linear takes ten times as long.
func BenchmarkPeople(b *testing.B) {
	for _, size := range []int{500, 5000} {
		text := company(size)
		p := parse(b, text)
		a := action(b, p, "go")
		steps, err := p.Chain(a, nil, "person.0", nil)
		equal(b, err, nil)
		for _, c := range []struct {
			name string
			work func()
		}{
			{"Parse", func() { parse(b, text) }},
			{"Chain", func() { _, _ = p.Chain(a, nil, "person.0", nil) }},
			{"Entitled", func() { p.Entitled("go", steps[1], "person.0") }},
			{"StandIns", func() { p.StandIns("go", steps[2], "person.0") }},
			{"Unfillable", func() { policy.Unfillable(steps) }},
			{"EachPerson", func() {
				for _, person := range p.People() {
					p.Person(person.ID)
					p.IsAuditor(person.ID)
					p.LoginClient("login/x", person.ID)
				}
			}},
		} {
			b.Run(fmt.Sprintf("%s/%d", c.name, size), func(b *testing.B) {
				for b.Loop() {
					c.work()
				}
			})
		}
	}
}
