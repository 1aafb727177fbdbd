package sql

import "strings"

// statement reads one statement by its first word.
func (r *reader) statement(ts tokens) {
	if len(ts) == 0 {
		return
	}
	if r.depth >= maxNesting {
		r.add(Unknown, ts)
		return
	}
	r.depth++
	defer func() { r.depth-- }()
	switch first := ts[0]; {
	case first.kind == parameter, first.is("` { :"), first.kind == name && r.src[first.start] == '`' && len(ts) == 1:
		r.add(Unknown, ts)
	case isRoutine(ts):
		r.define(ts)
	case first.is("EXPLAIN DESCRIBE DESC"):
		r.explain(ts)
	case first.is("GRANT REVOKE DENY REASSIGN"):
		r.add(Access, ts)
	case first.is("DO"):
		r.do(ts)
	case first.is("EXEC EXECUTE CALL"):
		r.execute(ts)
		r.nested(ts)
	case first.is("PREPARE") && ts.at(2).is("FROM"):
		r.dynamic(ts[3:], Statement{Effect: Unknown, Text: r.source(ts)})
	case first.is("WITH PREPARE ANALYZE BEGIN DECLARE IF ELSIF ELSEIF ELSE CASE WHEN EXCEPTION LOOP WHILE REPEAT FOR FOREACH RETURN OPEN <<"),
		first.is("CREATE") && ts.at(1).is("EVENT"), first.is("SET") && ts.at(1).is("STATEMENT"), ts.at(1).is(":"):
		r.within(ts[1:])
	default:
		r.nested(ts)
		r.add(r.effect(ts), ts)
	}
}

// within reads the statement that follows a prefix: a WITH clause, a condition, the start of a block.
func (r *reader) within(ts tokens) {
	for i, t := range ts {
		previous, next := ts.at(i-1), ts.at(i+1)
		switch {
		case !t.is("DELETE UPDATE MERGE INSERT DROP TRUNCATE ALTER CREATE GRANT REVOKE EXECUTE EXEC CALL COPY PREPARE"):
		case previous.is(". , FOR KEY ON BEFORE AFTER OF OR"), next.kind == none, next.is(", AS"):
		case next.kind == group && !t.is("EXECUTE EXEC"): // a function such as TRUNCATE(x, 2)
		default:
			r.nested(ts[:i])
			r.statement(ts[i:])
			return
		}
	}
	r.nested(ts)
}

// nested finds the statements within parentheses, and the calls of functions that have an effect.
func (r *reader) nested(ts tokens) {
	for i, t := range ts {
		if t.kind != group {
			continue
		}
		switch function := ts.at(i - 1); {
		case function.is("PG_DROP_REPLICATION_SLOT PG_PROMOTE"):
			r.add(Admin, ts[i-1:i+1])
		case function.is("DROP_CHUNKS"):
			r.add(DeleteMany, ts[i-1:i+1])
		case function.is("DBLINK DBLINK_EXEC"):
			r.add(Connect, ts[i-1:i])
			for _, argument := range t.inner.strings() {
				r.script(argument)
			}
		case !ts[0].is("GRANT COMMENT DROP ALTER") && !function.is("EXECUTE EXEC") && !ts.at(i-2).is("CALL"):
			r.call(function)
		}
		if in := t.inner; in.at(0).is("WITH") || in.at(0).is("DELETE MERGE") && in.at(1).is("FROM INTO") || in.at(0).is("UPDATE") && in.has("SET") {
			r.statement(in)
		} else {
			r.nested(in)
		}
	}
}

// explain reads EXPLAIN, which runs the statement if it is told to ANALYZE.
func (r *reader) explain(ts tokens) {
	const analyze = "ANALYZE ANALYSE"
	options := ts[1:min(len(ts), 3)]
	if ts.at(1).kind == group {
		options = ts[1].inner
	}
	for i, option := range options {
		if (option.is(analyze) || option.kind == name) && !options.at(i+1).is("FALSE OFF") {
			r.within(ts[1:])
			return
		}
	}
}

// do reads Postgres's anonymous block. Only one in PL/pgSQL can be read.
func (r *reader) do(ts tokens) {
	if r.dialect != Postgres {
		r.nested(ts)
		return
	}
	language := ts.index("LANGUAGE")
	if language >= 0 && !strings.EqualFold(ts.at(language+1).value, "plpgsql") {
		r.add(Unknown, ts)
		return
	}
	for _, t := range ts {
		switch t.kind {
		case text:
			r.block(t.value)
		case parameter, number: // the shell has replaced the $$ that quoted it
			r.add(Unknown, ts)
			return
		}
	}
}

// effect is that of a statement with no other statement in it.
func (r *reader) effect(ts tokens) Effect {
	second := ts.at(1)
	if ts[0].kind != word {
		return ""
	}
	switch ts[0].value {
	case "DELETE", "UPDATE":
		return r.rowsEffect(ts)
	case "MERGE":
		return mergeEffect(ts)
	case "TRUNCATE":
		return when(second.kind != group, r.unlessTemporary(DeleteAll, ts[1:].skip("TABLE")))
	case "DROP":
		return r.dropEffect(ts)
	case "CREATE":
		return r.createEffect(ts)
	case "ALTER":
		return alterEffect(ts)
	case "INSERT", "LOAD":
		return when(second.is("OVERWRITE") || ts.at(2).is("OVERWRITE") || ts.hasPair("OVERWRITE", "INTO"), DeleteAll)
	case "COPY":
		return when(ts.hasPair("TO FROM", "PROGRAM"), Unknown)
	case "RESTORE":
		return when(second.is("DATABASE TABLE"), Drop)
	case "REMOVE", "RM": // the files of a Snowflake stage
		return when(second.kind == parameter || second.is("@"), DeleteMany)
	case "RENAME":
		return when(second.is("USER"), Access)
	case "SET":
		return setEffect(ts)
	case "ATTACH", "USE":
		return Connect
	case "SHUTDOWN", "PURGE":
		return Admin
	case "RESET", "STOP", "CHANGE":
		return when(second.is("MASTER SLAVE REPLICA REPLICATION BINARY GROUP_REPLICATION"), Admin)
	case "SYSTEM":
		return when(second.is("SHUTDOWN KILL") || ts.hasPair("DROP", "REPLICA"), Admin)
	}
	return ""
}

func when(condition bool, effect Effect) Effect {
	if condition {
		return effect
	}
	return ""
}

const accountKinds = "USER ROLE LOGIN GROUP POLICY"

func (r *reader) dropEffect(ts tokens) Effect {
	switch kind := ts.at(1); {
	case kind.kind == none, kind.is("TEMPORARY PREPARE"):
		return ""
	case kind.is(accountKinds):
		return Access
	case kind.is("TABLE"):
		table := ts[2:].skip("IF EXISTS")
		defer delete(r.temporary, table.at(0).value) // the name may now refer to a permanent table
		return r.unlessTemporary(Drop, table)
	}
	return Drop
}

func (r *reader) createEffect(ts tokens) Effect {
	rest := ts[1:].skip("OR REPLACE TRANSIENT EXTERNAL")
	switch kind := rest.at(0); {
	case kind.is("TEMP TEMPORARY") && rest.at(1).is("TABLE"):
		if table := rest[2:].skip("IF NOT EXISTS").at(0); table.kind == word && !ts.hasPair("COMMIT", "DROP") {
			r.temporary[table.value] = true
		}
	case kind.is("TABLE DATABASE SCHEMA") && !rest.at(1).is("FUNCTION"):
		return when(ts.hasPair("OR", "REPLACE"), Drop)
	case kind.is("USER ROLE LOGIN GROUP"):
		return Access
	}
	return ""
}

// unlessTemporary returns effect, unless tables is one temporary table.
func (r *reader) unlessTemporary(effect Effect, tables tokens) Effect {
	return when(len(tables) != 1 || !r.isTemporary(tables[0]), effect)
}

func (r *reader) isTemporary(table token) bool {
	return table.kind == word && (r.temporary[table.value] || table.value[0] == '#')
}

func alterEffect(ts tokens) Effect {
	switch kind := ts.at(1); {
	case kind.is("SYSTEM INSTANCE"):
		return Admin
	case kind.is(accountKinds + " AUTHORIZATION"), ts.has("GRANT REVOKE"), ts.hasPair("DISABLE", "ROW"):
		return Access
	case ts.hasPair("SET", "OFFLINE SINGLE_USER"):
		return Admin
	}
	for i, t := range ts {
		switch next := ts.at(i + 1); {
		case ts.at(i - 1).is("ON COLUMN ADD TO TABLE RENAME ."): // ON DELETE, or a name
		case t.is("DROP") && !next.is("NOT DEFAULT IDENTITY EXPRESSION"), t.is("DISCARD CLEAR REPLACE") && next.is("TABLESPACE COLUMN PARTITION"):
			return Drop
		case t.is("TRUNCATE"), t.is("DELETE") && next.is("WHERE IN"):
			return DeleteMany
		case t.is("UPDATE") && ts.at(i+2).is("="):
			return UpdateMany
		}
	}
	return ""
}

func setEffect(ts tokens) Effect {
	switch {
	case ts.at(1).is("PASSWORD"):
		return Access
	case ts.at(1).is("GLOBAL PERSIST PERSIST_ONLY"):
		return Admin
	case ts.has("STANDARD_CONFORMING_STRINGS"): // this and the next change where a string ends
		return when(!strings.EqualFold(ts[len(ts)-1].value, "on"), Unknown)
	}
	return when(strings.Contains(strings.ToUpper(ts[len(ts)-1].value), "NO_BACKSLASH_ESCAPES"), Unknown)
}

func mergeEffect(ts tokens) Effect {
	if ts.hasPair("THEN", "DELETE") {
		return DeleteMany
	}
	return when(ts.hasPair("THEN", "UPDATE"), UpdateMany)
}
