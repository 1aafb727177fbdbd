package sql_test

import (
	"slices"
	"strings"
	"testing"

	"assent/gate/sql"
)

// effects lists a script's effects, with the file of each include.
func effects(script string, d sql.Dialect) string {
	var all []string
	for _, s := range sql.Read(script, d) {
		all = append(all, strings.TrimSpace(string(s.Effect)+" "+s.File))
	}
	return strings.Join(all, ", ")
}

type examples map[string][]string // scripts by their effects

func (e examples) check(t *testing.T, d sql.Dialect) {
	t.Helper()
	for want, scripts := range e {
		for _, script := range scripts {
			if got := effects(script, d); got != want {
				t.Errorf("%s: %q: got %q, want %q", d, script, got, want)
			}
			if saved := "\ufeff" + strings.ReplaceAll(script, "\n", "\r\n"); effects(saved, d) != want {
				t.Errorf("%s: %q as Windows saves it: got %q, want %q", d, script, effects(saved, d), want)
			}
		}
	}
}

var standard = examples{
	"": {
		"", ";;", "SELECT 'DROP TABLE a'", "SELECT 'it''s; DROP TABLE a'", "-- DROP TABLE a\nSELECT 1", "/* ; DROP TABLE a; */ SELECT 1",
		"SELECT * FROM deleted FOR UPDATE", "SELECT truncate(1.5, 0)", "INSERT INTO a VALUES (1)", "EXPLAIN SELECT 1",
		"CREATE TABLE a (b int REFERENCES c ON DELETE CASCADE ON UPDATE SET NULL)", "ALTER TABLE a ADD b int",
		"ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES c ON DELETE CASCADE", "CREATE OR REPLACE VIEW v AS SELECT 1",
		"DELETE FROM a WHERE 1 = 0", "DELETE FROM a WHERE false AND b", "WITH a AS (SELECT 1) SELECT * FROM a FOR UPDATE",
		"SELECT * FROM a WHERE id = $ID", "SHOW GRANTS",
	},
	"drop":       {"DROP TABLE a", "drop/**/database\ta", "SELECT 1;\nDROP SCHEMA a CASCADE;", "ALTER TABLE a DROP COLUMN b", "CREATE OR REPLACE TABLE a (b int)", "DROP TABLE $T"},
	"delete-all": {"TRUNCATE TABLE a", "DELETE FROM a", "DELETE FROM a -- WHERE id = 1", "DELETE FROM a WHERE 1=1", "DELETE FROM a WHERE id = 1 OR true", "DELETE FROM a WHERE (id = id)", "DELETE FROM a WHERE id IS NOT NULL", "DELETE FROM a WHERE 'x' = 'x'", "DELETE FROM a WHERE NOT 1 > 2", "DELETE FROM a WHERE b LIKE '%'"},
	"update-all": {"UPDATE a SET b = 1", "UPDATE a SET b = (SELECT c FROM d WHERE id = 1)", "UPDATE a SET b = 'WHERE id = 1'"},
	"delete-many": {
		"DELETE FROM a WHERE created < '2020-01-01'", "DELETE FROM orders WHERE customer_id = 1", "DELETE FROM a WHERE id <> 1", "DELETE FROM a WHERE NOT id = 1",
		"DELETE FROM a WHERE id IN (SELECT id FROM b)", "DELETE FROM a WHERE id = 1 OR b = 2", "DELETE FROM a USING b WHERE b.id = 1",
		"DELETE FROM a WHERE b BETWEEN -9 AND 0", "DELETE FROM a WHERE $CONDITION", "DELETE FROM a WHERE email = 0",
		"MERGE INTO a USING b ON a.id = b.id WHEN MATCHED THEN DELETE",
	},
	"update-many": {"UPDATE a SET b = 1 WHERE c = 2", "UPDATE a SET b = 1 FROM c WHERE c.id = 2"},
	"edit":        {"DELETE FROM a WHERE id = 1", "DELETE FROM a WHERE id IN (1, 2) AND b > 3", "UPDATE s.categories c SET b = 1 WHERE c.category_id = $ID", "DELETE FROM a WHERE email = 'a@example.com' OR id = 2"},
	"access":      {"GRANT ALL ON a TO b", "GRANT SELECT, DELETE, UPDATE ON a TO b", "REVOKE DELETE ON a FROM b", "CREATE USER a", "DROP ROLE a", "ALTER USER a PASSWORD 'b'"},
	"unknown":     {"$SQL", "SELECT 1; ${MORE}", "$(cat a.sql)", "…", "SELECT " + strings.Repeat("(", 500)},
}

func TestStandardStatementsReadTheSameInEveryDialect(t *testing.T) {
	t.Parallel()
	for _, d := range []sql.Dialect{sql.Any, sql.Postgres, sql.MySQL, sql.SQLite, sql.DuckDB, sql.SQLServer, sql.Oracle, sql.ClickHouse, sql.Cassandra, sql.Snowflake, sql.BigQuery} {
		standard.check(t, d)
	}
}

var dialects = map[sql.Dialect]examples{
	sql.Postgres: {
		"": {
			"SELECT $$; DROP TABLE a$$", "SELECT $a$ $$; DROP TABLE a $a$", `SELECT E'\'; DROP TABLE a'`, `SELECT 1 AS "; DROP TABLE a"`,
			"/* /* */ DROP TABLE a; */", "EXPLAIN DELETE FROM a", "EXPLAIN (ANALYZE false) DELETE FROM a", "ALTER TABLE a ALTER b DROP NOT NULL",
			"CREATE FUNCTION f() RETURNS void AS $$ BEGIN DELETE FROM a; END $$ LANGUAGE plpgsql",
			"CREATE PROCEDURE p() BEGIN ATOMIC SELECT 1; DELETE FROM a; END", "CREATE TRIGGER t AFTER DELETE ON a EXECUTE FUNCTION f()",
			"INSERT INTO a VALUES (1) ON CONFLICT (id) DO UPDATE SET b = 1", "BEGIN; DELETE FROM a; ROLLBACK;", `\dt+ drop`, `\echo DROP TABLE a`,
			"CREATE TEMP TABLE t (a int); DELETE FROM t; DROP TABLE t", "COPY a FROM stdin;\nx; DROP TABLE a;\n\\.\n", "DO $$ BEGIN RAISE NOTICE 'DROP TABLE a'; END $$",
			`SELECT 'CREATE DATABASE a' WHERE NOT EXISTS (SELECT 1)\gexec`, "SET standard_conforming_strings = on", `\copy a to 'a.csv' csv`, "SELECT 1 AS delete, 2 drop",
		},
		"drop": {
			`SELECT '\'; DROP TABLE a`, "SELECT 1 AS a$$; DROP TABLE a", "SELECT 1 # 2; DROP TABLE a", "-- a\rDROP TABLE a", `SELECT 1\g` + "\nDROP TABLE a", `\x \\ DROP TABLE a`,
			"DO $$ BEGIN IF true THEN DROP TABLE a; END IF; END $$", "DO 'BEGIN DROP TABLE a; END'", `SELECT format('DROP TABLE %I', b) FROM c \gexec`,
			"DO $$ DECLARE r record; BEGIN FOR r IN (SELECT 1) LOOP EXECUTE 'DROP TABLE ' || quote_ident(r.a); END LOOP; END $$",
			"COPY a FROM stdin;\nit's\n\\.\nDROP TABLE a", "COPY a FROM stdin;\nDROP TABLE a", "BEGIN; DROP TABLE a; COMMIT; ROLLBACK", "BEGIN; DROP TABLE a; ROLLBACK TO b",
			"CREATE TEMP TABLE t (a int); DROP TABLE t; DROP TABLE t", "DROP\n\\echo a\nTABLE a",
		},
		"delete-all": {
			"WITH gone AS (DELETE FROM a RETURNING *) SELECT count(*) FROM gone", "WITH b AS (SELECT 1 WHERE false) DELETE FROM a", "EXPLAIN ANALYZE DELETE FROM a",
			"EXPLAIN (BUFFERS, ANALYZE) DELETE FROM a", "COPY (DELETE FROM a RETURNING *) TO stdout", "PREPARE p AS DELETE FROM a; EXECUTE p",
			"CREATE FUNCTION f() RETURNS void AS $$ DELETE FROM a $$ LANGUAGE sql; SELECT f()", "CREATE PROCEDURE p() AS $$ TRUNCATE a $$ LANGUAGE sql; CALL p()",
		},
		"connect, drop": {"BEGIN;\n\\c other\nDROP TABLE a; ROLLBACK"},
		"include a.sql": {`\i a.sql`, "\\include 'a.sql'\nSELECT 1"},
		"admin":         {"ALTER SYSTEM SET fsync = off", "SELECT pg_drop_replication_slot('a')"},
		"unknown":       {`\! ls`, ":statement", `SELECT a FROM b \gexec`, "COPY a TO PROGRAM 'sh'", "DO $$ BEGIN EXECUTE a; END $$", "DO LANGUAGE plperl $$ 1 $$", "SET standard_conforming_strings = off"},
	},
	sql.MySQL: {
		"": {
			`SELECT '\'; DROP TABLE a'`, `SELECT "; DROP TABLE a"`, "SELECT `; DROP TABLE a`", "# ; DROP TABLE a", "DROP TEMPORARY TABLE a", "/*!40101 SET NAMES utf8 */;",
			"INSERT INTO a VALUES (1) ON DUPLICATE KEY UPDATE b = 1", "DELIMITER $$\nCREATE PROCEDURE p() BEGIN SELECT 1; DELETE FROM a; END$$\nDELIMITER ;\nSELECT 1",
		},
		"drop": {
			"/*!50000 DROP TABLE a */", "/*M! DROP */ TABLE a", "SELECT 1--1; DROP TABLE a", "/* /* */ DROP TABLE a", `SELECT 1\G DROP TABLE a`, "SELECT $$; DROP TABLE a; SELECT $$",
			"DELIMITER //\nSELECT 1// DROP TABLE a//", "PREPARE s FROM 'DROP TABLE a'; EXECUTE s", "BEGIN; DROP TABLE a; ROLLBACK",
		},
		"connect, drop": {"use shop\nDROP TABLE a"},
		"delete-all":    {"DELETE FROM a WHERE id = 1 || 1", "DELIMITER //\nCREATE PROCEDURE p() BEGIN SELECT 1; DELETE FROM a; END//\nCALL p()//"},
		"delete-many":   {"DELETE FROM a LIMIT 10", "DELETE a FROM a JOIN b ON a.b = b.id WHERE b.id = 1"},
		"include a.sql": {"source a.sql", `\. a.sql`, "SELECT 1; SOURCE a.sql;"},
		"admin":         {"RESET MASTER", "PURGE BINARY LOGS TO 'a'", "SET GLOBAL read_only = 1", "SHUTDOWN"},
		"unknown":       {"system ls", "PREPARE s FROM @text", "SET sql_mode = 'NO_BACKSLASH_ESCAPES'"},
	},
	sql.SQLite: {
		"":              {".tables", ".schema drop", "SELECT [; DROP TABLE a]", "CREATE TRIGGER t AFTER INSERT ON a BEGIN SELECT 1; DELETE FROM b; END;", ".separator |"},
		"drop":          {".mode csv\nDROP TABLE a", "SELECT 1\ngo\nDROP TABLE a", ".restore a.db", "CREATE TRIGGER t AFTER INSERT ON a BEGIN SELECT 1; END; DROP TABLE a"},
		"include a.sql": {".read a.sql", ".rea 'a.sql'"},
		"connect":       {".open a.db", "ATTACH 'a.db' AS a"},
		"unknown":       {".shell ls", ".read '|ls'"},
	},
	sql.SQLServer: {
		"":              {"DROP TABLE #a", "SELECT [a]]; DROP TABLE a]", "CREATE PROCEDURE p AS SELECT 1; DELETE FROM a\nGO", "EXEC sp_who"},
		"drop":          {"SELECT 1 DROP TABLE a", "IF OBJECT_ID('a') IS NOT NULL DROP TABLE a", "EXEC('DROP TABLE a')", "EXEC sp_executesql N'DROP TABLE a'", "CREATE PROC p AS SELECT 1\nGO\nDROP TABLE a", "RESTORE DATABASE a FROM DISK = 'b'"},
		"delete-all":    {"DELETE a SELECT * FROM b WHERE id = 1", "EXEC sp_MSforeachtable 'DELETE FROM ?'"},
		"include a.sql": {":r a.sql"},
		"unknown":       {"EXEC xp_cmdshell 'dir'", "EXEC(@text)", "!!dir"},
	},
	sql.Oracle: {
		"":              {"SELECT q'[it's; DROP TABLE a]' FROM dual"},
		"drop":          {"BEGIN EXECUTE IMMEDIATE 'DROP TABLE a'; END;\n/", "SET ECHO ON\nDROP TABLE a;"},
		"include a.sql": {"@a.sql"},
	},
	sql.ClickHouse: {"delete-many": {"ALTER TABLE a DELETE WHERE b"}, "update-many": {"ALTER TABLE a UPDATE b = 1 WHERE c"}, "drop": {"ALTER TABLE a DROP PARTITION 1"}},
	sql.Cassandra:  {"": {"// DROP KEYSPACE a"}, "drop": {"DROP KEYSPACE a"}, "include a.cql": {"SOURCE 'a.cql'"}},
	sql.Snowflake:  {"": {"UNDROP TABLE a"}, "delete-all": {"INSERT OVERWRITE INTO a SELECT 1", "EXECUTE IMMEDIATE $$ TRUNCATE a $$"}, "include a.sql": {"!source a.sql"}},
	sql.BigQuery:   {"": {`SELECT """ "; DROP TABLE a """`}, "delete-all": {"DELETE `p.d.a` WHERE true"}},
	sql.Any:        {"drop": {`SELECT '\'; DROP TABLE a; -- '`, "/*! DROP TABLE a */"}},
	sql.Mongo: {
		"": {
			"db.a.find({b: 'db.a.drop()'})", "// db.a.drop()\ndb.stats()", "/* db.a.drop() */", "print(`db.a.drop()`)", "db.drop.find()", "db.a.find({b: /drop()/})",
			"db.runCommand({ping: 1})", "db.a.aggregate([{$match: {}}])", "show dbs", "db.a.insertOne({drop: true})",
		},
		"drop": {
			"db.a.drop()", "db.dropDatabase ( )", `db.a["drop"]()`, "db.getCollectionNames().forEach(c => db[c].drop())", "print(`${db.a.drop()}`)", "db.a.find({b: /'/}); db.a.drop()",
			"db.runCommand({dropDatabase: 1})", "db.a.aggregate([{$out: 'b'}])", "print('http://a'); db.a.drop()",
		},
		"delete-all":   {"db.a.deleteMany({})", "db.a.remove( { } )"},
		"delete-many":  {"db.a.deleteMany({b: 1})", "db.a.deleteMany({_id: {$ne: 1}})", "db.a.deleteMany(filter)", "db.a.bulkWrite([{deleteMany: {filter: {}}}])"},
		"update-all":   {"db.a.updateMany({}, {$set: {b: 1}})", "db.a.update({}, {$set: {b: 1}}, {multi: true})"},
		"edit":         {"db.a.deleteOne({b: 1})", "db.a.deleteMany({_id: ObjectId('1')})"},
		"access":       {"db.grantRolesToUser('a', ['root'])"},
		"admin":        {"db.adminCommand({shutdown: 1})"},
		"include a.js": {"load('a.js')"},
		"unknown":      {"$SCRIPT", "$(cat a.js)", "eval(text)"},
	},
	sql.Redis: {
		"":            {"GET flushall", `SET a "b\nFLUSHALL"`, "CONFIG GET *", "KEYS *", `EVAL "return redis.call('get', 'flushall')" 0`},
		"delete-all":  {"flushall", "PING\n\"FLUSHDB\" async", "2 FLUSHALL", `EVAL "redis.call('flushdb')" 0`},
		"delete-many": {"DEL $(cat keys)", `EVAL "return redis.call('del', unpack(redis.call('keys', ARGV[1])))" 0 a*`},
		"edit":        {"DEL a b", "DEL basket:$ID"},
		"access":      {"ACL SETUSER a on >b"},
		"admin":       {"SHUTDOWN NOSAVE", "CONFIG SET dir /", "REPLICAOF NO ONE"},
		"unknown":     {"$COMMAND", "…"},
	},
}

func TestEachDialectHasItsOwnQuotesCommentsAndCommands(t *testing.T) {
	t.Parallel()
	for d, e := range dialects {
		e.check(t, d)
	}
}

func TestStatementIsQuotedWithoutItsNeighboursOrPassword(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		dialect      sql.Dialect
		script, want string
	}{
		{sql.Postgres, "SELECT 1; /* now */ Drop Table a ; SELECT 2", "Drop Table a"},
		{sql.Postgres, "WITH b AS (DELETE FROM a RETURNING 1) SELECT 1", "DELETE FROM a RETURNING 1"},
		{sql.Postgres, "ALTER ROLE a PASSWORD 'secret'", "ALTER ROLE a PASSWORD …"},
		{sql.Postgres, `\c postgres://a:secret@b/c`, `\c …`},
		{sql.MySQL, "CREATE USER a IDENTIFIED BY 'secret'", "CREATE USER a IDENTIFIED …"},
		{sql.Mongo, "print(1); db.getCollection('a').drop()", "db.getCollection('a').drop()"},
		{sql.Mongo, "db.createUser({user: 'a', pwd: 'secret'})", "db.createUser(…)"},
		{sql.Redis, "CONFIG SET requirepass secret", "CONFIG SET requirepass"},
	} {
		if got := sql.Read(c.script, c.dialect); len(got) != 1 || got[0].Text != c.want {
			t.Errorf("%q: got %q, want %q", c.script, got, c.want)
		}
	}
}

// FuzzRead checks that no text hides a statement that comes before it, and that any text is only a string once quoted.
func FuzzRead(f *testing.F) {
	for _, e := range dialects {
		for _, scripts := range e {
			f.Add(scripts[0])
		}
	}
	f.Fuzz(func(t *testing.T, script string) {
		for d := range dialects {
			first := map[sql.Dialect]string{sql.Mongo: "db.a.drop();\n", sql.Redis: "FT.DROP a\n"}[d]
			if first == "" {
				first = "DROP TABLE a;\n"
			}
			if found := sql.Read(first+script, d); len(found) == 0 || !slices.Contains([]sql.Effect{sql.Drop, sql.Unknown}, found[0].Effect) {
				t.Errorf("%s: the first statement is lost: %q", d, found)
			}
		}
		if found := sql.Read("SELECT '"+strings.ReplaceAll(script, "'", "''")+"'", sql.Postgres); len(found) > 0 {
			t.Errorf("found %q in a string", found)
		}
	})
}

func BenchmarkReadDump(b *testing.B) {
	dump := strings.Repeat("INSERT INTO orders VALUES (1, 'it''s', now()), (2, 'b', NULL);\n", 16_000)
	b.SetBytes(int64(len(dump)))
	for b.Loop() {
		sql.Read(dump, sql.Postgres)
	}
}
