package sql

import (
	"slices"
	"strings"
)

const routineKinds = "FUNCTION PROCEDURE PROC TRIGGER RULE MACRO"

// isRoutine reports whether a statement defines code that runs later, if at all.
func isRoutine(ts tokens) bool {
	const kinds = routineKinds + " TABLE VIEW INDEX DATABASE SCHEMA USER ROLE LOGIN TYPE"
	return ts.at(0).is("CREATE") && ts.at(ts.index(kinds)).is(routineKinds)
}

// withBody reads on to the end of a routine whose body has semicolons in it, and returns all its tokens.
// A body that never ends is left to be read as statements.
func (l *lexer) withBody(p piece) tokens {
	toBatchEnd := l.dialect == SQLServer || l.dialect == Oracle || l.delimiter != ""
	if !toBatchEnd && (l.dialect == MySQL || l.dialect == Postgres && !p.tokens.hasPair("BEGIN", "ATOMIC")) {
		return p.tokens // the client sends it at the first semicolon
	}
	ahead, all, open := *l, p.tokens, openBlocks(p.tokens)
	for last := p; (open > 0 || toBatchEnd && l.delimiter == "") && !last.endsBatch && !ahead.done(); {
		if last = ahead.next(nil); last.command.source != "" || isRoutine(last.tokens) {
			return p.tokens
		}
		all = append(append(all, token{kind: symbol, value: ";", start: ahead.pos, end: ahead.pos}), last.tokens...)
		open += openBlocks(last.tokens)
	}
	if open > 0 {
		return p.tokens
	}
	*l = ahead
	return all
}

// openBlocks counts the blocks that ts begin, less those that they end.
func openBlocks(ts tokens) (open int) {
	for i, t := range ts {
		switch {
		case t.is("BEGIN") && !ts.at(i+1).is("TRAN TRANSACTION"), t.is("CASE") && !ts.at(i-1).is("END"):
			open++
		case t.is("END") && !ts.at(i+1).is("IF LOOP WHILE REPEAT FOR"):
			open--
		}
	}
	return open
}

// define remembers what a routine would do, in case the script goes on to call it.
func (r *reader) define(ts tokens) {
	_, header, _ := ts.cut(routineKinds)
	routine, body := header.skip("IF NOT EXISTS").qualifiedName()
	before := len(r.found)
	for i, t := range body {
		if t.kind == text && body.at(i-1).is("AS") {
			r.block(t.value)
		}
	}
	for more := true; more; {
		var statement tokens
		statement, body, more = body.cut(";")
		r.within(statement)
	}
	if len(r.found) > before {
		r.routines[strings.ToUpper(routine.value)] = slices.Clone(r.found[before:])
	}
	r.found = r.found[:before]
}

// block reads the body of a routine or of a DO.
func (r *reader) block(body string) {
	outer := r.inBlock
	r.inBlock = r.dialect == Postgres
	r.script(body)
	r.inBlock = outer
}

// call records what a routine does, if the script has defined it.
func (r *reader) call(routine token) {
	if len(r.routines) > 0 && routine.isName() {
		key := strings.ToUpper(routine.value)
		r.budget -= len(r.routines[key])
		if r.budget < 0 {
			r.add(Unknown, tokens{routine})
			return
		}
		r.found = append(r.found, r.routines[key]...)
	}
}

// dynamic reads SQL that an expression builds from strings, with a placeholder for whatever comes
// between them. If it has no string, it records unknown instead.
func (r *reader) dynamic(expression tokens, unknown Statement) {
	parts := expression.strings()
	if len(parts) == 0 {
		r.found = append(r.found, unknown)
		return
	}
	if last := expression.at(len(expression) - 1); last.kind != text {
		parts = append(parts, "")
	}
	r.script(strings.NewReplacer("%I", " ? ", "%L", " ? ", "%s", " ? ").Replace(strings.Join(parts, " ? ")))
}

// strings returns the value of each string in ts, at any depth.
func (ts tokens) strings() (values []string) {
	for _, t := range ts {
		if t.kind == text {
			values = append(values, t.value)
		}
		values = append(values, t.inner.strings()...)
	}
	return values
}

// execute reads EXECUTE and CALL, which run a routine, a prepared statement, or SQL in a string.
func (r *reader) execute(ts tokens) {
	routine, arguments := ts[1:].qualifiedName()
	unknown := Statement{Effect: Unknown, Text: r.source(ts)}
	switch {
	case routine.is("XP_CMDSHELL"):
		r.add(Unknown, ts)
	case routine.is("SP_ADDROLEMEMBER SP_ADDSRVROLEMEMBER SP_DROPROLEMEMBER SP_ADDLOGIN SP_DROPLOGIN SP_DROPUSER"):
		r.add(Access, ts)
	case routine.is("SP_DETACH_DB SP_DELETE_BACKUPHISTORY"):
		r.add(Admin, ts)
	case routine.is("IMMEDIATE SP_EXECUTESQL SP_MSFOREACHTABLE SP_MSFOREACHDB FORMAT N"):
		expression, _, _ := arguments.cut("USING INTO ,")
		r.dynamic(expression, unknown)
	case ts[0].is("EXEC EXECUTE") && (routine.kind == none || r.inBlock):
		expression, _, _ := ts[1:].cut("USING INTO")
		r.dynamic(expression, unknown)
	default:
		r.call(routine)
	}
}
