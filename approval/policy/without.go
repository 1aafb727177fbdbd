package policy

import (
	"maps"
	"slices"
)

// Without returns p less some of its people. They are in no group, step or list, and their clients are gone.
func (p *Policy) Without(people []string) *Policy {
	gone, rest := setOf(people), *p
	rest.people, rest.groups, rest.clients, rest.auditors = index[Person]{}, index[[]string]{}, index[Client]{}, maps.Clone(p.auditors)
	maps.DeleteFunc(rest.auditors, func(id string, _ bool) bool { return gone[id] })
	rest.login.people = slices.DeleteFunc(p.LoginPeople(), gone.has)
	rest.login.allowed = setOf(rest.login.people)
	for _, person := range p.people.values {
		if !gone[person.ID] {
			rest.people.add(person.ID, person)
		}
	}
	for i, members := range p.groups.values {
		rest.groups.add(p.groups.names[i], slices.DeleteFunc(slices.Clone(members), gone.has))
	}
	for _, c := range p.clients.values {
		if !gone[c.Owner] {
			rest.clients.add(c.ID, c)
		}
	}
	return &rest
}
