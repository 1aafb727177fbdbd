package policy

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"
)

// The types of slot.
const (
	typeString   = "string"
	typeText     = "text"
	typeEnum     = "enum"
	typeNumber   = "number"
	typeBoolean  = "boolean"
	typeDatetime = "datetime"
)

// A slot is a typed place for one of the caller's values.
type slot struct {
	name      string
	kind      string // "" if the declaration has a fault
	label     string
	required  bool
	fallback  string // the default, in canonical form
	maxLength int
	min, max  *decimal.Decimal
	values    []string
	lowerable bool
	added     bool                     // by the host, for a gate to fill
	labels    index[map[string]string] // by language, then by value
}

// alwaysSet reports whether every checked request has a value for the slot.
func (s *slot) alwaysSet() bool { return s.required || s.fallback != "" }

// mandatory reports whether a request must give the value itself.
func (s *slot) mandatory() bool { return s.required && s.fallback == "" }

func (r *reader) slot(n *node) *slot {
	noFaults := r.watchFaults()
	f := r.fields(n, "slot", "type!", "required", "default", "label", "max_length", "min", "max", "values", "labels", "adjust")
	s := &slot{
		name:      r.name(n, "slot"),
		kind:      r.oneOf(f["type"], "slot type", typeString, typeText, typeEnum, typeNumber, typeBoolean, typeDatetime),
		label:     cmp.Or(r.line(f["label"]), labelFor(n.key)),
		required:  r.boolean(f["required"]),
		maxLength: r.count(f["max_length"]),
		min:       r.number(f["min"]),
		max:       r.number(f["max"]),
		values:    distinct(nonEmptyList(r, f["values"], r.line)),
		lowerable: r.oneOf(f["adjust"], "adjust setting", "lower") != "",
	}
	if noFaults() {
		r.slotLimits(n, f, s)
	}
	if noFaults() {
		s.fallback = r.value(f["default"], s)
		r.labels(f["labels"], s)
	}
	if !noFaults() {
		return &slot{name: s.name, required: true} // so that its uses raise no further faults
	}
	return s
}

func (r *reader) slotLimits(n *node, f fields, s *slot) {
	r.onlyFor(f["max_length"], s, typeString, typeText)
	r.onlyFor(f["min"], s, typeNumber)
	r.onlyFor(f["max"], s, typeNumber)
	r.onlyFor(f["adjust"], s, typeNumber)
	r.onlyFor(f["values"], s, typeEnum)
	r.onlyFor(f["labels"], s, typeEnum)
	if s.kind == typeEnum && len(s.values) == 0 {
		r.fault(n, "enum %s has no `values`; list them", quote(s.name))
	}
	if s.min != nil && s.max != nil && s.min.GreaterThan(*s.max) {
		r.fault(f["min"], "`min` is above `max`, so no value fits; swap them")
	}
}

// onlyFor refuses a key that means nothing for the slot's type.
func (r *reader) onlyFor(n *node, s *slot, kinds ...string) {
	if n != nil && !slices.Contains(kinds, s.kind) {
		r.fault(n, "`%s` does not apply to %s, which has type %s; use it with type %s", n.key, quote(s.name), s.kind, strings.Join(kinds, " or "))
	}
}

func (r *reader) labels(n *node, s *slot) {
	for _, entry := range r.entries(n) {
		labels := map[string]string{}
		for _, label := range r.entries(entry) {
			labels[r.value(keyOf(label, n), s)] = r.line(label)
		}
		s.labels.add(r.language(keyOf(entry, n)), labels)
	}
}

// value reads a value that the policy gives for a slot, in the form that Check would give it.
func (r *reader) value(n *node, s *slot) string {
	text := r.text(n)
	if text == "" || s.kind == "" || s.kind == typeNumber && r.number(n) == nil {
		return ""
	}
	value, err := s.canonical(text)
	if _, outside := errors.AsType[notInEnumError](err); outside {
		r.unknown(n, s.name+" value", text, s.values)
	} else if err != nil {
		r.fault(n, "%s does not fit slot %s; it %v", quote(text), quote(s.name), err)
	}
	return value
}

// slotNamed returns nil, after a fault, if the action has no such slot.
func (r *reader) slotNamed(at *node, a *Action, name string) *slot {
	s, found := a.slots.get(name)
	if !found {
		r.unknown(at, "slot", name, a.slots.names)
	}
	return s
}

// labelFor turns started_by into "Started by".
func labelFor(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + strings.ReplaceAll(name[size:], "_", " ")
}
