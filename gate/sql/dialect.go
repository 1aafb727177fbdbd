package sql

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
