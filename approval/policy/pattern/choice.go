package pattern

import (
	"fmt"
	"iter"
	"strings"
)

// A Choice is alternatives between bars, in which * stands for any text: "rm|delete-*". Letter case is ignored.
type Choice string

// All yields the alternatives.
func (c Choice) All() iter.Seq[string] { return strings.SplitSeq(string(c), "|") }

// Check returns an error if an alternative is empty.
func (c Choice) Check() error {
	for one := range c.All() {
		if one == "" {
			return fmt.Errorf("%q has an empty alternative; write a|b with no spaces, or * for any text", c)
		}
	}
	return nil
}

// Matches reports whether an alternative matches all of text.
func (c Choice) Matches(text string) bool {
	for one := range c.All() {
		if strings.EqualFold(one, text) || strings.Contains(one, "*") && Glob(strings.ToLower(one), strings.ToLower(text)) {
			return true
		}
	}
	return false
}

// MayBegin reports whether some text that begins with prefix would match.
func (c Choice) MayBegin(prefix string) bool {
	prefix = strings.ToLower(prefix)
	for one := range c.All() {
		fixed, _, open := strings.Cut(strings.ToLower(one), "*")
		if strings.HasPrefix(fixed, prefix) || open && strings.HasPrefix(prefix, fixed) {
			return true
		}
	}
	return false
}

// Covers reports whether c is certain to match all that other does.
func (c Choice) Covers(other Choice) bool {
	for one := range other.All() {
		if !c.Matches(one) { // a * in it can only be matched by a * in c
			return false
		}
	}
	return true
}

// Glob reports whether all of text matches a pattern in which * stands for any text. Letter case counts.
func Glob(pattern, text string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, first)
	for ok {
		part, more, open := strings.Cut(rest, "*")
		if rest = more; !open {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}
