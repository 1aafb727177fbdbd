package sql

import (
	"strings"
	"unicode/utf8"
)

// A lexer splits a script as its client would.
type lexer struct {
	syntax
	src string
	pos int
	// delimiter is what MySQL's client has been told ends a statement, besides a semicolon.
	delimiter string
	// executable is set within one of MySQL's executable comments.
	executable bool
	// copying is set if rows for Postgres's COPY begin on the next line.
	copying bool
}

// A piece is a statement, a command to the client, or a statement that such a command ends.
type piece struct {
	tokens  tokens
	command clientCommand
	// endsBatch is set if a batch separator, such as GO, or a custom delimiter ended it.
	endsBatch bool
}

func (l *lexer) rest() string { return l.src[l.pos:] }

func (l *lexer) done() bool { return l.pos >= len(l.src) }

// next reads one piece. A command to the client may interrupt a statement: pending is its start.
func (l *lexer) next(pending tokens) piece {
	p := piece{tokens: pending}
	for l.skipBlank(); !l.done(); l.skipBlank() {
		if p.endsBatch = l.skipSeparator(); p.endsBatch || l.skipPrefix(";") {
			break
		}
		if p.command = l.clientCommand(len(p.tokens) == 0); p.command.source != "" {
			break
		}
		start := l.pos
		kind, value := l.token()
		p.tokens = append(p.tokens, token{kind: kind, value: value, start: start, end: l.pos})
	}
	return p
}

func (l *lexer) skipPrefix(prefix string) bool {
	found := strings.HasPrefix(l.rest(), prefix)
	if found {
		l.pos += len(prefix)
	}
	return found
}

// until reads up to the first of some characters, or to the end.
func (l *lexer) until(chars string) string {
	rest := l.rest()
	if i := strings.IndexAny(rest, chars); i >= 0 {
		rest = rest[:i]
	}
	l.pos += len(rest)
	return rest
}

// through reads past a closing mark, or to the end, and returns what came before it.
func (l *lexer) through(mark string) string {
	before, after, _ := strings.Cut(l.rest(), mark)
	l.pos = len(l.src) - len(after)
	return before
}

func (l *lexer) while(wanted func(byte) bool) string {
	start := l.pos
	for !l.done() && wanted(l.src[l.pos]) && (l.pos == start || !l.atDelimiter()) {
		l.pos++
	}
	return l.src[start:l.pos]
}

func (l *lexer) atDelimiter() bool {
	return l.delimiter != "" && strings.HasPrefix(l.rest(), l.delimiter)
}

func (l *lexer) atLineStart() bool {
	before := strings.TrimRight(l.src[:l.pos], " \t")
	return before == "" || before[len(before)-1] == '\n'
}

func (l *lexer) skipSeparator() bool {
	if l.atDelimiter() {
		return l.skipPrefix(l.delimiter)
	}
	if l.separators == "" || !l.atLineStart() {
		return false
	}
	start := l.pos
	line, _, _ := strings.Cut(l.until("\n"), "--")
	if among(strings.ToUpper(strings.TrimRight(line, " \t\r0123456789")), l.separators) { // GO may have a count
		return true
	}
	l.pos = start
	return false
}

// skipBlank passes over spaces, comments and the rows of a COPY.
func (l *lexer) skipBlank() {
	for !l.done() {
		switch rest := l.rest(); {
		case rest[0] == '\n' && l.copying:
			l.skipRows()
		case rest[0] <= ' ':
			l.pos++
		case l.atDelimiter():
			return
		case l.atLineComment() && l.escapeStrings:
			l.until("\r\n")
		case l.atLineComment():
			l.until("\n")
		case l.dialect == MySQL && (l.skipPrefix("/*!") || l.skipPrefix("/*M!")):
			l.executable = true
			l.while(isDigit) // the first version of the server that runs it
		case l.executable && l.skipPrefix("*/"):
			l.executable = false
		case l.skipPrefix("/*"):
			l.skipComment()
		default:
			return
		}
	}
}

func (l *lexer) atLineComment() bool {
	rest := l.rest()
	if strings.HasPrefix(rest, "--") {
		return l.dialect != MySQL || len(rest) == 2 || rest[2] <= ' ' // there 1--1 is 2
	}
	return l.hashComments && rest[0] == '#' || l.slashComments && strings.HasPrefix(rest, "//")
}

func (l *lexer) skipComment() {
	for depth := 1; depth > 0 && !l.done(); {
		switch {
		case l.skipPrefix("*/"):
			depth--
		case l.nestedComments && l.skipPrefix("/*"):
			depth++
		default:
			l.pos++
		}
	}
}

// skipRows passes over the rows of a COPY. Without their end mark they are read as statements, since
// the rows may come from elsewhere.
func (l *lexer) skipRows() {
	l.copying = false
	if i := strings.Index(l.rest(), "\n\\."); i >= 0 {
		l.pos += i + len("\n\\.")
	}
}

// token reads at least one byte.
func (l *lexer) token() (kind, string) {
	rest := l.rest()
	switch c := rest[0]; {
	case l.dialect == BigQuery && (l.skipPrefix(`'''`) || l.skipPrefix(`"""`)):
		return text, l.quoted(rest[:3], true)
	case strings.IndexByte(l.stringQuotes, c) >= 0:
		return text, l.quotedBy(c)
	case strings.IndexByte(l.nameQuotes, c) >= 0:
		return name, l.quotedBy(c)
	case l.escapeStrings && (l.skipPrefix("E'") || l.skipPrefix("e'")):
		return text, l.quoted("'", true)
	case l.dialect == Oracle && len(rest) > 2 && (l.skipPrefix("Q'") || l.skipPrefix("q'")):
		l.pos++
		return text, l.through(closing(rest[2]) + "'")
	case c == '$':
		return l.dollar()
	case isDigit(c):
		return number, l.while(func(c byte) bool { return isDigit(c) || c == '.' })
	case l.skipPrefix("…"): // how the shell reader writes another program's output
		return parameter, "…"
	case isLetter(c) || c == '#' && l.dialect == SQLServer:
		l.pos++
		if !l.atDelimiter() {
			l.while(isNamePart)
		}
		return word, strings.ToUpper(rest[:len(rest)-len(l.rest())])
	case c == '?' || (c == ':' || c == '@') && len(rest) > 1 && isLetter(rest[1]):
		l.pos++
		return parameter, rest[:1] + l.while(isNamePart)
	}
	for _, operator := range [...]string{"::", "<>", "!=", "<=", ">=", "==", "||", "<<", ">>"} {
		if l.skipPrefix(operator) {
			return symbol, operator
		}
	}
	l.pos++
	return symbol, rest[:1]
}

func (l *lexer) quotedBy(quote byte) string {
	l.pos++
	if quote == '[' && l.dialect == SQLite { // which has no way to write ] in such a name
		return l.through("]")
	}
	return l.quoted(closing(quote), strings.IndexByte(l.backslashQuotes, quote) >= 0)
}

// quoted reads up to a closing quote that is not doubled or escaped.
func (l *lexer) quoted(quote string, backslashes bool) string {
	var value strings.Builder
	for !l.done() {
		switch {
		case len(quote) == 1 && l.skipPrefix(quote+quote):
			value.WriteString(quote)
		case l.skipPrefix(quote):
			return value.String()
		case backslashes && len(l.rest()) > 1 && l.skipPrefix(`\`):
			value.WriteByte(unescaped(l.src[l.pos]))
			l.pos++
		default:
			value.WriteByte(l.src[l.pos])
			l.pos++
		}
	}
	return value.String()
}

// dollar reads a dollar-quoted string, a numbered parameter, or an expansion that the shell has left.
func (l *lexer) dollar() (kind, string) {
	start := l.pos
	l.pos++
	if l.skipPrefix("{") || l.skipPrefix("(") {
		l.until(closing(l.src[start+1]) + ";'")
		l.skipPrefix(closing(l.src[start+1]))
		return parameter, l.src[start:l.pos]
	}
	tag := l.while(func(c byte) bool { return isLetter(c) || isDigit(c) })
	if l.dollarQuotes && (tag == "" || !isDigit(tag[0])) && l.skipPrefix("$") {
		return text, l.through(l.src[start:l.pos])
	}
	return parameter, l.src[start:l.pos]
}

func closing(opening byte) string {
	if i := strings.IndexByte("([{<", opening); i >= 0 {
		return ")]}>"[i : i+1]
	}
	return string([]byte{opening})
}

func unescaped(c byte) byte {
	if i := strings.IndexByte("nrt", c); i >= 0 {
		return "\n\r\t"[i]
	}
	return c
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= utf8.RuneSelf }

func isNamePart(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' }
