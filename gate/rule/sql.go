package rule

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"assent/approval/policy/pattern"
	"assent/gate/shell"
	"assent/gate/sql"
	"assent/internal/smallfile"
)

// What is beyond these limits counts as unknown.
const (
	maxSQLBytes = 8 << 20 // in all the files of one command
	maxSQLFiles = 1000
)

// findSQL returns the statements of these kinds that a command or a tool is given.
// One that is unknown may be of any kind.
func findSQL(ctx context.Context, c *invocation, kinds pattern.Choice) (statements []string, found certainty) {
	for _, s := range statementsOf(ctx, c.Subject) {
		switch {
		case s.Effect == sql.Connect:
		case s.Effect == sql.Unknown:
			if c.program() != "" || kinds.Matches(string(sql.Unknown)) {
				statements, found = append(statements, s.Text), max(found, maybe)
			}
		case kinds.Matches(string(s.Effect)):
			statements, found = append(statements, s.Text), yes
		}
	}
	return slices.DeleteFunc(statements, func(text string) bool { return text == "" }), found
}

// statementsOf returns the statements with an effect that a subject is given. Input that cannot be
// read is an unknown statement with no text.
func statementsOf(ctx context.Context, s Subject) []sql.Statement {
	if len(s.Command.Args) == 0 {
		return toolStatements(s)
	}
	call, ok := asDatabaseCall(s)
	if !ok && slices.ContainsFunc(databasePrograms, func(p databaseProgram) bool { return p.names.Matches(programName(s.Command.Args[0].Text)) }) {
		return nil // another of its subcommands
	}
	if !ok { // a user's rule names it, so any argument may be SQL
		call = databaseCall{invocation: &invocation{Subject: s}, arguments: s.Command.Args[1:]}
		call.first, call.rest = scriptOperand, scriptOperand
	}
	r := sqlInput{databaseCall: call, bytesLeft: maxSQLBytes}
	r.read(ctx)
	return r.found
}

// An sqlInput collects the statements of one command from its arguments, its files and its input.
type sqlInput struct {
	databaseCall
	found                []sql.Statement
	bytesLeft, filesRead int
}

func (r *sqlInput) read(ctx context.Context) {
	scripts, files := r.given(r.scripts, scriptOperand), r.given(r.files, fileOperand)
	for _, script := range scripts {
		if name, ok := printedFile(script); ok {
			r.file(ctx, name, r.Command.Dir)
		} else {
			r.script(ctx, script.Text, r.Command.Dir)
		}
	}
	usesStdin := len(scripts)+len(files) == 0 || r.has("-cmd", "-init", "--init-command")
	for _, file := range files {
		switch {
		case file.Text == "-" || file.Text == "/dev/stdin":
			usesStdin = true
		case file.Literal:
			r.file(ctx, file.Text, r.Command.Dir)
		default:
			r.unreadable()
		}
	}
	switch {
	case r.first == commandOperands && len(r.arguments) > 0 && len(files) == 0:
		r.redisCommand()
	case usesStdin && r.Command.Stdin != nil:
		r.script(ctx, r.Command.Stdin.Text, r.Command.Dir)
	case usesStdin && r.Command.StdinFile != "":
		r.localFile(ctx, r.Command.StdinFile)
	}
}

func (r *sqlInput) redisCommand() {
	words := make([]string, len(r.arguments))
	for i, w := range r.arguments {
		words[i] = w.Text
	}
	r.found = append(r.found, sql.RedisCommand(words)...)
}

// printedFile returns the file of an argument that is just $(cat FILE).
func printedFile(w shell.Word) (string, bool) {
	name, opened := strings.CutPrefix(w.Text, "$(cat ")
	name, closed := strings.CutSuffix(name, ")")
	return name, !w.Literal && opened && closed && !strings.ContainsAny(name, " $`'\"*?[~|;&()")
}

func (r *sqlInput) unreadable() { r.found = append(r.found, sql.Statement{Effect: sql.Unknown}) }

// script reads statements and the files that they include. folder is that of the file which has them.
func (r *sqlInput) script(ctx context.Context, text, folder string) {
	for _, s := range readSQL(text, r.dialect) {
		switch {
		case s.Effect != sql.Include:
			r.found = append(r.found, s)
		case strings.HasPrefix(s.Text, `\ir`), strings.HasPrefix(s.Text, `\include_relative`), strings.HasPrefix(s.Text, "@@"):
			r.file(ctx, s.File, folder)
		default:
			r.file(ctx, s.File, r.Command.Dir)
		}
	}
}

// file reads a file that the client opens, on the machine where that runs.
func (r *sqlInput) file(ctx context.Context, name, folder string) {
	switch {
	case r.Command.Host != "" || r.Command.Container != "" || folder == "" && !filepath.IsAbs(name):
		r.unreadable()
	case filepath.IsAbs(name):
		r.localFile(ctx, name)
	default:
		r.localFile(ctx, filepath.Join(folder, name))
	}
}

func (r *sqlInput) localFile(ctx context.Context, path string) {
	if r.filesRead++; r.filesRead > maxSQLFiles || r.bytesLeft < 0 || ctx.Err() != nil || mayHaveWritten(r.Earlier, path) {
		r.unreadable()
		return
	}
	data, err := smallfile.ReadRegular(path, maxSQLBytes)
	r.bytesLeft -= len(data)
	switch text := string(data); {
	case err != nil, strings.Contains(text, "\x00"): // an archive, or UTF-16
		r.unreadable()
	case r.dialect == sql.Redis && r.has("--eval"):
		r.found = append(r.found, sql.RedisLua(text)...)
	default:
		r.script(ctx, text, filepath.Dir(path))
	}
}

// mayHaveWritten reports whether any of these commands may change a file, or a folder that it is in.
func mayHaveWritten(commands []shell.Command, file string) bool {
	return slices.ContainsFunc(commands, func(c shell.Command) bool {
		return slices.ContainsFunc(c.Writes, func(written string) bool {
			written = strings.ReplaceAll(filepath.ToSlash(written), "|", "*")
			return pattern.Choice(written + "|" + written + "/*").Matches(filepath.ToSlash(file))
		})
	})
}

// An sqlReading is the result of [sql.Read], with its arguments.
type sqlReading struct {
	text       string
	dialect    sql.Dialect
	statements []sql.Statement
}

// longestReading caches the largest script, so that a dump is not parsed again for each rule.
var longestReading atomic.Pointer[sqlReading]

func readSQL(text string, dialect sql.Dialect) []sql.Statement {
	known := longestReading.Load()
	if known != nil && known.dialect == dialect && known.text == text {
		return known.statements
	}
	statements := sql.Read(text, dialect)
	if known == nil || len(text) >= len(known.text) {
		longestReading.Store(&sqlReading{text, dialect, statements})
	}
	return statements
}

// toolStatements reads the fields of a tool's input that have SQL. A field such as "query" may just as
// well be a search, so it counts only if the tool's name is that of a database tool.
func toolStatements(s Subject) (found []sql.Statement) {
	const (
		databaseTools = pattern.Choice("*sql*|*postgres*|*db*|*database*|*supabase*|*neon*|*snowflake*|*clickhouse*|*oracle*|*mongo*|*redis*|*query*|*execute*|*migration*")
		searchTools   = pattern.Choice("*search*|*doc*|*graphql*")
	)
	fields := pattern.Choice("sql|sql_*|sqlQuery|sqlStatement*|*_sql|*.sql|statement|statements|*.statement|*.statements|ddl")
	if databaseTools.Matches(s.Tool) && !searchTools.Matches(s.Tool) {
		fields += "|query|queries|*.query|q|command|script"
	}
	dialect := sql.Any
	for _, d := range []sql.Dialect{sql.Postgres, sql.MySQL, sql.SQLite, sql.DuckDB, sql.SQLServer, sql.ClickHouse, sql.Snowflake, sql.BigQuery, sql.Mongo, sql.Redis} {
		if strings.Contains(strings.ToLower(s.Tool), string(d)) {
			dialect = d
		}
	}
	for _, text := range inputValues(s.Input, fields) {
		found = append(found, readSQL(text, dialect)...)
	}
	return found
}
