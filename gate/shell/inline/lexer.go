package inline

import "strings"

type tokenKind int

const (
	symbol  tokenKind = iota // punctuation, a line end or a regular expression
	name                     // with any sigil
	quoted                   // a string
	command                  // a string that the language runs in a shell
)

type token struct {
	kind tokenKind
	text string
}

// A lexer splits code into tokens and drops its comments. It knows enough of each language not to mistake text for code.
type lexer struct {
	language  Language
	rest      string
	tokens    []token
	documents []hereDocument // here-documents whose text starts on the next line
}

type hereDocument struct {
	token int
	end   string
}

func tokenize(language Language, code string) []token {
	l := lexer{language: language, rest: code}
	for l.rest != "" {
		l.next()
	}
	return l.tokens
}

func (l *lexer) emit(kind tokenKind, text string) { l.tokens = append(l.tokens, token{kind, text}) }

func (l *lexer) take(n int) (text string) {
	text, l.rest = l.rest[:n], l.rest[n:]
	return text
}

func (l *lexer) is(languages Language) bool { return l.language&languages != 0 }

func (l *lexer) starts(prefix string) bool { return strings.HasPrefix(l.rest, prefix) }

func (l *lexer) next() {
	switch c := l.rest[0]; {
	case c == ' ' || c == '\t' || c == '\r':
		l.take(1)
	case c == '\n':
		l.emit(symbol, l.take(1))
		l.readDocuments()
	case c == '#' && !l.is(JavaScript), l.starts("//") && l.is(JavaScript|PHP):
		line, _, _ := strings.Cut(l.rest, "\n")
		l.take(len(line))
	case l.starts("/*") && l.is(JavaScript|PHP):
		_, l.rest, _ = strings.Cut(l.rest[2:], "*/")
	case c == '`' && !l.is(JavaScript):
		l.emit(command, l.delimited(true))
	case c == '"' || c == '\'' || c == '`':
		l.emit(quoted, l.delimited(c == '`' || c == '"' && l.is(Ruby|Perl|PHP)))
	case c == '/' && l.is(JavaScript|Ruby|Perl) && l.expectsValue():
		l.delimited(false)
		l.emit(symbol, "//")
	case c == '%' && l.is(Ruby) && l.percentLiteral(), l.starts("<<") && l.is(Ruby|Perl|PHP) && l.hereDocument():
	case isNameByte(c) || c == '$' || c == '@':
		l.word()
	case l.starts("::") || l.starts("=>") || l.starts("==") || l.starts("->"):
		l.emit(symbol, l.take(2))
	default:
		l.emit(symbol, l.take(1))
	}
}

func isNameByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func nameLength(text string) (n int) {
	for n < len(text) && isNameByte(text[n]) {
		n++
	}
	return n
}

// expectsValue reports whether a slash here starts a regular expression, and not a division.
func (l *lexer) expectsValue() bool {
	if len(l.tokens) == 0 {
		return true
	}
	last := l.tokens[len(l.tokens)-1]
	return last.kind == symbol && !among(last.text, ") ] }") || last.kind == name && among(last.text, "if unless and or not while when return split grep")
}

func (l *lexer) word() {
	n := 1 + nameLength(l.rest[1:])
	if l.is(Perl|Ruby) && l.rest[0] == '$' && n == 1 && len(l.rest) > 1 { // $' and $# are variables
		n = 2
	}
	text := l.take(n)
	switch {
	case l.is(Python) && among(strings.ToLower(text), "f r b u fr rf br rb") && (l.starts(`"`) || l.starts("'")):
		l.emit(quoted, l.delimited(strings.ContainsAny(text, "fF")))
	case l.is(Perl) && among(text, "q qq qx qw qr m s y tr") && l.rest != "" && strings.IndexByte(`/|!#{([<"'~:@%`, l.rest[0]) >= 0:
		l.quoteOperator(text)
	default:
		l.emit(name, text)
	}
}
