package edit

import (
	"fmt"
	"slices"
	"strings"
)

// AddPeople puts people in the policy and in the group [Team], and lets them log in. Their ids must be in NFC.
func AddPeople(text []byte, people ...string) (Result, error) {
	return apply(text, func(d *draft) error {
		if err := d.startTeam(); err != nil {
			return err
		}
		for _, person := range people {
			if strings.TrimSpace(person) == "" {
				return fmt.Errorf("%q cannot name a person: use letters, digits and -_.@", person)
			}
			d.addPerson(person)
		}
		return d.letLogIn(people)
	})
}

// startTeam makes the group if there is none, from those who may log in. It leaves out other people, such as an
// auditor, since it gives the right to approve.
func (d *draft) startTeam() error {
	if _, taken := d.before.Person(Team); taken {
		return fmt.Errorf("a person is called %s, which is the name of the group that this needs: rename them", Team)
	}
	if d.root.find("groups", Team) != nil {
		return nil
	}
	members := d.before.LoginPeople()
	d.add(Team+": "+flowList(members), "groups")
	d.changed("Added the group %s: %s.", Team, flowList(members))
	if len(members) > 0 {
		d.add("- "+Team, "login", "people")
		d.changed("Let everyone in %s log in.", Team)
	}
	return nil
}

func (d *draft) addPerson(person string) {
	_, known := d.before.Person(person)
	switch isNew, joins := !known && d.root.find("people", person) == nil, d.root.find("groups", Team, person) == nil; {
	case isNew:
		d.add(quoted(person)+": {}", "people")
		d.add("- "+quoted(person), "groups", Team)
		d.changed("Added %s to people and to %s.", person, Team)
	case joins:
		d.add("- "+quoted(person), "groups", Team)
		d.changed("Added %s to %s.", person, Team)
	}
}

// letLogIn names people one by one where the author has made the group and left it out of `login`.
func (d *draft) letLogIn(people []string) error {
	p, err := d.policy()
	if err != nil {
		return err
	}
	if d.root.find("login") == nil {
		d.note("The policy has no `login` section, so nobody can run assent login.")
		return nil
	}
	allowed := p.LoginPeople()
	for _, person := range people {
		if !slices.Contains(allowed, person) {
			d.add("- "+quoted(person), "login", "people")
			d.changed("Let %s log in.", person)
			allowed = append(allowed, person)
		}
	}
	return nil
}

// RemovePeople takes people out of the policy, its groups, `auditors` and `login`. It refuses someone whom a step or a
// client names, since only the author knows who should take their place. Their ids must be in NFC.
func RemovePeople(text []byte, people ...string) (Result, error) {
	return apply(text, func(d *draft) error {
		for _, person := range people {
			if err := d.checkRemovable(person); err != nil {
				return err
			}
		}
		for _, person := range people {
			d.removePerson(person)
		}
		return nil
	})
}

func (d *draft) checkRemovable(person string) error {
	if _, found := d.before.Person(person); !found {
		for _, other := range d.before.People() {
			if strings.EqualFold(other.ID, person) {
				return fmt.Errorf("it has no %s, but has %s: names are case-sensitive", person, other.ID)
			}
		}
		d.note("%s is not in the policy.", person)
		return nil
	}
	if d.editable([]string{"people"}); d.err != nil {
		return d.err
	}
	for _, section := range []string{"clients", "actions", "gate"} {
		if n := naming(d.root.find(section), person); n != nil {
			return fmt.Errorf("line %d names %s under `%s`: name someone else there first. To end their access at once, use assent unenroll",
				d.lineOf(n), person, n.key)
		}
	}
	return nil
}

// naming returns the first entry below n that gives a person a duty.
func naming(n *node, person string) *node {
	if n == nil {
		return nil
	}
	if n.key == "owner" && n.text == person || n.shape == list && slices.Contains([]string{"approvers", "to", "people", "notify"}, n.key) && n.find(person) != nil {
		return n
	}
	for _, child := range n.children {
		if found := naming(child, person); found != nil {
			return found
		}
	}
	return nil
}

func (d *draft) removePerson(person string) {
	if d.root.find("people", person) == nil {
		return
	}
	places := [][]string{{"people"}}
	if groups := d.root.find("groups"); groups != nil {
		for _, group := range groups.children {
			places = append(places, []string{"groups", group.key})
		}
	}
	var from []string
	for _, place := range append(places, []string{"auditors"}, []string{"login", "people"}) {
		for d.remove(append(place, person)...) { // a list may repeat a name
			from = append(from, strings.Join(place, "."))
		}
	}
	d.changed("Removed %s from %s.", person, strings.Join(slices.Compact(from), ", "))
}
