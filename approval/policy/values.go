package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"golang.org/x/text/unicode/norm"
)

const maxValuesBytes = 64 << 10

// Values are slot values that passed Check. They are canonical, so that two requests for the same
// thing are equal under maps.Equal: defaults are filled in, blanks dropped, strings in NFC, numbers
// without spare zeros and times in UTC. A `text` value is kept byte for byte.
type Values map[string]string

// A SlotError says why values were refused. Code is slot_values_too_large, slot_undeclared,
// slot_required_missing or slot_value_invalid: the first of these that applies. Detail names every
// bad slot, and never repeats a value.
type SlotError struct{ Code, Detail string }

func (e *SlotError) Error() string { return e.Detail }

// Check returns the canonical form of a caller's values, or a *SlotError. A request with a gate's
// findings needs no value for a required slot, since the host writes its question.
func (a *Action) Check(raw map[string]string) (Values, error) {
	hasFindings, limit := a.hasFindings(raw), maxValuesBytes
	if hasFindings {
		limit = maxFindingsBytes
	}
	if sizeOf(raw) > limit {
		return nil, &SlotError{"slot_values_too_large", fmt.Sprintf("slot values may take %d KiB in all; send less", limit>>10)}
	}
	values := make(Values, len(a.slots.values))
	var missing, invalid []string
	for _, s := range a.slots.values {
		switch text := raw[s.name]; {
		case !blank(text):
			value, err := s.canonical(text)
			if err != nil {
				invalid = append(invalid, fmt.Sprintf("slot %q %v", s.name, err))
			}
			values[s.name] = value
		case s.name == actionSlot && a.forSteps(raw).otherAction: // a default would say that the call does something else
		case s.fallback != "":
			values[s.name] = s.fallback
		case s.required && !hasFindings:
			missing = append(missing, fmt.Sprintf("slot %q needs a value", s.name))
		}
	}
	if err := refusal(a.undeclared(raw), missing, invalid); err != nil {
		return nil, err
	}
	return values, nil
}

func refusal(undeclared, missing, invalid []string) error {
	detail := strings.Join(slices.Concat(undeclared, missing, invalid), "; ")
	switch {
	case len(undeclared) > 0:
		return &SlotError{"slot_undeclared", detail}
	case len(missing) > 0:
		return &SlotError{"slot_required_missing", detail}
	case len(invalid) > 0:
		return &SlotError{"slot_value_invalid", detail}
	}
	return nil
}

func sizeOf(raw map[string]string) (size int) {
	for name, value := range raw {
		size += len(name) + len(value)
	}
	return size
}

func (a *Action) undeclared(raw map[string]string) []string {
	var names []string
	for name := range raw {
		if !a.slots.has(name) {
			names = append(names, quote(name))
		}
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	declared := cmp.Or(strings.Join(a.slots.names, ", "), "none")
	return []string{fmt.Sprintf("action %q has no slot %s (its slots: %s)", a.name, strings.Join(names, ", "), declared)}
}

type notInEnumError struct{ values []string }

func (e notInEnumError) Error() string { return fmt.Sprintf("must be one of %q", e.values) }

// Canonical returns text in the form that a slot of the given type stores, or an error that completes a
// sentence about the slot. It does not apply a slot's own limits. A value of an unknown type is returned as it is.
func Canonical(slotType, text string) (string, error) {
	if !utf8.ValidString(text) {
		return "", errors.New("must be UTF-8 text")
	}
	switch trimmed := strings.TrimSpace(text); slotType {
	case typeText:
		if hasControl(text, "\n\r\t") {
			return "", errors.New("must have no control characters but line breaks and tabs")
		}
	case typeString:
		if !oneLine(text) {
			return "", errors.New("must be one line, with no control characters")
		}
		return norm.NFC.String(text), nil
	case typeEnum:
		return norm.NFC.String(text), nil
	case typeNumber:
		number, ok := parseNumber(trimmed)
		if !ok {
			return "", fmt.Errorf("must be a plain decimal such as 1234.5, of up to %d characters, with no comma or exponent", maxNumberLength)
		}
		return number.String(), nil
	case typeBoolean:
		value, ok := parseBoolean(trimmed)
		if !ok {
			return "", errors.New("must be true or false")
		}
		return strconv.FormatBool(value), nil
	case typeDatetime:
		t, err := time.Parse(time.RFC3339, strings.ToUpper(trimmed))
		if t = t.UTC(); err != nil || t.Year() < 0 || t.Year() > 9999 {
			return "", errors.New("must be an RFC 3339 time with a zone, such as 2030-01-31T09:00:00Z")
		}
		return t.Format(time.RFC3339Nano), nil
	}
	return text, nil
}

// canonical is [Canonical] followed by a check of the slot's limits.
func (s *slot) canonical(text string) (string, error) {
	value, err := Canonical(s.kind, text)
	switch {
	case err != nil:
		return "", err
	case s.kind == typeEnum && !slices.Contains(s.values, value):
		return "", notInEnumError{s.values}
	case s.maxLength > 0 && utf8.RuneCountInString(value) > s.maxLength:
		return "", fmt.Errorf("must be at most %d characters", s.maxLength)
	case s.kind != typeNumber:
	case s.min != nil && decimal.RequireFromString(value).LessThan(*s.min):
		return "", fmt.Errorf("must be at least %s", s.min)
	case s.max != nil && decimal.RequireFromString(value).GreaterThan(*s.max):
		return "", fmt.Errorf("must be at most %s", s.max)
	}
	return value, nil
}
