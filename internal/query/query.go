// Package query builds one SQL statement from parts that different packages write. Each table's SQL can then
// stay in the package that owns it, at no cost in round trips.
package query

import (
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A Builder is a SELECT of one row, with any number of WITH clauses. Its zero value is ready for use.
type Builder struct {
	with, columns []string
	args, targets []any
}

// Arg adds an argument, and returns its placeholder.
func (b *Builder) Arg(value any) string {
	b.args = append(b.args, value)
	return "$" + strconv.Itoa(len(b.args))
}

// Args adds several, and returns their placeholders with commas between.
func (b *Builder) Args(values ...any) string {
	placeholders := make([]string, len(values))
	for i, value := range values {
		placeholders[i] = b.Arg(value)
	}
	return strings.Join(placeholders, ", ")
}

// With adds a WITH clause. Postgres runs one that writes whether or not anything refers to its name.
func (b *Builder) With(name, sql string) { b.with = append(b.with, name+" AS ("+sql+")") }

// Select adds columns, which [Builder.Run] scans into targets.
func (b *Builder) Select(columns string, targets ...any) {
	b.columns, b.targets = append(b.columns, columns), append(b.targets, targets...)
}

// A Database is a pool, a connection or a transaction.
type Database interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Run runs the statement, with rest after its columns. It gives [pgx.ErrNoRows] if there is no row.
func (b *Builder) Run(ctx context.Context, db Database, rest string) error {
	sql := "SELECT " + strings.Join(b.columns, ", ") + " " + rest
	if len(b.with) > 0 {
		sql = "WITH " + strings.Join(b.with, ", ") + " " + sql
	}
	return db.QueryRow(ctx, sql, b.args...).Scan(b.targets...)
}
