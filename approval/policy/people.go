package policy

import (
	"cmp"
	"net/mail"
	"slices"
	"strings"
)

// The two approvers that are not a person or a group.
const (
	theRequester = "requester"
	anyone       = "anyone"
)

// An Account is someone's identity in one channel.
type Account struct {
	Channel string `json:"channel"`
	ID      string `json:"id"`
}

// A Person is someone who can ask or be asked. Name falls back to ID. Accounts lists those that the
// policy pins, not those added by enrolment, and must not be modified.
type Person struct {
	ID, Name, Language string
	Accounts           []Account
}

var personKeys = slices.Concat([]string{"name", "language"}, ChatChannels(), []string{"email", "git"})

// people returns each id under its lower-case form.
func (r *reader) people(n *node) (spellings map[string]string) {
	owners := map[Account]string{}
	spellings = map[string]string{}
	for _, entry := range r.entries(n) {
		id := r.approverName(entry, "person")
		if other, clash := spellings[strings.ToLower(id)]; clash {
			r.fault(entry, "%s and %s differ only in letter case; rename one", quote(id), quote(other))
		}
		spellings[strings.ToLower(id)] = id
		r.policy.people.add(id, r.person(entry, owners))
	}
	return spellings
}

func (r *reader) person(n *node, owners map[Account]string) Person {
	f := r.fields(n, "person", personKeys...)
	p := Person{ID: n.key, Name: cmp.Or(r.line(f["name"]), n.key), Language: r.language(f["language"])}
	claim := func(at *node, a Account) {
		if owner, taken := owners[a]; taken && owner != p.ID && a.ID != "" {
			r.fault(at, "%s account %s already belongs to %s; an account is one person's, so remove one", a.Channel, quote(a.ID), quote(owner))
		}
		owners[a] = p.ID
	}
	pin := func(at *node, id string) {
		claim(at, Account{at.key, id})
		p.Accounts = append(p.Accounts, Account{at.key, id})
	}
	for _, chat := range chatChannels {
		if at := f[chat.name]; at != nil && at.text != redactedAccount {
			pin(at, r.valid(at, chat.account.hint, chat.account.valid))
		}
	}
	if at := f["email"]; at != nil && at.text != redactedAccount {
		pin(at, strings.ToLower(r.valid(at, "a bare address, such as name@example.com", isBareAddress)))
	}
	for _, name := range listOf(r, f["git"], r.line) {
		if name != redactedAccount {
			claim(f["git"], Account{"git", name})
			r.policy.gitNames[name] = p.ID
		}
	}
	return p
}

func isBareAddress(text string) bool {
	address, err := mail.ParseAddress(text)
	return err == nil && address.Address == text
}

func (r *reader) groups(n *node, people map[string]string) {
	for _, entry := range r.entries(n) {
		name := r.approverName(entry, "group")
		if id, found := people[strings.ToLower(name)]; found && strings.EqualFold(id, name) {
			r.fault(entry, "%s names both a person and a group; rename one", quote(name))
		}
		r.policy.groups.add(name, listOf(r, entry, r.personID))
	}
}

func (r *reader) approverName(n *node, kind string) string {
	if name := strings.ToLower(n.key); name == theRequester || name == anyone {
		r.fault(n, "%s has its own meaning in `approvers`; give this %s another name", quote(n.key), kind)
	}
	return r.name(n, kind)
}

func (r *reader) personID(n *node) string {
	id := r.line(n)
	switch {
	case id == "" || r.policy.people.has(id):
	case r.policy.groups.has(id):
		r.fault(n, "%s is a group, and only a person can stand here; name a person", quote(id))
	default:
		r.unknown(n, "person", id, r.policy.people.names)
	}
	return id
}

func (r *reader) personOrGroup(n *node) string { return r.personGroupOr(n) }

func (r *reader) approver(n *node) string { return r.personGroupOr(n, theRequester, anyone) }

func (r *reader) personGroupOr(n *node, words ...string) string {
	name, p := r.line(n), r.policy
	if name != "" && !p.people.has(name) && !p.groups.has(name) && !slices.Contains(words, name) {
		r.unknown(n, "person or group", name, p.people.names, p.groups.names, words)
	}
	return name
}

// resolve returns the people that a step's approvers stand for, each once.
func (p *Policy) resolve(approvers []string, requester string) []string {
	return distinct(p.expand(approvers, requester))
}

// expand replaces each group by its members, and may repeat a person. The requester is among them
// only where the step says `requester`, even if it names them or a group of theirs.
func (p *Policy) expand(approvers []string, requester string) []string {
	var people []string
	for _, name := range approvers {
		members, isGroup := p.groups.get(name)
		switch {
		case name == theRequester && requester != "":
			people = append(people, requester)
		case isGroup:
			people = append(people, members...)
		case p.people.has(name):
			people = append(people, name)
		}
	}
	if !slices.Contains(approvers, theRequester) {
		people = slices.DeleteFunc(people, func(id string) bool { return id == requester })
	}
	return people
}

// A set contains people's ids.
type set map[string]bool

func setOf(ids []string) set {
	s := make(set, len(ids))
	s.add(ids)
	return s
}

func (s set) add(ids []string) {
	for _, id := range ids {
		s[id] = true
	}
}

func (s set) has(id string) bool { return s[id] }

// PeopleIn returns the ids under `people`, in file order, from a text that [Parse] may refuse for other faults. If ok
// is true, anyone who is missing was removed on purpose. It is false if the text is not YAML, if it lists nobody, or
// if a typo, such as wrong indentation, may have hidden someone.
func PeopleIn(text []byte) (ids []string, ok bool) {
	root := newReader().document(text)
	if root == nil || root.shape != mapping {
		return nil, false
	}
	isPeople := func(n *node) bool { return n.key == "people" }
	at := slices.IndexFunc(root.children, isPeople)
	if at < 0 || slices.ContainsFunc(root.shadowed, isPeople) || mayHidePerson(root, sectionKeys) {
		return nil, false
	}
	people := root.children[at]
	if people.shape != mapping || people.hasFault {
		return nil, false
	}
	for _, person := range people.children {
		if !validName(person.key) || !couldBePerson(person) || mayHidePerson(person, personKeys) {
			return nil, false
		}
		ids = append(ids, person.key)
	}
	return ids, len(ids) > 0
}

// mayHidePerson reports whether one of n's unknown entries could be a person at the wrong depth.
func mayHidePerson(n *node, known []string) bool {
	return slices.ContainsFunc(n.children, func(entry *node) bool {
		return !slices.Contains(known, entry.key) && couldBePerson(entry)
	})
}

func couldBePerson(n *node) bool { return n.shape == mapping || n.shape == empty }
