package secret

import (
	"slices"
	"strings"
)

// program records a word that names a program with password options, or the subcommand that those options need.
func (s *scanner) program(from, to int) {
	word := s.text[from:to]
	if s.at(from-1, "/") && !strings.HasSuffix(s.text[:from], "bin/") || !s.at(to, " \t") {
		return
	}
	name := strings.TrimSuffix(word, ".exe")
	s.prompter = s.prompter || among(name, prompters)
	if slices.ContainsFunc(s.options, func(o passwordOption) bool { return o.verb == word }) {
		s.verb = word
	}
	var options []passwordOption
	for _, o := range passwordOptions {
		if among(name, o.programs) {
			options = append(options, o)
		}
	}
	if options != nil {
		s.options, s.verb = options, ""
	}
}

// programOption returns the password that the option at from gives the current program.
func (s *scanner) programOption(from, to int) (_ Range, ok bool) {
	word := s.text[from:to]
	for _, o := range s.options {
		for option := range strings.FieldsSeq(o.options) {
			bundled := o.withUser && len(option) == 2 && len(word) < 8 && word[0] == '-' && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, option[1:])
			i := from + len(option)
			switch {
			case o.verb != "" && o.verb != s.verb:
				continue
			case (word == option || bundled) && s.at(to, " \t") && !o.attached:
				i = s.nextWord(to)
			case word == option && s.at(to, "=") && !o.attached:
				i++
			case len(option) > 2 || !strings.HasPrefix(word, option):
				continue
			}
			if !o.withUser {
				s.options = nil // in sshpass -p x ssh -p 22, the second is a port
				return s.unlessPorts(s.value(i, "")), true
			}
			return s.afterUser(i), true
		}
	}
	return Range{}, false
}

// unlessPorts returns span unless it is a port mapping, as in docker run --name mysql -p3306:3306.
func (s *scanner) unlessPorts(span Range) Range {
	if text := s.text[span.From:span.To]; strings.Contains(text, ":") && strings.Trim(text, "0123456789.:") == "" {
		return Range{}
	}
	return span
}

// afterUser returns the password in user:password. With none, the user is itself an API key.
func (s *scanner) afterUser(i int) Range {
	span := s.value(i, "")
	user, password, found := strings.Cut(s.text[span.From:span.To], ":")
	switch {
	case !found: // the user may be a variable
		colon := skip(s.text[:min(len(s.text), i+maxValueLength)], i, func(c byte) bool { return isNameByte(c) || strings.IndexByte(`"'${}@`, c) >= 0 })
		if !s.at(colon, ":") {
			return Range{}
		}
		return s.value(colon+1, "")
	case password == "" && looksRandom(user):
		return Range{From: span.From, To: span.From + len(user)}
	}
	return Range{From: span.From + len(user) + 1, To: span.To}
}

// piped returns what echo hands to a program that reads a secret from its input.
func (s *scanner) piped(to int) Range {
	const nearby = 300
	line, _, _ := strings.Cut(s.text[to:min(len(s.text), to+nearby)], "\n")
	echoed, reader, _ := strings.Cut(line, "|")
	if end := strings.IndexAny(reader, ";&|"); end >= 0 {
		reader = reader[:end]
	}
	words := strings.Fields(strings.TrimPrefix(echoed, " -n"))
	if len(words) != 1 || !slices.ContainsFunc([]string{"--password-stdin", "--with-token", "sudo -S", "gh secret set"}, func(mark string) bool { return strings.Contains(reader, mark) }) {
		return Range{}
	}
	return s.value(to+strings.LastIndex(echoed, words[0]), "")
}
