package policy

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"golang.org/x/text/language"
)

const (
	day             = 24 * time.Hour
	maxNameLength   = 128
	maxNumberLength = 64
)

func (r *reader) boolean(n *node) bool { return parsed(r, n, "true or false", parseBoolean) }

func parseBoolean(text string) (value, ok bool) {
	text = strings.ToLower(text)
	return text == "true", text == "true" || text == "false"
}

func (r *reader) count(n *node) int {
	return parsed(r, n, "a whole number from 1, in plain digits", func(text string) (int, bool) {
		count, err := strconv.Atoi(text)
		return count, err == nil && count > 0 && strconv.Itoa(count) == text
	})
}

// number returns nil for a key that was left out. A leading zero is refused, since other YAML
// readers take it for octal.
func (r *reader) number(n *node) *decimal.Decimal {
	const wants = "a plain decimal such as 1000 or 0.5, with no separator, exponent or leading zero"
	return parsed(r, n, wants, func(text string) (*decimal.Decimal, bool) {
		number, ok := parseNumber(text)
		whole, _, _ := strings.Cut(strings.TrimLeft(text, "+-"), ".")
		return &number, ok && (len(whole) == 1 || whole[0] != '0')
	})
}

// amount reads a number that cannot be negative.
func (r *reader) amount(n *node) decimal.Decimal {
	number := r.number(n)
	if number == nil {
		return decimal.Zero
	}
	if number.IsNegative() {
		r.fault(n, "%s is negative; write 0 or more", quote(n.key))
	}
	return *number
}

func parseNumber(text string) (decimal.Decimal, bool) {
	whole, fraction, pointed := strings.Cut(strings.TrimLeft(text, "+-"), ".")
	if len(text) > maxNumberLength || !digits(whole) || pointed && !digits(fraction) {
		return decimal.Zero, false
	}
	number, err := decimal.NewFromString(text)
	return number, err == nil
}

func (r *reader) duration(n *node) time.Duration {
	return parsed(r, n, "a time of a second or more with its unit, such as 90s, 30m, 1h30m or 7d", parseDuration)
}

// parseDuration reads Go's notation, after an optional whole number of days.
func parseDuration(text string) (time.Duration, bool) {
	days, rest, found := strings.Cut(text, "d")
	if !found {
		days, rest = "0", text
	} else if rest == "" {
		rest = "0s"
	}
	count, err := strconv.ParseUint(days, 10, 16)
	if err != nil {
		return 0, false
	}
	part, err := time.ParseDuration(rest)
	total := time.Duration(count)*day + part
	return total, err == nil && part >= 0 && total >= time.Second
}

// FormatDuration writes 1h30m0s as 1h30m, and 168h as 7d.
func FormatDuration(d time.Duration) string {
	switch {
	case d > day && d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return strings.TrimSuffix(d.String(), "0s")
	}
	return d.String()
}

func (r *reader) language(n *node) string {
	return parsed(r, n, "a language tag such as en, ru or pt-BR", func(text string) (string, bool) {
		tag, err := language.Parse(text)
		return tag.String(), err == nil
	})
}

// variable reads the name of an environment variable. Its fault does not repeat the text, which may
// be the secret itself.
func (r *reader) variable(n *node) string {
	if n == nil {
		return ""
	}
	if n.text == "" || digits(n.text[:1]) || strings.ContainsFunc(n.text, outsideVariable) {
		r.fault(n, "%s must name an environment variable, not contain the secret; write a name such as CI_SECRET", quote(n.key))
	}
	return n.text
}

func outsideVariable(c rune) bool {
	return c > unicode.MaxASCII || c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
}

// name checks the key under which something is declared.
func (r *reader) name(n *node, kind string) string {
	if !validName(n.key) {
		r.fault(n, "%s cannot name this %s; use up to %d letters, digits and - _ . @", quote(n.key), kind, maxNameLength)
	}
	return n.key
}

func validName(name string) bool {
	foreign := func(c rune) bool {
		return !unicode.In(c, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("-_.@", c)
	}
	return name != "" && utf8.RuneCountInString(name) <= maxNameLength && !strings.ContainsFunc(name, foreign)
}

// keyOf returns an entry's key as a value, for mappings whose keys have a type.
func keyOf(entry, parent *node) *node {
	return &node{shape: scalar, line: entry.line, key: parent.key, text: entry.key}
}

func digits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func oneLine(text string) bool {
	return !hasControl(text, "") && !strings.ContainsAny(text, "\u2028\u2029")
}

func hasControl(text, allowed string) bool {
	return strings.ContainsFunc(text, func(c rune) bool {
		return unicode.IsControl(c) && !strings.ContainsRune(allowed, c)
	})
}
