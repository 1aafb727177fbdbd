// Package sql reads what a database client is given, and says which statements destroy data or change
// who has access. Besides SQL it reads the JavaScript of MongoDB's shell and the commands of Redis.
//
// It knows no schema and opens no file, so it cannot see what a trigger, a foreign key or a stored routine does,
// unless the same text defines the routine.
package sql

import (
	"slices"
	"strings"

	"assent/internal/wordlist"
)

// An Effect is what a statement does. Reading, inserting and creating have none.
type Effect string

// The effects, by the names that rules use.
const (
	// Drop removes or replaces a database, a table, a column or another object.
	Drop Effect = "drop"
	// DeleteAll and UpdateAll reach every row of a table.
	DeleteAll Effect = "delete-all"
	UpdateAll Effect = "update-all"
	// DeleteMany and UpdateMany reach the rows that fit a condition, which could be any number.
	DeleteMany Effect = "delete-many"
	UpdateMany Effect = "update-many"
	// Edit deletes or updates rows that it names one by one, by their keys.
	Edit Effect = "edit"
	// Access grants or revokes privileges, or changes a user.
	Access Effect = "access"
	// Admin stops or reconfigures the server, or breaks its replication.
	Admin Effect = "admin"
	// Unknown is a statement that is computed, or that runs another program.
	Unknown Effect = "unknown"

	// Include runs the statements of a file.
	Include Effect = "include"
	// Connect may direct the statements that follow to another database.
	Connect Effect = "connect"
)

// A Statement is one that has an effect.
type Statement struct {
	Effect Effect
	// Text is its source, less any password that it sets.
	Text string
	// File is what an Include names.
	File string
}

// maxNesting limits parentheses, and code within strings. Anything deeper is Unknown.
const maxNesting = 100

// Read returns the statements of a script that have an effect, in order. A shell variable may stand in
// the text for a name or a value. Where it stands for a whole statement, that is Unknown.
func Read(script string, d Dialect) []Statement {
	script = strings.TrimPrefix(script, "\ufeff")
	switch d {
	case Mongo:
		return readMongo(script)
	case Redis:
		return readRedis(script)
	case Any:
		found := Read(script, Postgres)
		seen := make(map[Statement]bool, len(found))
		for _, s := range found {
			seen[s] = true
		}
		return append(found, slices.DeleteFunc(Read(script, MySQL), func(s Statement) bool { return seen[s] })...)
	}
	r := reader{syntax: d.syntax(), routines: map[string][]Statement{}, temporary: map[string]bool{}, budget: 4*len(script) + 1<<16}
	r.script(script)
	return r.found
}

var among = wordlist.Among

// A Dialect is the language of one database and its usual client.
type Dialect string

// The dialects.
const (
	// Any finds what either Postgres or MySQL would do, for SQL whose database is not known.
	Any        Dialect = ""
	Postgres   Dialect = "postgres"
	MySQL      Dialect = "mysql"
	SQLite     Dialect = "sqlite"
	DuckDB     Dialect = "duckdb"
	SQLServer  Dialect = "sqlserver"
	Oracle     Dialect = "oracle"
	ClickHouse Dialect = "clickhouse"
	Cassandra  Dialect = "cassandra"
	Snowflake  Dialect = "snowflake"
	BigQuery   Dialect = "bigquery"
	Mongo      Dialect = "mongo"
	Redis      Dialect = "redis"
)

// A syntax is the lexical rules of one SQL dialect.
type syntax struct {
	dialect Dialect
	// stringQuotes and nameQuotes have the characters that open a string and a quoted name.
	stringQuotes, nameQuotes string
	// backslashQuotes has those within which a backslash escapes the next character.
	backslashQuotes string
	dollarQuotes    bool // $tag$...$tag$
	escapeStrings   bool // E'...'
	nestedComments  bool
	hashComments    bool
	slashComments   bool
	// separators has the words that end a statement when they are alone on a line.
	separators string
	// transactional is set if a rollback undoes every change to tables, whatever their kind.
	transactional bool
}

func (d Dialect) syntax() syntax {
	s := syntax{dialect: d, stringQuotes: `'`, nameQuotes: `"`}
	switch d {
	case Postgres, DuckDB:
		s.dollarQuotes, s.escapeStrings, s.nestedComments, s.transactional = true, true, true, true
	case MySQL:
		s.stringQuotes, s.nameQuotes, s.backslashQuotes, s.hashComments = `'"`, "`", `'"`, true
	case SQLite:
		s.nameQuotes, s.separators, s.transactional = "\"`[", "GO /", true
	case SQLServer:
		s.nameQuotes, s.separators, s.nestedComments = `"[`, "GO", true
	case Oracle:
		s.separators = "/"
	case ClickHouse:
		s.nameQuotes, s.backslashQuotes = "\"`", "'\"`"
		s.dollarQuotes, s.nestedComments, s.hashComments, s.slashComments = true, true, true, true
	case Cassandra:
		s.dollarQuotes, s.slashComments = true, true
	case Snowflake:
		s.backslashQuotes, s.dollarQuotes, s.slashComments = `'`, true, true
	case BigQuery:
		s.stringQuotes, s.nameQuotes, s.backslashQuotes, s.hashComments = `'"`, "`", "'\"`", true
	}
	return s
}
