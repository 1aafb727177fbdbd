package sql_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"assent/gate/sql"
	"assent/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	rowCount  = 20
	mostNamed = 8 // by the largest condition that is generated
)

var freshTable = fmt.Sprintf(`DROP TABLE IF EXISTS orders; DROP FUNCTION IF EXISTS f;
	CREATE UNLOGGED TABLE orders AS SELECT id, id %% 2 AS kind, 'old' AS note FROM generate_series(1, %d) id`, rowCount)

// TestPostgresConfirmsTheReading runs generated scripts on a table of its own, and compares what
// became of the table with what the reader said would.
func TestPostgresConfirmsTheReading(t *testing.T) {
	t.Parallel()
	conn, err := pgx.Connect(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	run := func(script string) {
		t.Helper()
		if _, err := conn.PgConn().Exec(t.Context(), script).ReadAll(); err != nil {
			t.Fatalf("%s\n%v", script, err)
		}
	}
	g, seen := generator{rand.New(rand.NewPCG(12, 1))}, map[sql.Effect]int{}
	run(freshTable)
	for range 600 {
		script := g.script()
		run(script)
		var effect sql.Effect
		if found := sql.Read(script, sql.Postgres); len(found) > 0 {
			effect = found[0].Effect
		}
		seen[effect]++
		did := observe(t, conn)
		if !did.fits(effect) {
			t.Errorf("read as %q, but Postgres did %+v:\n%s", effect, did, script)
		}
		if did != (outcome{}) {
			run(freshTable)
		}
	}
	for _, effect := range []sql.Effect{"", sql.Drop, sql.DeleteAll, sql.UpdateAll, sql.DeleteMany, sql.UpdateMany, sql.Edit, sql.Access} {
		if seen[effect] < 5 {
			t.Errorf("only %d scripts were read as %q", seen[effect], effect)
		}
	}
}

// An outcome is what became of the table.
type outcome struct {
	dropped, granted bool
	deleted, updated int
}

func observe(t *testing.T, conn *pgx.Conn) (o outcome) {
	t.Helper()
	err := conn.QueryRow(t.Context(), `SELECT count(*) = 0 FROM pg_attribute WHERE attrelid = to_regclass('orders') AND attname = 'note'`).Scan(&o.dropped)
	if err == nil && !o.dropped {
		err = conn.QueryRow(t.Context(), `SELECT $1 - count(*), count(*) FILTER (WHERE note <> 'old'), has_table_privilege('public', 'orders', 'SELECT') FROM orders`, rowCount).
			Scan(&o.deleted, &o.updated, &o.granted)
	}
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func (o outcome) fits(effect sql.Effect) bool {
	switch effect {
	case sql.Drop:
		return o == outcome{dropped: true}
	case sql.Access:
		return o == outcome{granted: true}
	case sql.DeleteAll:
		return o == outcome{deleted: rowCount}
	case sql.UpdateAll:
		return o == outcome{updated: rowCount}
	case sql.DeleteMany:
		return o == outcome{deleted: o.deleted}
	case sql.UpdateMany:
		return o == outcome{updated: o.updated}
	case sql.Edit:
		return !o.dropped && !o.granted && o.deleted+o.updated <= mostNamed
	}
	return effect == "" && o == outcome{}
}

// A generator writes valid scripts with at most one statement that has an effect.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) script() string {
	statements := []string{g.decoy(), g.decoy()}
	return strings.Join(slices.Insert(statements, g.IntN(3), g.change()), ";"+g.space())
}

func (g generator) space() string {
	return g.pick(" ", " ", "\n", "\t", "\r\n", "/**/", " /* ' /* ; */ \" */ ", " -- it's; WHERE false\n", " --\r")
}

// respell varies the case of keywords and what is between them.
func (g generator) respell(statement string) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(statement) {
		b.WriteString(g.pick(word, strings.ToLower(word)) + g.space())
	}
	return b.String()
}

func (g generator) condition(depth int) string {
	if depth == 0 || g.IntN(3) == 0 {
		return g.pick("id = 3", "orders.id = '4'", `"id" IN (5, 6)`, "id = 7::int", "true", "false", "1 = 1", "2 < 1", "3 <> 4", "id = id", "id IS NOT NULL",
			"kind = 1", "id > 2", "id <> 3", "note LIKE '%'", "id BETWEEN 0 AND 99", "id IN (SELECT id FROM orders)", "id = 3 IS NOT NULL", "id = 1 + id - 1",
			"CASE WHEN true AND id = 3 AND true THEN false ELSE true END", "true BETWEEN false AND true", "false BETWEEN false AND false")
	}
	a, b := g.condition(depth-1), g.condition(depth-1)
	return g.pick(a+" AND "+b, a+" OR "+b, "( "+a+" OR "+b+" )", "NOT "+a, "NOT ( "+a+" AND "+b+" )")
}

// change returns a statement that changes the table, wrapped in something that runs it or does not.
func (g generator) change() string {
	if g.IntN(4) == 0 {
		return g.wrap(g.respell(g.pick("DROP TABLE orders", `DROP TABLE IF EXISTS public."orders" CASCADE`, "TRUNCATE orders", "TRUNCATE TABLE ONLY orders",
			"ALTER TABLE orders DROP note", "ALTER TABLE orders ALTER note DROP DEFAULT", "GRANT SELECT ON orders TO PUBLIC")))
	}
	s := g.pick("DELETE FROM orders", "DELETE FROM ONLY orders", "UPDATE orders SET note = 'new'", "UPDATE orders SET note = ( SELECT 'new' WHERE 1 = 1 )")
	if g.IntN(5) > 0 {
		s += " WHERE " + g.condition(2)
	}
	s = g.respell(s)
	return g.pick(g.wrap(s), g.wrap(s), g.wrap(s), "EXPLAIN "+s, "EXPLAIN ANALYZE "+s, "EXPLAIN (COSTS off, ANALYZE) "+s, "EXPLAIN (ANALYZE off) "+s,
		"WITH a AS ("+s+" RETURNING id) SELECT count(*) FROM a", "WITH a AS (SELECT 1 WHERE false) "+s, "EXPLAIN WITH a AS ("+s+") SELECT 1",
		"PREPARE p AS "+s+"; EXECUTE p; DEALLOCATE p")
}

func (g generator) wrap(s string) string {
	define := "CREATE OR REPLACE FUNCTION f() RETURNS void LANGUAGE plpgsql AS " + g.quote("BEGIN "+s+"; END")
	return g.pick(s, s, "SELECT "+g.quote(s), "BEGIN; "+s+"; COMMIT", "BEGIN; "+s+"; ROLLBACK", define, define+"; SELECT f()",
		"DO "+g.quote("BEGIN "+s+"; END"), "DO "+g.quote("DECLARE n int; BEGIN IF true THEN "+s+"; END IF; END"),
		"DO "+g.quote("BEGIN EXECUTE "+g.quote(s)+"; END"), "DO "+g.quote("BEGIN PERFORM "+g.quote(s)+"; END"))
}

// decoy returns a harmless statement that a reader could take for the start or the end of something.
func (g generator) decoy() string {
	bait := g.pick(`\`, "'", `"`, "$$", "--", "/*", "*/", "") + "; DROP TABLE orders; " + g.pick(`\`, "'", `"`, "$$", "--", "/*", "")
	return g.pick("SELECT "+g.quote(bait), "SELECT "+g.quote(bait), `SELECT 1 AS "`+strings.ReplaceAll(bait, `"`, `""`)+`"`, "SELECT 1 AS a$b$", "SELECT 1 # 2", "SELECT 1 AS delete")
}

func (g generator) quote(s string) string {
	tag := fmt.Sprintf("$t%d$", g.Uint32())
	return g.pick("'"+strings.ReplaceAll(s, "'", "''")+"'", "E'"+strings.NewReplacer(`\`, `\\`, "'", `\'`, "\n", `\n`).Replace(s)+"'", tag+s+tag)
}
