package sql

import (
	"slices"
	"strings"
)

// A reader follows a script from statement to statement.
type reader struct {
	syntax
	found []Statement
	// src is the text that the tokens at hand come from.
	src   string
	depth int
	// inBlock is set within PL/pgSQL, where EXECUTE takes an expression and not a prepared statement's name.
	inBlock bool
	// budget is how many more bytes may be read, which limits the time spent on code within strings.
	budget int
	// routines has what each function or procedure that the script defines would do, by its name.
	routines map[string][]Statement
	// temporary has the temporary tables that the script has made and not dropped.
	temporary map[string]bool
}

// script reads a whole text, or code that a statement has in a string.
func (r *reader) script(src string) {
	if r.budget -= len(src); r.budget < 0 || r.depth >= maxNesting {
		r.found = append(r.found, Statement{Effect: Unknown, Text: src})
		return
	}
	outer := r.src
	r.src, r.depth = src, r.depth+1
	defer func() { r.src, r.depth = outer, r.depth-1 }()

	l := lexer{syntax: r.syntax, src: src}
	rowsEnd := strings.LastIndex(src, "\n\\.")
	tx := rollbackTracker{from: -1}
	var pending tokens
	for !l.done() || len(pending) > 0 {
		p := l.next(pending)
		pending = p.tokens[:0] // the next piece reuses the memory
		if p.command.source != "" && !p.command.sends {
			p.tokens, pending = nil, p.tokens
		}
		if isRoutine(p.tokens) {
			p.tokens = l.withBody(p)
		}
		r.piece(p)
		l.copying = (l.copying || p.tokens.at(0).is("COPY") && p.tokens.hasPair("FROM", "STDIN")) && r.dialect == Postgres && l.pos <= rowsEnd
		if r.transactional && r.depth == 1 {
			r.found = tx.follow(p, r.found)
		}
	}
}

func (r *reader) piece(p piece) {
	switch ts, ok := nest(p.tokens); {
	case !ok:
		r.add(Unknown, p.tokens)
	case p.command.runsResult:
		r.statement(ts)
		r.dynamic(ts, Statement{Effect: Unknown, Text: p.command.source})
	case r.dialect == SQLServer && !isRoutine(ts):
		r.unterminated(ts)
	default:
		r.statement(ts)
	}
	if c := p.command; c.effect != "" {
		r.found = append(r.found, Statement{Effect: c.effect, Text: c.source, File: c.file})
		clear(r.temporary)
	}
}

// unterminated reads Transact-SQL, where a statement needs no semicolon to end it.
func (r *reader) unterminated(ts tokens) {
	const verbs = "SELECT INSERT UPDATE DELETE MERGE DROP TRUNCATE ALTER CREATE GRANT REVOKE DENY EXEC EXECUTE RESTORE SHUTDOWN PRINT END ELSE COMMIT"
	start := 0
	for i, t := range ts {
		if t.is(verbs) && !ts.at(i-1).is("ON FOR THEN WITH GRANT REVOKE DENY , .") && (!t.is("DROP") || !ts.at(i+1).is("COLUMN CONSTRAINT MEMBER")) {
			r.statement(ts[start:i])
			start = i
		}
	}
	r.statement(ts[start:])
}

// add records a statement, unless it has no effect.
func (r *reader) add(effect Effect, ts tokens) {
	if effect != "" && len(ts) > 0 {
		r.found = append(r.found, Statement{Effect: effect, Text: r.source(ts)})
	}
}

// source gives the text of a statement, cut short at a password.
func (r *reader) source(ts tokens) string {
	if i := ts.index("PASSWORD IDENTIFIED"); i >= 0 && i < len(ts)-1 {
		return r.src[ts[0].start:ts[i].end] + " …"
	}
	return r.src[ts[0].start:ts[len(ts)-1].end]
}

// A rollbackTracker tracks BEGIN and ROLLBACK, so that statements that are certain to be rolled back have no effect.
type rollbackTracker struct {
	// from is the number of statements found before BEGIN, or -1 outside a transaction.
	from int
}

// follow takes a piece that has been read, and returns found without what the piece rolls back.
func (tx *rollbackTracker) follow(p piece, found []Statement) []Statement {
	plain := len(p.tokens) > 0 && len(p.tokens[1:].skip("TRANSACTION WORK")) == 0
	switch first := p.tokens.at(0); {
	case p.command.source != "": // it may reconnect, include a COMMIT, or skip the BEGIN
		tx.from = -1
	case plain && tx.from < 0 && (first.is("BEGIN") || p.tokens.hasPair("START", "TRANSACTION")):
		tx.from = len(found)
	case plain && tx.from >= 0 && first.is("ROLLBACK ABORT"):
		if !slices.ContainsFunc(found[tx.from:], func(s Statement) bool { return s.Effect == Unknown || s.Effect == Admin || s.Effect == Connect }) {
			found = found[:tx.from]
		}
		tx.from = -1
	case first.is("END ABORT PREPARE") || p.tokens.has("COMMIT ROLLBACK"):
		tx.from = -1
	}
	return found
}
