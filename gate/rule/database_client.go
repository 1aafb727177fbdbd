package rule

import (
	"slices"
	"strings"

	"assent/approval/client"
	"assent/approval/policy/pattern"
	"assent/gate/shell"
	"assent/gate/sql"
)

// A databaseProgram is how a program is told its database, and what to run there. Lists of flags and
// variables have spaces between their items.
type databaseProgram struct {
	names pattern.Choice
	// subcommand has the first operands, if the rest is true of only one subcommand.
	subcommand string
	dialect    sql.Dialect
	style      string

	// scripts are the flags that take statements, and files those that name a file of them.
	scripts, files string
	// hosts and databases name those, or give a connection string. So do the variables.
	hosts, databases               string
	hostVariable, databaseVariable string
	// valued has the other flags that take a value.
	valued string
	// first is what the first operand is, and rest what the others are.
	first, rest operandRole
	// local is set if the database is a file, and in memory if none is named.
	local bool
}

type operandRole int

const (
	otherOperand operandRole = iota
	hostOperand
	databaseOperand
	scriptOperand
	fileOperand
	commandOperands // together they are one command of Redis
)

const (
	postgresValued = "-p -U --port --username"
	mysqlValued    = "-u -p -P -S --user --port --socket"
	mongoValued    = "-u -p --port --username --password --authenticationDatabase --authenticationMechanism"
	sqliteValued   = "-separator -newline -nullvalue -vfs -maxsize -mmap -nonce -escape"
)

var databasePrograms = []databaseProgram{
	{
		names: "psql|pgcli|ysqlsh", dialect: sql.Postgres, style: client.Bundled, scripts: "-c --com*", files: "-f --fil*", first: databaseOperand,
		hosts: "-h --host", databases: "-d --dbname", hostVariable: "PGHOST", databaseVariable: "PGDATABASE",
		valued: postgresValued + " -v -o -L -F -P -R -T --set --variable --output --log-file --field-separator --pset",
	},
	{names: "dropdb", style: client.Bundled, hosts: "-h --host", hostVariable: "PGHOST", valued: postgresValued + " --maintenance-db", first: databaseOperand},
	{names: "dropuser|createuser|pg_restore|pgbench|vacuumlo", style: client.Bundled, hosts: "-h --host", databases: "-d --dbname", hostVariable: "PGHOST", valued: postgresValued},
	{names: "cockroach", subcommand: "sql", dialect: sql.Postgres, scripts: "-e --execute", files: "-f --file", hosts: "--host --url", databases: "-d --database"},
	{
		names: "mysql|mariadb|mycli|mysqlsh", dialect: sql.MySQL, style: client.Bundled, scripts: "-e --exec* --init-command", files: "--file", first: databaseOperand,
		hosts: "-h --host --uri", databases: "-D --database", hostVariable: "MYSQL_HOST", valued: mysqlValued,
	},
	{names: "mysqladmin|mariadb-admin|mysqlimport|mariadb-import", style: client.Bundled, hosts: "-h --host", hostVariable: "MYSQL_HOST", valued: mysqlValued},
	{
		names: "sqlite3|sqlite|sqlcipher", dialect: sql.SQLite, style: client.SingleDash, scripts: "-cmd", files: "-init", valued: sqliteValued,
		first: databaseOperand, rest: scriptOperand, local: true,
	},
	{names: "litecli", dialect: sql.SQLite, scripts: "-e --execute", databases: "-D --database", first: databaseOperand, local: true},
	{names: "sqlite-utils", dialect: sql.SQLite, first: databaseOperand, rest: scriptOperand},
	{
		names: "duckdb", dialect: sql.DuckDB, style: client.SingleDash, scripts: "-c -s -cmd", files: "-f -init", valued: sqliteValued,
		first: databaseOperand, rest: scriptOperand, local: true,
	},
	{
		names: "mongosh|mongo", dialect: sql.Mongo, style: client.SingleDash, scripts: "--eval -e", files: "-f --file", hosts: "--host",
		valued: mongoValued, first: databaseOperand, rest: fileOperand,
	},
	{names: "mongorestore|mongoimport|mongofiles", hosts: "-h --host --uri", databases: "-d --db", valued: mongoValued},
	{
		names: "redis-cli|valkey-cli|keydb-cli|iredis", dialect: sql.Redis, style: client.SingleDash, files: "--eval", hosts: "-h -u --url", first: commandOperands,
		valued: "-p -s -a -n -r -i -d -D -t -X --user --pass --sni --cacert --cacertdir --cert --key --tls-ciphers --pattern --count --rdb --pipe-timeout --show-pushes",
	},
	{names: "sqlcmd|osql", dialect: sql.SQLServer, style: client.Bundled, scripts: "-Q -q --query", files: "-i --input-file", hosts: "-S --server", databases: "-d", hostVariable: "SQLCMDSERVER", valued: "-U -P -o -v -s -h"},
	{names: "invoke-sqlcmd", dialect: sql.SQLServer, style: client.SingleDash, scripts: "-Query", files: "-InputFile", hosts: "-ServerInstance", databases: "-Database", valued: "-Username -Password", first: scriptOperand},
	{names: "sqlplus", dialect: sql.Oracle, style: client.SingleDash, rest: scriptOperand},
	{names: "clickhouse|clickhouse-client", dialect: sql.ClickHouse, style: client.Bundled, scripts: "-q --query", files: "--queries-file", hosts: "-h --host", databases: "-d --database", valued: "-u --user --password"},
	{names: "cqlsh|ycqlsh", dialect: sql.Cassandra, style: client.Bundled, scripts: "-e --execute", files: "-f --file", databases: "-k --keyspace", valued: "-u -p --username --password", first: hostOperand},
	{names: "snowsql", dialect: sql.Snowflake, style: client.Bundled, scripts: "-q --query", files: "-f --filename", hosts: "-a --accountname -c --connection", databases: "-d --dbname"},
	{names: "snow", subcommand: "sql", dialect: sql.Snowflake, scripts: "-q --query", files: "-f --filename", hosts: "--account -c --connection", databases: "--database"},
	{names: "bq", subcommand: "query", dialect: sql.BigQuery, hosts: "--project_id", valued: "--location --format -n --max_rows --parameter --destination_table", first: scriptOperand, rest: scriptOperand},
	{names: "usql", scripts: "-c --command", files: "-f --file", first: databaseOperand},
	{names: "trino|presto", scripts: "--execute", files: "-f --file", hosts: "--server", databases: "--catalog"},
	{names: "spark-sql|hive|beeline", dialect: sql.BigQuery, scripts: "-e", files: "-f", hosts: "-u", databases: "--database"},
	{names: "influx", style: client.SingleDash, scripts: "-execute", hosts: "-host", databases: "-database"},
	{names: "wrangler", subcommand: "d1 execute", dialect: sql.SQLite, scripts: "--command", files: "--file", first: databaseOperand},
	{names: "turso", subcommand: "db shell", dialect: sql.SQLite, first: databaseOperand, rest: scriptOperand},
	{names: "pscale", subcommand: "shell", dialect: sql.MySQL, first: databaseOperand},
	{names: "heroku", subcommand: "pg:psql", dialect: sql.Postgres, scripts: "-c --command", files: "-f --file", hosts: "-a --app"},
	{names: "prisma", subcommand: "db execute", files: "--file", hosts: "--url", hostVariable: "DATABASE_URL"},
	{names: "supabase", subcommand: "db query", dialect: sql.Postgres, files: "-f --file", hosts: "--db-url", first: scriptOperand},
	{names: "aws", subcommand: "rds-data execute-statement", scripts: "--sql", databases: "--database", valued: "--profile --region"},
	{names: "aws", subcommand: "redshift-data execute-statement", scripts: "--sql", databases: "--database", valued: "--profile --region"},
	{names: "aws", subcommand: "athena start-query-execution", scripts: "--query-string", valued: "--profile --region"},
	{names: "gcloud", subcommand: "spanner databases execute-sql", dialect: sql.BigQuery, scripts: "--sql", hosts: "--instance", first: databaseOperand},
}

// A databaseCall is a command, read as its database program would read it.
type databaseCall struct {
	*invocation
	databaseProgram
	// arguments are the operands after the subcommand.
	arguments []shell.Word
	// typed is the whole command.
	typed []shell.Word
}

// asDatabaseCall reads a command afresh, so that a rule need not say which flags take values.
func asDatabaseCall(s Subject) (databaseCall, bool) {
	program, typed := programName(s.Command.Args[0].Text), s.Command.Args
	if pattern.Choice("mysql*|mariadb*|mycli").Matches(program) { // alone, -p asks for the password
		s.Command.Args = slices.DeleteFunc(slices.Clone(s.Command.Args), func(w shell.Word) bool { return w.Text == "-p" })
	}
	for _, p := range databasePrograms {
		if !p.names.Matches(program) {
			continue
		}
		valued := strings.Fields(strings.Join([]string{p.scripts, p.files, p.hosts, p.databases, p.valued}, " "))
		c := &invocation{Subject: s, usage: client.Usage{Valued: valued, Style: p.style}}
		if subcommand, operands := strings.Fields(p.subcommand), c.operands(); StartsWith(operands, subcommand) {
			return databaseCall{c, p, operands[len(subcommand):], typed}, true
		}
	}
	return databaseCall{}, false
}

// given returns the values of a list of flags, and then the operands that have a role.
func (d databaseCall) given(flags string, role operandRole) []shell.Word {
	words := d.values(strings.Fields(flags)...)
	for i, operand := range d.arguments {
		has := d.rest
		if i == 0 && (d.dialect != sql.Mongo || !strings.HasSuffix(operand.Text, ".js")) {
			has = d.first
		}
		if has == role {
			words = append(words, operand)
		}
	}
	return words
}
