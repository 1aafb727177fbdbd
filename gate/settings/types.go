package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A ValueKind is a type of JSON value, worded for a message.
type ValueKind string

// The kinds of value.
const (
	Object  ValueKind = "an object"
	List    ValueKind = "a list"
	String  ValueKind = "a string"
	Number  ValueKind = "a number"
	Boolean ValueKind = "true or false"
)

// Kind returns the type of the value at pointer.
func (d *Document) Kind(pointer string) ValueKind {
	v := d.find(pointer)
	if v == nil {
		return "missing"
	}
	return []ValueKind{Object, List, String, Number, Boolean, Boolean, "null"}[strings.IndexByte(`{["0tfn`, byte(v.Value.Kind()))]
}

// ExpectedKinds lists the pointers that must have each kind of value, if they have any. A * stands for every entry.
type ExpectedKinds map[ValueKind][]string

// Mistyped describes each value that does not fit the schema.
func (d *Document) Mistyped(schema ExpectedKinds) (faults []string) {
	for _, want := range []ValueKind{Object, List, String, Number, Boolean} {
		for _, pattern := range schema[want] {
			for _, pointer := range d.expand(pattern) {
				if got := d.Kind(pointer); got != want {
					faults = append(faults, fmt.Sprintf("%s must be %s, not %s", pointer[1:], want, got))
				}
			}
		}
	}
	if d.Err != nil {
		return []string{d.Err.Error()}
	}
	return faults
}

func (d *Document) expand(pattern string) (pointers []string) {
	parent, rest, wild := strings.Cut(pattern, "/*")
	if !wild && d.Has(pattern) {
		return []string{pattern}
	}
	for _, e := range entries(d.find(parent)) {
		if !strings.ContainsAny(e.name, "/*") {
			pointers = append(pointers, d.expand(parent+"/"+e.name+rest)...)
		}
	}
	return pointers
}

// IsStandard reports whether the file has neither comments nor trailing commas.
func (d *Document) IsStandard() bool { return d.root.IsStandard() }

// HasMark reports whether the file starts with a byte order mark.
func (d *Document) HasMark() bool { return d.mark != "" }

// HasTrailingComma reports whether any object or array ends in a comma.
func (d *Document) HasTrailingComma() bool {
	return slices.ContainsFunc(slices.Collect(d.root.All()), func(v *hujson.Value) bool {
		list := entries(v)
		return len(list) > 0 && list[len(list)-1].value.AfterExtra != nil
	})
}
