package policy

import "slices"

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
