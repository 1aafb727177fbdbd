package policy_test

import (
	"errors"
	"strings"
	"testing"

	"assent/approval/policy"
)

func TestEqualRequestsGetEqualValues(t *testing.T) {
	t.Parallel()
	a := action(t, parse(t, edit(t, "[card, wire]", "[card, wire], default: card")), "pay")
	const why = " e\u0301\r\n\tkept "
	want := policy.Values{"sum": "1.5", "via": "card", "to": "éééééééé", "urgent": "true", "at": "2030-01-31T09:00:00Z", "why": why}
	equal(t, check(t, a, want), want)
	equal(t, check(t, a, map[string]string{
		"sum": "+01.500", "via": " ", "to": strings.Repeat("e\u0301", 8), "urgent": "True", "at": "2030-01-31T12:00:00+03:00", "why": why,
	}), want)
	equal(t, check(t, a, map[string]string{"sum": "-0.0", "to": ""}), policy.Values{"sum": "0", "via": "card"})

	const exact = "9007199254740993.000000000000000001"
	equal(t, check(t, a, map[string]string{"sum": exact})["sum"], exact)
}

func refused(t *testing.T, a *policy.Action, raw map[string]string) policy.SlotError {
	t.Helper()
	_, err := a.Check(raw)
	refusal, ok := errors.AsType[*policy.SlotError](err)
	if !ok {
		t.Fatalf("Check(%q) = %v, want a SlotError", raw, err)
	}
	return *refusal
}

func TestBadValuesAreRefusedWithoutBeingRepeated(t *testing.T) {
	t.Parallel()
	a := action(t, parse(t, edit(t, "min: 0", "min: 0, max: 5000")), "pay")
	for slot, values := range map[string][]string{
		"sum":    {"1,000", "1e3", "1_000", "NaN", "0x10", "-1", "5000.01", "7.", "--1", "١٢", "0." + strings.Repeat("1", 70)},
		"via":    {"Card", "cash"},
		"to":     {"a\nb", "a\tb", "a\u2028b", "\x1b[0m", "123456789", "\xff"},
		"why":    {"a\x00", "\x1b[2J", "a\u0085"},
		"urgent": {"yes", "1"},
		"at":     {"2031-01-31", "2031-01-31T09:00:00", "9999-12-31T23:00:00-05:00"},
	} {
		for _, value := range values {
			raw := map[string]string{"sum": "1"}
			raw[slot] = value
			got := refused(t, a, raw)
			equal(t, got.Code, "slot_value_invalid")
			contains(t, got.Detail, `slot "`+slot+`" must`)
			equal(t, strings.Contains(got.Detail, value), false)
		}
	}
}

func TestRefusalNamesEveryBadSlot(t *testing.T) {
	t.Parallel()
	a := action(t, parse(t, small), "pay")
	got := refused(t, a, map[string]string{"summ": "1", "via": "x", "urgent": "x"})
	equal(t, got.Code, "slot_undeclared")
	contains(t, got.Detail, `no slot "summ"`, `"sum" needs a value`, `"via" must`, `"urgent" must`)
	equal(t, refused(t, a, map[string]string{"sum": " "}).Code, "slot_required_missing")
	equal(t, refused(t, a, map[string]string{"sum": "1", "why": strings.Repeat("x", 64<<10)}).Code, "slot_values_too_large")
}
