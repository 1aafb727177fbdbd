package secret

import "strings"

// named returns the value that follows a secret's name.
func (s *scanner) named(name, previous string, from, to int) Range {
	key := to
	if s.at(from-1, `"'`) { // a quoted key, as in JSON or a dictionary
		key = skip(s.text, to, func(c byte) bool { return c == '\\' || c == s.text[from-1] })
		if key > to && s.quote == s.text[from-1] && !s.at(to, `\`) { // the scanner has yet to pass its closing quote
			defer func(open byte) { s.quote = open }(s.quote)
			s.quote = 0
		}
		key = skip(s.text, key, func(c byte) bool { return c == ']' })
	}
	after := s.nextWord(key)
	switch rest := s.text[after:]; {
	case strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, "::"):
		return Range{}
	case after == to && s.at(to, "=") && s.at(from-1, "/"):
		return s.bare(to+1, "/")
	case after == to && s.at(to, "="):
		return s.bare(to+1, "")
	case strings.HasPrefix(rest, ":="):
		return s.setting(after+2, false)
	case s.at(after, "="), s.at(after, ":") && (key > to || s.at(after+1, " \t\"'")):
		return s.setting(after+1, s.at(after, ":") && isHeader(name))
	case s.at(after, ":") && (s.at(from-1, `"'`) && isHeader(name) || name == "pass"): // the latter is openssl's
		return s.setting(after+1, true)
	case name[0] == '-' && key > to: // in a list of arguments
		return s.value(skip(s.text, key, func(c byte) bool { return strings.IndexByte(", \t\r\n", c) >= 0 }), "")
	case name[0] == '-' && after > to:
		span := s.value(after, "")
		if s.prompter && !strings.ContainsFunc(s.text[span.From:span.To], func(r rune) bool { return r > 'z' || r < 'A' }) {
			return Range{}
		}
		return span
	case after > to && (among(previous, "set setenv ENV") && len(wordsOf(name)) > 1 || among(strings.ToLower(name), "password by") && s.at(after, "'")):
		return s.value(after, "")
	}
	return Range{}
}

func isHeader(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "x-") || strings.HasSuffix(name, "authorization") || among(name, "cookie private-token api-key")
}

// bare is like value, but ignores a call or an index expression in source code, as in token=read().
func (s *scanner) bare(i int, stops string) Range {
	span := s.value(i, stops)
	if text := s.text[span.From:span.To]; span.From == i && (s.at(span.To, "(") || strings.HasSuffix(text, "[")) {
		return Range{}
	}
	return span
}

// setting returns the value in `name = value` or `name: value`. These are also prose and source
// code, so a word counts only if it ends the setting or has a digit.
func (s *scanner) setting(i int, header bool) Range {
	i = skip(s.text, i, isBlank)
	if end := skip(s.text, i, isIdentifier); among(strings.ToLower(s.text[i:end]), "bearer basic token bot") && s.at(end, " ") {
		return s.value(end+1, "")
	}
	span := s.bare(i, "")
	if span.From != i || span.To == i || header {
		return span
	}
	text := strings.TrimSuffix(s.text[span.From:span.To], ",")
	span.To = span.From + len(text)
	end := skip(s.text, span.To, isBlank)
	member := strings.Contains(text, ".") && skip(text, 0, isNameByte) == len(text)
	if strings.ContainsAny(text, "0123456789") || !member && (end == len(s.text) || s.at(end, "\r\n#\\") || s.quote != 0 && s.text[end] == s.quote) {
		return span
	}
	return Range{}
}
