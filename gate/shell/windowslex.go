package shell

import (
	"strings"
	"unicode"
)

// A windowsDialect is the punctuation of a Windows shell.
type windowsDialect struct {
	escape     byte
	quotes     string
	variable   byte
	separators string
}

var (
	powerShell = windowsDialect{escape: '`', quotes: `"'`, variable: '$', separators: ";|&\n"}
	cmdExe     = windowsDialect{escape: '^', quotes: `"`, variable: '%', separators: "|&\n"}
)

// A lexer splits PowerShell or cmd into commands, and hands each to the reader.
type lexer struct {
	r *reader
	windowsDialect
	text string
	pos  int
}

func (l *lexer) at(prefix string) bool { return strings.HasPrefix(l.text[l.pos:], prefix) }

// until advances past end, and returns the text before it.
func (l *lexer) until(end string) string {
	before, after, _ := strings.Cut(l.text[l.pos:], end)
	l.pos = len(l.text) - len(after)
	return before
}

// statements reads up to and including closer, or to the end if that is 0.
func (l *lexer) statements(closer byte) {
	defer l.r.enter()()
	var argv []word
	var called, quoted, redirected, appends bool
	end := func() {
		l.statement(argv, called, quoted)
		argv, called, redirected = nil, false, false
	}
	defer end()
	for l.pos < len(l.text) {
		switch c := l.text[l.pos]; {
		case c == closer && c != 0:
			l.pos++
			return
		case l.at("<#"):
			l.until("#>")
		case c == '#' && l.windowsDialect == powerShell:
			l.until("\n")
			end()
		case l.at("2>&1"):
			l.pos += 4
		case l.at("&&"):
			l.pos += 2
			end()
		case len(argv) == 0 && l.windowsDialect == powerShell && (c == '&' || l.at(". ")):
			l.pos, called = l.pos+1, true
		case strings.IndexByte(l.separators+")}", c) >= 0:
			l.pos++
			end()
		case c == '>':
			l.pos, redirected, appends = l.pos+1, true, redirected
		case strings.IndexByte(" \t\r,", c) >= 0, l.at("`\n"), l.at("`\r"):
			l.pos++
			if c == '`' {
				l.until("\n")
			}
		case redirected:
			if w := l.word(); !among(strings.ToLower(w.Text), "$null nul") {
				w.guess = strings.ReplaceAll(w.guess, `\`, "/")
				l.r.redirection(w, appends)
			}
			redirected = false
		default:
			if len(argv) == 0 {
				quoted = strings.IndexByte(l.quotes, c) >= 0
			}
			argv = append(argv, l.word())
		}
	}
	if closer != 0 {
		l.r.opaque("the script cannot be read: a bracket is not closed")
	}
}

// statement reads one command. In PowerShell a value, such as a string, is run only after & or a dot.
func (l *lexer) statement(argv []word, called, quoted bool) {
	first, rest := shift(argv)
	switch name := strings.ToLower(first.Text); {
	case len(argv) == 0:
	case l.windowsDialect == cmdExe && among(name, "if for"):
		for i, w := range rest {
			if among(strings.ToLower(w.Text), "git rd rmdir del erase call") {
				l.r.cmdlet(rest[i:])
				return
			}
		}
	case l.windowsDialect == cmdExe, called && !strings.HasPrefix(name, "{"):
		l.r.cmdlet(argv)
	case name == "return":
		l.statement(rest, false, false)
	case len(rest) > 0 && among(rest[0].Text, "= +="):
		l.statement(rest[1:], false, false)
	case strings.HasPrefix(name, "$") && strings.Contains(name, "="):
		_, program, _ := strings.Cut(first.Text, "=")
		l.r.spend(len(argv) + len(first.Text)/64)
		l.statement(append(literals(program), rest...), false, false)
	case first.Literal && !quoted:
		l.r.cmdlet(argv)
	}
}

func (l *lexer) word() word {
	from := l.pos
	var parts []word
	var quote byte
	for l.pos < len(l.text) {
		c := l.text[l.pos]
		if quote == 0 && l.pos > from && strings.IndexByte(l.separators+" \t\r,>)}", c) >= 0 {
			break
		}
		l.r.spend(1)
		switch {
		case quote == 0 && l.at("@'"):
			l.pos += 2
			parts = append(parts, literal(l.until("\n'@")))
		case quote != 0 && c == quote:
			l.pos, quote = l.pos+1, 0
		case quote == 0 && strings.IndexByte(l.quotes, c) >= 0:
			l.pos, quote = l.pos+1, c
		default:
			parts = append(parts, l.piece(quote))
		}
	}
	if quote != 0 {
		l.r.opaque("the script cannot be read: a quote is not closed")
	}
	return concat(parts...)
}

// piece reads a block, a variable, an escape or a run of plain text.
func (l *lexer) piece(quote byte) word {
	from, c := l.pos, l.text[l.pos]
	l.pos++
	switch {
	case quote == '\'':
	case c == l.escape && l.pos < len(l.text):
		l.pos++
		return literal(l.text[from+1 : l.pos])
	case c == '$' && l.at("("):
		l.pos++
		l.statements(')')
		return unknown(l.text[from:l.pos])
	case quote == 0 && (c == '(' || c == '{'):
		l.statements(")}"[strings.IndexByte("({", c)])
		return unknown(l.text[from:l.pos])
	case c == l.variable:
		l.skipName(":_%")
		return l.r.windowsVariable(l.text[from:l.pos])
	case c == '~' && quote == 0 && (l.at("/") || l.at(`\`) || l.at(" ") && l.text[max(from-1, 0)] == ' ' || l.text[max(from-1, 0):] == " ~"):
		return l.r.value("HOME")
	}
	l.skipName("-_./")
	w := literal(l.text[from:l.pos])
	w.Literal = c != '*' || quote != 0
	return w
}

func (l *lexer) skipName(extra string) {
	rest := strings.TrimLeftFunc(l.text[l.pos:], func(c rune) bool {
		return unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(extra, c)
	})
	l.pos = len(l.text) - len(rest)
}
