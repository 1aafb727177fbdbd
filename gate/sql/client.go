package sql

import "strings"

// A clientCommand is one that the client carries out itself, such as psql's \i or SQLite's .read.
type clientCommand struct {
	source string // "" if there is none
	effect Effect
	file   string
	// sends is set if it ends the statement before it, and runsResult if it then runs what that returns.
	sends, runsResult bool
}

// clientCommand reads the client command at the lexer's position, if there is one. Most are recognised only between
// statements.
func (l *lexer) clientCommand(between bool) (c clientCommand) {
	start := l.pos
	switch first := l.src[l.pos]; {
	case first == '\\' && l.dialect == Postgres:
		c = l.psqlCommand()
	case first == '\\' && (l.dialect == MySQL || l.dialect == ClickHouse):
		c = l.mysqlShortCommand()
	case l.dialect == SQLServer && l.atLineStart() && (first == ':' || strings.HasPrefix(l.rest(), "!!")):
		c = l.lineCommand(":r", ":connect", "!! :!!")
	case !between:
	case l.dialect == MySQL:
		c = l.mysqlCommand()
	case first == '.' && (l.dialect == SQLite || l.dialect == DuckDB):
		c = l.dotCommand()
	case first == '#' && l.dialect == SQLite:
		l.until("\n")
	case first == '!' && l.dialect == Snowflake:
		c = l.lineCommand("!source !load", "!connect", "!system")
	case first == '@' && l.dialect == Oracle:
		c = include(strings.TrimLeft(l.until("\n"), "@"))
	case l.dialect == Oracle && (first == '!' || among(l.nextWord(), "start host connect conn set spool prompt whenever rem define show desc")):
		c = l.lineCommand("start", "connect conn", "host !")
	case l.dialect == Cassandra && l.nextWord() == "source":
		l.pos += len("source")
		c = include(l.until(";\n"))
	}
	c.source = strings.TrimSpace(l.src[start:l.pos])
	if verb, _, more := strings.Cut(c.source, " "); more && c.effect == Connect { // it may have a password
		c.source = verb + " …"
	}
	return c
}

// nextWord returns the word at the lexer's position in lower case, without reading it.
func (l *lexer) nextWord() string {
	ahead := *l
	return strings.ToLower(ahead.while(isNamePart))
}

func include(file string) clientCommand {
	return clientCommand{effect: Include, file: strings.Trim(file, " \t\r;'\"")}
}

// lineCommand reads a command that takes the rest of its line, given the names of those that include
// a file, connect, and run a program.
func (l *lexer) lineCommand(includes, connects, runs string) clientCommand {
	verb := strings.ToLower(l.until(" \t\r\n;"))
	argument := l.until("\n;")
	switch {
	case among(verb, includes):
		return include(argument)
	case among(verb, connects):
		return clientCommand{effect: Connect}
	case among(verb, runs), strings.Contains(verb, "!") && l.dialect != Snowflake:
		return clientCommand{effect: Unknown}
	}
	return clientCommand{}
}

func (l *lexer) psqlCommand() clientCommand {
	l.pos++
	if l.skipPrefix(`\`) || l.skipPrefix(";") { // both go back to SQL
		return clientCommand{sends: l.src[l.pos-1] == ';'}
	}
	verb := l.until(" \t\r\n\\")
	argument := l.psqlArgument(verb)
	lower := strings.ToLower(argument)
	c := clientCommand{sends: among(verb, "g gx gset gexec watch crosstabview r reset"), runsResult: verb == "gexec"}
	switch {
	case strings.HasPrefix(verb, "!"), strings.Contains(argument, "`"),
		among(verb, "g gx o out w write") && strings.Contains(argument, "|"),
		among(verb, "e edit cd"): // after \cd, an included file could be any
		c.effect = Unknown
	case among(verb, "i ir include include_relative"):
		return include(argument)
	case among(verb, "c connect"):
		c.effect = Connect
	case verb == "password":
		c.effect = Access
	case verb == "lo_unlink":
		c.effect = Edit
	case verb == "copy":
		for _, s := range Read("copy "+strings.ReplaceAll(argument, `\`, "/"), Postgres) {
			c.effect = s.Effect
		}
		l.copying = strings.Contains(lower, "from stdin")
	}
	return c
}

// psqlArgument reads to the end of the line, or to a backslash outside quotes, which starts another command.
func (l *lexer) psqlArgument(verb string) string {
	if among(verb, "! copy") {
		return l.until("\n")
	}
	start := l.pos
	for quote := byte(0); !l.done() && l.src[l.pos] != '\n'; l.pos++ {
		switch c := l.src[l.pos]; {
		case quote == 0 && c == '\\':
			return l.src[start:l.pos]
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == '\'' && (strings.HasPrefix(l.rest(), `\'`) || strings.HasPrefix(l.rest(), `\\`)):
			l.pos++
		case c == quote:
			quote = 0
		}
	}
	return l.src[start:l.pos]
}

// mysqlShortCommand reads a backslash and a letter, which may come in the middle of a statement.
func (l *lexer) mysqlShortCommand() clientCommand {
	l.pos++
	if l.done() {
		return clientCommand{}
	}
	l.pos++
	long := map[byte]string{'.': "source", '!': "system", 'd': "delimiter", 'u': "use", 'r': "connect", 'P': "pager", 'T': "tee"}[l.src[l.pos-1]]
	if long == "" {
		return clientCommand{sends: strings.IndexByte("gGc", l.src[l.pos-1]) >= 0}
	}
	return l.mysqlArgument(long)
}

func (l *lexer) mysqlCommand() clientCommand {
	verb := l.nextWord()
	if !among(verb, "source system delimiter use connect pager tee notee nopager status warnings nowarning charset prompt") {
		return clientCommand{}
	}
	l.pos += len(verb)
	return l.mysqlArgument(verb)
}

func (l *lexer) mysqlArgument(verb string) clientCommand {
	if verb == "delimiter" {
		l.while(func(c byte) bool { return c == ' ' || c == '\t' })
		if l.delimiter = strings.Trim(l.until(" \t\r\n"), `'"`); l.delimiter == ";" {
			l.delimiter = ""
		}
		return clientCommand{}
	}
	switch argument := l.until(";\n"); verb {
	case "source":
		return include(argument)
	case "system", "pager":
		return clientCommand{effect: Unknown}
	case "use", "connect":
		return clientCommand{effect: Connect}
	}
	return clientCommand{}
}

// dotCommand reads a command of SQLite's or DuckDB's shell, whose name may be cut short.
func (l *lexer) dotCommand() clientCommand {
	l.pos++
	verb := l.until(" \t\r\n")
	argument := strings.TrimSpace(l.until("\n"))
	is := func(full string, shortest int) bool { return len(verb) >= shortest && strings.HasPrefix(full, verb) }
	switch {
	case is("shell", 2), is("system", 2), is("cd", 2), strings.HasPrefix(strings.TrimLeft(argument, `'"`), "|") && !is("separator", 2):
		return clientCommand{effect: Unknown}
	case is("read", 3):
		return include(argument)
	case is("restore", 3), is("open", 2) && strings.Contains(argument, "-new"):
		return clientCommand{effect: Drop}
	case is("open", 2):
		return clientCommand{effect: Connect}
	}
	return clientCommand{}
}
