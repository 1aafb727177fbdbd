package clientconfig

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"

	"assent/gate/settings"
)

// An object and a list are parts of a file's syntax tree. Each is nil, and reads as empty, for a value of another type.
//
// A new item takes the space and comments in front of the one that it goes before, and gives them back when it is removed.
type (
	object struct{ *hujson.Object }
	list   struct{ *hujson.Array }
)

func as[T hujson.ValueTrimmed](v *hujson.Value) (value T) {
	if v != nil {
		value, _ = v.Value.(T)
	}
	return value
}

func asObject(v *hujson.Value) object { return object{as[*hujson.Object](v)} }

func asList(v *hujson.Value) list { return list{as[*hujson.Array](v)} }

// text returns "" for anything but a string.
func text(v *hujson.Value) string {
	if literal := as[hujson.Literal](v); literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}

func (o object) String() string { return hujson.Value{Value: o.Object}.String() }

func (o object) members() (members []*hujson.ObjectMember) {
	for i := 0; o.Object != nil && i < len(o.Members); i++ {
		members = append(members, &o.Members[i])
	}
	return members
}

func (o object) index(name string) int {
	return slices.IndexFunc(o.members(), func(m *hujson.ObjectMember) bool { return text(&m.Name) == name })
}

// get returns nil for a member that is absent. The result is valid until a member is inserted or removed.
func (o object) get(name string) *hujson.Value {
	if i := o.index(name); i >= 0 {
		return &o.Members[i].Value
	}
	return nil
}

// all returns every value of a key, since clients differ over which of two they obey.
func (o object) all(name string) (values []*hujson.Value) {
	for _, m := range o.members() {
		if text(&m.Name) == name {
			values = append(values, &m.Value)
		}
	}
	return values
}

func (o object) checkKeys() error {
	for i, m := range o.members() {
		if name := text(&m.Name); o.index(name) != i {
			return fmt.Errorf("the key %q appears twice: merge the two", name)
		}
	}
	return nil
}

func (o object) rename(from, to string) { o.Members[o.index(from)].Name.Value = hujson.String(to) }

func (o object) insertBefore(next, name string, value hujson.ValueTrimmed) {
	o.insert(o.index(next), name, value)
}

func (o object) insert(i int, name string, value hujson.ValueTrimmed) {
	m := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value}}
	if i < len(o.Members) {
		next := &o.Members[i].Name
		m.Name.BeforeExtra, next.BeforeExtra = next.BeforeExtra, separator(next.BeforeExtra)
	}
	o.Members = slices.Insert(o.Members, i, m)
}

func (o object) remove(name string) {
	i := o.index(name)
	switch {
	case i < 0:
		return
	case i < len(o.Members)-1:
		o.Members[i+1].Name.BeforeExtra = handBack(o.Members[i].Name.BeforeExtra, o.Members[i+1].Name.BeforeExtra)
	case i > 0:
		o.Members[i-1].Value.AfterExtra = o.Members[i].Value.AfterExtra // which says whether a comma follows the last member
	}
	o.Members = slices.Delete(o.Members, i, i+1)
}

func (l list) texts() (texts []string) {
	for i := 0; l.Array != nil && i < len(l.Elements); i++ {
		texts = append(texts, text(&l.Elements[i]))
	}
	return texts
}

func (l list) prepend(values []hujson.ValueTrimmed) {
	added := inline(values)
	if len(l.Elements) > 0 {
		space := l.Elements[0].BeforeExtra
		for i := range added {
			added[i].BeforeExtra = separator(space)
		}
		added[0].BeforeExtra, l.Elements[0].BeforeExtra = space, separator(space)
	}
	l.Elements = append(added, l.Elements...)
}

func (l list) dropFirst(n int) {
	if n < len(l.Elements) {
		l.Elements[n].BeforeExtra = handBack(l.Elements[0].BeforeExtra, l.Elements[n].BeforeExtra)
	}
	l.Elements = l.Elements[n:]
}

// separator returns the line break and indentation at the end of some space, or else a blank.
func separator(space hujson.Extra) hujson.Extra {
	i := bytes.LastIndexByte(space, '\n')
	if i < 0 {
		return hujson.Extra(" ")
	}
	line := space[i+1:]
	return append(hujson.Extra(settings.NewlineOf(string(space))), line[:len(line)-len(bytes.TrimLeft(line, " \t"))]...)
}

// handBack returns the space for an item whose predecessor is removed. It keeps a comment that has been added since.
func handBack(removed, own hujson.Extra) hujson.Extra {
	if len(bytes.TrimSpace(own)) == 0 {
		return removed
	}
	return slices.Concat(removed, own)
}

func literals(texts []string) (values []hujson.ValueTrimmed) {
	for _, t := range texts {
		values = append(values, hujson.String(t))
	}
	return values
}

func inline(values []hujson.ValueTrimmed) []hujson.Value {
	elements := make([]hujson.Value, len(values))
	for i, value := range values {
		if elements[i].Value = value; i > 0 {
			elements[i].BeforeExtra = hujson.Extra(" ")
		}
	}
	return elements
}
