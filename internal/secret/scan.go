package secret

import (
	"slices"
	"strings"
)

// maxValueLength bounds the search for the end of a value, so that no text takes quadratic time.
const maxValueLength = 4096

// A scanner finds secrets by name and place, in one pass over a text of any language.
type scanner struct {
	text  string
	found []match
	// assigned has each name that the text gives a value.
	assigned map[string]bool
	// uses records where each word that may be a variable is mentioned, other than to assign or export it.
	uses map[string][]int
	// passed has the offsets at which a variable is given as a secret, each with the name that it is given to.
	passed map[int]string

	quote byte // the quote that is open on this line, if any
	commandState
}

// A commandState is the scanner's state since the last shell operator.
type commandState struct {
	previous string
	options  []passwordOption // of the program that was named last, until one of them is met
	verb     string           // the one of their verbs that has been met
	prompter bool
}

type match struct {
	Range
	variable string // the name that it is assigned to, if any
}

func scan(text string) (spans []Range) {
	s := scanner{text: text, assigned: map[string]bool{}, uses: map[string][]int{}, passed: map[int]string{}}
	for i := 0; i < len(text); i++ {
		if end := skip(text, i, isIdentifier); end > i {
			s.assigned[text[i:end]] = s.assigned[text[i:end]] || s.at(end, "=")
			i = end
		}
	}
	for i := 0; i < len(text); {
		if end := skip(text, i, isNameByte); end > i {
			i = s.word(i, end)
		} else {
			i = s.punctuation(i)
		}
	}
	indirect, used := strings.Contains(text, "${!"), map[string]bool{}
	for name, places := range s.uses {
		used[name] = slices.ContainsFunc(places, func(at int) bool {
			to, passed := s.passed[at]
			return !passed || to != name && len(s.uses[to]) > 0
		})
	}
	for _, f := range s.found {
		// The value of a variable that the text goes on to use, other than as a secret, is part of what it does.
		if f.variable == "" || !indirect && !used[f.variable] {
			spans = append(spans, f.Range)
		}
	}
	return spans
}

func isNameByte(c byte) bool { return isIdentifier(c) || c == '-' || c == '.' }

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// at reports whether the byte at i is one of a set.
func (s *scanner) at(i int, set string) bool {
	return 0 <= i && i < len(s.text) && strings.IndexByte(set, s.text[i]) >= 0
}

// nextWord passes blanks, and a backslash that continues the line.
func (s *scanner) nextWord(i int) int {
	if i = skip(s.text, i, isBlank); s.at(i, `\`) && s.at(i+1, "\r\n") {
		return skip(s.text, i+1, func(c byte) bool { return isBlank(c) || c == '\r' || c == '\n' })
	}
	return i
}

func (s *scanner) punctuation(i int) (next int) {
	switch c := s.text[i]; {
	case c == '\\' && s.at(i+1, "\n\"'"):
		return i + 2
	case c == '\n':
		s.quote, s.commandState = 0, commandState{}
	case c == s.quote:
		s.quote = 0
	case s.quote == 0 && (c == '"' || c == '\''):
		s.quote = c
	case s.quote == 0 && s.at(i, ";&|"):
		s.commandState = commandState{}
	case c == '$':
		from := skip(s.text, i+1, func(c byte) bool { return c == '{' })
		end := skip(s.text, from, isIdentifier)
		s.use(s.text[from:end], i)
		return end
	}
	return i + 1
}

func (s *scanner) use(name string, at int) {
	if s.assigned[name] {
		s.uses[name] = append(s.uses[name], at)
	}
}

// word looks at one name, option or other word, and returns where to go on.
func (s *scanner) word(from, to int) (next int) {
	word, previous := s.text[from:to], s.previous
	s.previous = word
	if strings.HasPrefix(s.text[to:], "://") {
		return s.take(s.urlPassword(from, to+3), "", to+3)
	}
	if span, ok := s.programOption(from, to); ok {
		return s.take(span, "", to)
	}
	s.program(from, to)
	if previous == "printenv" {
		s.use(word, from)
	}
	if word == "echo" {
		return s.take(s.piped(to), "", to)
	}
	sure := isName(word) || strings.EqualFold(previous+" "+word, "identified by")
	if !sure && !mayBeName(word) {
		return to
	}
	span := s.named(word, previous, from, to)
	if !sure && !looksRandom(s.text[span.From:span.To]) {
		return to
	}
	if !s.at(to, "=") || word[0] == '-' {
		word = ""
	}
	return s.take(span, word, to)
}

// take records a secret, or else the variable that is given in its place.
func (s *scanner) take(span Range, variable string, otherwise int) (next int) {
	if s.at(span.To, "$") && span.To > 0 {
		s.passed[span.To] = variable
	}
	if span.To <= span.From || !span.InURL && isNotSecret(s.text[span.From:span.To]) {
		return otherwise
	}
	s.found = append(s.found, match{span, variable})
	for i := otherwise; i < span.From; { // for the quotes that open before it
		i = s.punctuation(i)
	}
	if s.quote != '\'' {
		for i := span.From; i < span.To; i++ {
			if s.text[i] == '$' {
				s.punctuation(i)
			}
		}
	}
	return span.To
}
