package secret

import (
	"slices"
	"strings"
)

// operators end a value that is not in quotes of its own.
const operators = " \t\r\n\"'`\\;&|<>(){}"

// value returns the literal text of the value that begins at i, which is empty if it must stay visible.
// The value also ends at any of stops.
func (s *scanner) value(i int, stops string) Range {
	if text, width, ok := s.quoted(i); ok {
		if from := i + width; !looksLikeCode(text) && !isReference(text) && (s.text[from-1] == '\'' || s.literalEnd(from, from+len(text)) == from+len(text)) {
			return Range{From: from, To: from + len(text)}
		}
		if i += width; strings.ContainsAny(text, " \t") {
			return Range{}
		}
	}
	end := i
	for end < min(len(s.text), i+maxValueLength) {
		if rest := s.text[end:]; strings.HasPrefix(rest, `\$`) || strings.HasPrefix(rest, `\!`) {
			end++
		} else if strings.IndexByte(operators+stops, rest[0]) >= 0 || end > i && startsSetting(rest) {
			break
		}
		end++
	}
	return Range{From: i, To: s.literalEnd(i, end)}
}

// quoted returns the text inside the quotes that open at i and close on that line, and the width of the opening.
func (s *scanner) quoted(i int) (text string, width int, ok bool) {
	rest := s.text[i:]
	for _, quote := range []string{`'`, `"`, `\"`} {
		if body, opens := strings.CutPrefix(rest, quote); opens && quote[0] != s.quote {
			text, _, ok = strings.Cut(body[:min(len(body), maxValueLength)], quote)
			return text, len(quote), ok && !strings.ContainsAny(text, "\r\n") && !strings.HasSuffix(text, `\`)
		}
	}
	return "", 0, false
}

// literalEnd returns where the first expansion in a value begins. A dollar sign in the middle of a
// password begins none, unless a name follows that the text assigns or that is written as variables are.
func (s *scanner) literalEnd(from, to int) int {
	for i := from; i < to; i++ {
		if s.text[i] != '$' || i > from && s.text[i-1] == '\\' {
			continue
		}
		name := s.text[i+1 : skip(s.text, i+1, isIdentifier)]
		conventional := len(name) > 2 && name == strings.ToUpper(name) && !isDigit(name[0])
		if i == from || s.at(i+1, "({") || s.assigned[name] || conventional && s.quote != '\'' {
			return i
		}
	}
	return to
}

// startsSetting finds the next setting in a=1,b=2 and in sed's s/a=1/a=2/.
func startsSetting(text string) bool {
	if text[0] != ',' && text[0] != '/' {
		return false
	}
	rest := text[skip(text, 1, func(c byte) bool { return isIdentifier(c) || c == '.' || c == '-' }):]
	return len(rest) > 1 && rest[0] == '=' && strings.IndexByte(operators+"=", rest[1]) < 0
}

// isNotSecret reports whether a value in a secret's position is really a keyword, an option or a path.
func isNotSecret(value string) bool {
	if strings.Trim(value, "*.,") == "" || among(strings.ToLower(value), keywords) {
		return true
	}
	path := slices.ContainsFunc([]string{"/", "~", "./", "../", `.\`, "-"}, func(start string) bool { return strings.HasPrefix(value, start) })
	base64 := len(value) >= 32 && looksRandom(value) && value != strings.ToLower(value) && !strings.Contains(value, ".") && strings.Count(value, "/") <= len(value)/10
	return path && !base64 || strings.HasPrefix(value[1:], `:\`)
}

// looksLikeCode tells a command or an expression from a password or a passphrase.
func looksLikeCode(value string) bool {
	if slices.ContainsFunc([]string{"$(", "${", "#{", "{{", "`", "\n", "()"}, func(mark string) bool { return strings.Contains(value, mark) }) {
		return true
	}
	words := strings.Fields(value)
	if len(words) == 1 && words[0] == value {
		return false
	}
	return value != strings.TrimSpace(value) || strings.ContainsAny(value, `;&|<>()$/\=`) || strings.Contains(value, " -") ||
		len(words) > 0 && among(words[0], "rm git sh bash sudo curl wget make mv dd kubectl terraform")
}

// isReference is true of $NAME, but not of a password hash such as $2b$12$x.
func isReference(value string) bool {
	return strings.HasPrefix(value, "$") && skip(value, 1, isIdentifier) == len(value)
}

func looksRandom(value string) bool {
	return len(value) >= 16 && strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, " \t:") && strings.Trim(value, "0123456789-") != ""
}

// urlPassword returns the password of the URL whose user begins at i.
func (s *scanner) urlPassword(scheme, i int) Range {
	ends := operators
	if scheme == 0 || s.quote != 0 && s.text[scheme-1] == s.quote { // the whole string is a URL, so no shell splits it
		ends = " \t\r\n\"'`<>"
	}
	user := skip(s.text, i, func(c byte) bool { return isIdentifier(c) || strings.IndexByte(".%+~-@$", c) >= 0 })
	if !s.at(user, ":") {
		if token, _, ok := strings.Cut(s.text[i:user], "@"); ok && len(token) >= 32 && looksRandom(token) && !strings.Contains(token, "$") {
			return Range{i, i + len(token), true}
		}
		return Range{}
	}
	from, at := user+1, -1
	port := skip(s.text, from, isDigit)
	for j := from; j < min(len(s.text), from+maxValueLength); j++ {
		c := s.text[j]
		if c == '\\' && s.at(j+1, "$!") {
			continue
		}
		if strings.IndexByte(ends, c) >= 0 || strings.IndexByte("/?#\\", c) >= 0 && (at >= 0 || j == port) || strings.HasPrefix(s.text[j:], "://") {
			break
		}
		if c == '@' {
			at = j
		}
	}
	if at < 0 || looksLikeCode(s.text[from:at]) {
		return Range{}
	}
	if s.quote == '\'' && !isReference(s.text[from:at]) {
		return Range{from, at, true}
	}
	return Range{from, s.literalEnd(from, at), true}
}
