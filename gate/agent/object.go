package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// An Object is a JSON object that every parser reads alike. Parsers differ over repeated keys and
// the case of keys, so either could make the gate judge one command while another runs.
//
// Its methods return zero for a field that is absent or null. They record their first error,
// which an object shares with the objects inside it.
type Object struct {
	fields map[string]json.RawMessage
	err    *error
}

// ParseObject reads a hook's payload, a model's reply or a tool's input.
func ParseObject(text []byte) Object {
	fields, err := parseFields(text)
	return Object{fields, &err}
}

func parseFields(text []byte) (map[string]json.RawMessage, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8")
	}
	if !json.Valid(text) {
		return nil, fmt.Errorf("it is not one valid JSON value: %w", json.Unmarshal(text, new(json.RawMessage)))
	}
	d := json.NewDecoder(bytes.NewReader(text))
	if first, _ := d.Token(); first != json.Delim('{') {
		return nil, errors.New("it is not a JSON object")
	}
	fields := map[string]json.RawMessage{}
	for d.More() {
		token, _ := d.Token()
		key, _ := token.(string)
		if _, seen := fields[key]; seen {
			return nil, fmt.Errorf("the key %.80q appears twice", key)
		}
		var value json.RawMessage
		if err := d.Decode(&value); err != nil {
			return nil, err
		}
		fields[key] = value
	}
	return fields, nil
}

// Err returns the first error that was recorded.
func (o Object) Err() error { return *o.err }

// Fail records an error, unless there is one already.
func (o Object) Fail(format string, args ...any) {
	if *o.err == nil {
		*o.err = fmt.Errorf(format, args...)
	}
}

// Raw returns a field as it is written.
func (o Object) Raw(key string) json.RawMessage {
	for other := range o.fields {
		if other != key && strings.EqualFold(other, key) {
			o.Fail("the key %q must be spelled %q", other, key)
		}
	}
	if value := o.fields[key]; string(value) != "null" {
		return value
	}
	return nil
}

// Has reports whether a field is present and not null.
func (o Object) Has(key string) bool { return o.Raw(key) != nil }

// IsText reports whether a field is a string.
func (o Object) IsText(key string) bool { return bytes.HasPrefix(o.Raw(key), []byte(`"`)) }

func (o Object) isList(key string) bool { return bytes.HasPrefix(o.Raw(key), []byte(`[`)) }

func field[T any](o Object, key, kind string) (value T) {
	if raw := o.Raw(key); raw != nil && json.Unmarshal(raw, &value) != nil {
		o.Fail("%q is not %s", key, kind)
	}
	return value
}

// Text returns a string.
func (o Object) Text(key string) string { return field[string](o, key, "a string") }

// Texts returns a list of strings.
func (o Object) Texts(key string) []string { return field[[]string](o, key, "a list of strings") }

// Need is Text for a field that must be there.
func (o Object) Need(key string) string {
	s := o.Text(key)
	if s == "" {
		o.Fail("%q is missing or empty", key)
	}
	return s
}

// Object returns a nested object.
func (o Object) Object(key string) Object { return o.Inner(key, o.Raw(key)) }

// Objects returns a list of objects.
func (o Object) Objects(key string) []Object {
	var list []Object
	for _, raw := range field[[]json.RawMessage](o, key, "a list") {
		list = append(list, o.Inner(key, raw))
	}
	return list
}

// Inner parses raw as the object in the field key.
func (o Object) Inner(key string, raw json.RawMessage) Object {
	if raw == nil {
		return Object{err: o.err}
	}
	fields, err := parseFields(raw)
	if err != nil {
		o.Fail("%q: %w", key, err)
	}
	return Object{fields, o.err}
}

// OneOf returns the one of keys that the object has, or else the first. Having two is an error,
// since the gate cannot know which the tool obeys.
func (o Object) OneOf(keys ...string) string {
	found := ""
	for _, key := range keys {
		if !o.Has(key) {
			continue
		}
		if found != "" {
			o.Fail("it has both %q and %q", found, key)
		}
		found = key
	}
	if found == "" {
		return keys[0]
	}
	return found
}
