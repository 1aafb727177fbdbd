// Package policy decides who is asked what: it reads the policy file, checks a request's slot
// values, writes the question and works out the chain of approvers.
//
// The package does no I/O and reads no clock. A Policy never changes after Parse, and is safe for
// concurrent use.
package policy

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// A Policy is a policy file in which no fault was found.
type Policy struct {
	people             index[Person]
	gitNames           map[string]string // a name at the git server to its person
	groups             index[[]string]
	clients            index[Client]
	actions            index[*Action] // by lower-case name
	builtIn            index[*Action] // those that the host makes for packs
	auditors           set
	login              loginPolicy
	webhooks           []Webhook
	gate               gate
	maxAway, retention time.Duration
	notices            []diagnostic
}

// Parse reads a policy from UTF-8 YAML. The error lists the faults, one to a line, each as
// "line N: problem; fix".
func Parse(text []byte) (*Policy, error) {
	r := newReader()
	if root := r.document(text); root != nil {
		r.sections(root)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	r.policy.addGateSlots()
	r.policy.notices = r.notices
	return r.policy, nil
}

func newReader() *reader {
	return &reader{policy: &Policy{gitNames: map[string]string{}}, limits: policyLimits}
}

var sectionKeys = []string{"people", "groups", "actions", "clients", "auditors", "login", "webhooks", "gate", "away", "retention"}

// sections reads each part after the parts it may refer to, whatever their order in the file.
func (r *reader) sections(root *node) {
	f := r.fields(root, "policy", sectionKeys...)
	spellings := r.people(f["people"])
	r.groups(f["groups"], spellings)
	r.actions(f["actions"])
	r.clients(f["clients"])
	r.policy.auditors = setOf(r.policy.expand(listOf(r, f["auditors"], r.personOrGroup), ""))
	r.policy.login = r.login(f["login"])
	r.policy.webhooks = listOf(r, f["webhooks"], r.webhook)
	r.policy.gate = r.gate(f["gate"])
	r.policy.maxAway, r.policy.retention = r.away(f["away"]), r.retention(f["retention"])
}

// Notices returns what is valid but should be known to whoever runs the host, each as "line N: ...":
// a step that is open to anyone, for example.
func (p *Policy) Notices() []string {
	return inLineOrder(slices.Concat(p.notices, p.lockedOut(), p.unreviewableGlass()))
}

// People returns everyone in file order.
func (p *Policy) People() []Person { return slices.Clone(p.people.values) }

// Person finds a person by exact id.
func (p *Policy) Person(id string) (Person, bool) { return p.people.get(id) }

// IsAuditor reports whether auditors names this person, or a group of theirs.
func (p *Policy) IsAuditor(person string) bool { return p.auditors[person] }

// Pusher returns the id of the person who has this exact name at the git server.
func (p *Policy) Pusher(name string) (string, bool) {
	id, found := p.gitNames[name]
	return id, found
}

// Clients returns the clients in file order.
func (p *Policy) Clients() []Client { return slices.Clone(p.clients.values) }

// Client finds a client by exact id.
func (p *Policy) Client(id string) (Client, bool) { return p.clients.get(id) }

// Action finds an action by name, in any letter case.
func (p *Policy) Action(name string) (*Action, bool) {
	if name = strings.ToLower(name); strings.HasPrefix(name, builtInPrefix) {
		return p.builtIn.get(name)
	}
	return p.actions.get(name)
}

// An index is a map that remembers the order of the file.
type index[T any] struct {
	names  []string
	values []T
	places map[string]int
}

func (x *index[T]) add(name string, value T) {
	if x.places == nil {
		x.places = map[string]int{}
	}
	x.places[name] = len(x.values)
	x.names = append(x.names, name)
	x.values = append(x.values, value)
}

func (x *index[T]) get(name string) (value T, found bool) {
	i, found := x.places[name]
	if !found {
		return value, false
	}
	return x.values[i], true
}

func (x *index[T]) has(name string) bool {
	_, found := x.places[name]
	return found
}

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
