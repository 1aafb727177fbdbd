package sql

import (
	"slices"
	"strings"
)

type kind uint8

const (
	none      kind = iota
	word           // a keyword or a bare name, in upper case
	name           // a quoted name
	text           // a string, without its quotes
	number         // its digits
	parameter      // a placeholder or a variable: $1, :id, @id, ?, ${ID}
	symbol         // an operator or a punctuation mark
	group          // what is between parentheses
)

type token struct {
	kind  kind
	value string
	// start and end place it in the source.
	start, end int
	inner      tokens // of a group
}

// is reports whether t is one of a list of keywords or symbols.
func (t token) is(list string) bool {
	return (t.kind == word || t.kind == symbol) && strings.Contains(list, t.value) && among(t.value, list)
}

func (t token) isName() bool { return t.kind == word || t.kind == name }

type tokens []token

// at returns the zero token beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) index(list string) int {
	return slices.IndexFunc(ts, func(t token) bool { return t.is(list) })
}

func (ts tokens) has(list string) bool { return ts.index(list) >= 0 }

// hasPair reports whether a word of the first list is followed by one of the second.
func (ts tokens) hasPair(first, second string) bool {
	for i, t := range ts {
		if t.is(first) && ts.at(i+1).is(second) {
			return true
		}
	}
	return false
}

// cut splits ts around the first of the listed words.
func (ts tokens) cut(list string) (before, after tokens, found bool) {
	if i := ts.index(list); i >= 0 {
		return ts[:i], ts[i+1:], true
	}
	return ts, nil, false
}

// skip drops the listed words from the start.
func (ts tokens) skip(list string) tokens {
	for ts.at(0).is(list) {
		ts = ts[1:]
	}
	return ts
}

// qualifiedName returns the last part of the name, such as shop.orders, that ts begin with.
func (ts tokens) qualifiedName() (last token, rest tokens) {
	for ts.at(0).isName() && ts.at(1).is(".") {
		ts = ts[2:]
	}
	if !ts.at(0).isName() {
		return token{}, ts
	}
	return ts[0], ts[1:]
}

// nest turns each pair of parentheses into a group. It fails beyond maxNesting.
func nest(flat tokens) (nested tokens, ok bool) {
	nested = make(tokens, 0, len(flat))
	var open []int // where each unclosed group is in nested
	closeGroup := func(end int) {
		i := open[len(open)-1]
		nested[i] = token{kind: group, start: nested[i].start, end: end, inner: slices.Clone(nested[i+1:])}
		nested, open = nested[:i+1], open[:len(open)-1]
	}
	for _, t := range flat {
		switch {
		case t.is(")") && len(open) > 0:
			closeGroup(t.end)
			continue
		case t.is("(") && len(open) == maxNesting:
			return nil, false
		case t.is("("):
			open = append(open, len(nested))
		}
		nested = append(nested, t)
	}
	for len(open) > 0 {
		closeGroup(flat[len(flat)-1].end)
	}
	return nested, true
}
