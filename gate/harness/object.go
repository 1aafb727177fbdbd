package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

func readPayload(in io.Reader, limit int64) ([]byte, error) {
	payload, err := io.ReadAll(io.LimitReader(in, limit+1))
	if err != nil {
		return nil, fmt.Errorf("read standard input: %w", err)
	}
	if int64(len(payload)) > limit {
		return nil, fmt.Errorf("the payload is over %d MiB: do the work in smaller calls", limit>>20)
	}
	return bytes.TrimPrefix(payload, []byte("\uFEFF")), nil // PowerShell's pipes add the mark
}

// An object is a JSON object that every parser reads alike. Parsers differ over repeated keys and
// the case of keys, so either could make the gate judge one command while another runs.
//
// Its methods return zero for a field that is absent or null. Their first fault is kept in err,
// which an object shares with the objects inside it.
type object struct {
	fields map[string]json.RawMessage
	err    *error
}

func parseObject(text []byte) object {
	fields, err := parseFields(text)
	return object{fields, &err}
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

func (o object) fail(format string, args ...any) {
	if *o.err == nil {
		*o.err = fmt.Errorf(format, args...)
	}
}

func (o object) raw(key string) json.RawMessage {
	for other := range o.fields {
		if other != key && strings.EqualFold(other, key) {
			o.fail("the key %q must be spelled %q", other, key)
		}
	}
	if value := o.fields[key]; string(value) != "null" {
		return value
	}
	return nil
}

func (o object) has(key string) bool { return o.raw(key) != nil }

func (o object) isText(key string) bool { return bytes.HasPrefix(o.raw(key), []byte(`"`)) }

func (o object) isList(key string) bool { return bytes.HasPrefix(o.raw(key), []byte(`[`)) }

func field[T any](o object, key, kind string) (value T) {
	if raw := o.raw(key); raw != nil && json.Unmarshal(raw, &value) != nil {
		o.fail("%q is not %s", key, kind)
	}
	return value
}

func (o object) text(key string) string { return field[string](o, key, "a string") }

func (o object) texts(key string) []string { return field[[]string](o, key, "a list of strings") }

// need is text for a field that must be there.
func (o object) need(key string) string {
	s := o.text(key)
	if s == "" {
		o.fail("%q is missing or empty", key)
	}
	return s
}

func (o object) object(key string) object { return o.inner(key, o.raw(key)) }

func (o object) objects(key string) []object {
	var list []object
	for _, raw := range field[[]json.RawMessage](o, key, "a list") {
		list = append(list, o.inner(key, raw))
	}
	return list
}

func (o object) inner(key string, raw json.RawMessage) object {
	if raw == nil {
		return object{err: o.err}
	}
	fields, err := parseFields(raw)
	if err != nil {
		o.fail("%q: %w", key, err)
	}
	return object{fields, o.err}
}
