package rowauth

import (
	"context"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// ErrNoRow means that no authentic row matches.
var ErrNoRow = errors.New("no such row")

// A Schema says how a T is stored. Its table also has the column mac.
type Schema[T any] struct {
	Table string
	// Key is the primary key. The MAC covers it and Signed. Unsigned columns decide nothing, so plain
	// SQL may change them. Adding to Key or Signed invalidates every stored MAC.
	Key, Signed, Unsigned []string
	// Fields returns a pointer for each of those columns, in order. A jsonb column is a [json.RawMessage].
	Fields func(*T) []any
	// Name identifies a row in a report. It must contain no secret.
	Name func(*T) string
}

// A Table reads and writes authenticated rows.
type Table[T any] struct {
	schema  Schema[T]
	auth    *Authenticator
	columns string
	upsert  string
}

// NewTable adds a table to an authenticator.
func NewTable[T any](a *Authenticator, s Schema[T]) *Table[T] {
	columns := slices.Concat(s.Key, s.Signed, s.Unsigned, []string{"mac"})
	var params, updates []string
	for i, column := range columns {
		params = append(params, fmt.Sprint("$", i+1))
		if i >= len(s.Key) {
			updates = append(updates, column+" = excluded."+column)
		}
	}
	t := &Table[T]{schema: s, auth: a, columns: strings.Join(columns, ", ")}
	t.upsert = fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s) ON CONFLICT (%s) DO UPDATE SET %s`,
		s.Table, t.columns, strings.Join(params, ", "), strings.Join(s.Key, ", "), strings.Join(updates, ", "))
	a.tables = append(a.tables, t)
	return t
}

// A Row is a row as read from the database, before [Table.Check] has authenticated it.
type Row[T any] struct {
	Unchecked T
	MAC       []byte
}

// Columns lists what [Table.Targets] scans, for a query that also reads other things.
func (t *Table[T]) Columns() string { return t.columns }

// Targets returns where to scan [Table.Columns].
func (t *Table[T]) Targets(r *Row[T]) []any {
	targets := append(t.schema.Fields(&r.Unchecked), &r.MAC)
	for i, target := range targets {
		if text, ok := target.(*json.RawMessage); ok {
			targets[i] = (*[]byte)(text) // or pgx would parse it, only to copy it
		}
	}
	return targets
}

// Check returns a row if the host wrote it. Otherwise it reports the row, and returns an [AlteredError].
func (t *Table[T]) Check(r Row[T]) (checked T, err error) {
	if t.authentic(&r) {
		return r.Unchecked, nil
	}
	altered := t.altered(&r)
	t.auth.reject(altered)
	return checked, altered
}

func (t *Table[T]) authentic(r *Row[T]) bool {
	want, err := t.MAC(&r.Unchecked)
	return err == nil && hmac.Equal(want, r.MAC)
}

func (t *Table[T]) altered(r *Row[T]) AlteredError {
	return AlteredError{Table: t.schema.Table, Row: fmt.Sprintf("%.128s", t.schema.Name(&r.Unchecked))}
}

// MAC returns the value of a row's mac column, for a statement that [Table.Queue] does not cover.
func (t *Table[T]) MAC(row *T) ([]byte, error) {
	return t.auth.mac(t.schema.Table, t.schema.Fields(row)[:len(t.schema.Key)+len(t.schema.Signed)])
}

// Unchecked returns the rows that meet an SQL condition, which may end in an order or a locking clause.
func (t *Table[T]) Unchecked(ctx context.Context, db Querier, condition string, args ...any) ([]Row[T], error) {
	rows, _ := db.Query(ctx, t.Query(condition), args...)
	return pgx.CollectRows(rows, t.Scan)
}

// Query returns a statement whose rows [Table.Scan] reads.
func (t *Table[T]) Query(condition string) string {
	return `SELECT ` + t.columns + ` FROM ` + t.schema.Table + ` WHERE ` + condition
}

// Scan reads one row of a [Table.Query].
func (t *Table[T]) Scan(row pgx.CollectableRow) (r Row[T], err error) {
	err = row.Scan(t.Targets(&r)...)
	return r, err
}

// Select is [Table.Unchecked] for the authentic rows. It reports the others, and leaves them out.
func (t *Table[T]) Select(ctx context.Context, db Querier, condition string, args ...any) ([]T, error) {
	rows, err := t.Unchecked(ctx, db, condition, args...)
	return t.Authentic(rows), err
}

// Authentic keeps the rows that pass [Table.Check].
func (t *Table[T]) Authentic(rows []Row[T]) (authentic []T) {
	for _, r := range rows {
		if checked, err := t.Check(r); err == nil {
			authentic = append(authentic, checked)
		}
	}
	return authentic
}

// Find returns the first of [Table.Select] that also passes match, or [ErrNoRow].
func (t *Table[T]) Find(ctx context.Context, db Querier, match func(T) bool, condition string, args ...any) (found T, err error) {
	rows, err := t.Select(ctx, db, condition, args...)
	if err != nil {
		return found, err
	}
	if i := slices.IndexFunc(rows, match); i >= 0 {
		return rows[i], nil
	}
	return found, ErrNoRow
}

// Queue adds to batch a statement that inserts or replaces each row.
func (t *Table[T]) Queue(batch *pgx.Batch, rows ...T) error {
	for _, row := range rows {
		mac, err := t.MAC(&row)
		if err != nil {
			return fmt.Errorf("sign a row of %s: %w", t.schema.Table, err)
		}
		batch.Queue(t.upsert, append(values(t.schema.Fields(&row)), mac)...)
	}
	return nil
}

// Save inserts or replaces rows.
func (t *Table[T]) Save(ctx context.Context, db Querier, rows ...T) error {
	var batch pgx.Batch
	if err := t.Queue(&batch, rows...); err != nil || len(rows) == 0 {
		return err
	}
	return db.SendBatch(ctx, &batch).Close()
}

func values(pointers []any) []any {
	for i, pointer := range pointers {
		pointers[i] = reflect.ValueOf(pointer).Elem().Interface()
	}
	return pointers
}

func (t *Table[T]) adopt(ctx context.Context, db Querier) error {
	return t.sign(ctx, db, `mac IS NULL`, func(*Row[T]) bool { return true })
}

func (t *Table[T]) takeOver(ctx context.Context, db Querier, old *Authenticator) error {
	before := &Table[T]{schema: t.schema, auth: old}
	return t.sign(ctx, db, `true`, before.authentic)
}

// sign gives a MAC to the rows that meet an SQL condition and are vouched for, a page at a time, in key order.
func (t *Table[T]) sign(ctx context.Context, db Querier, condition string, vouched func(*Row[T]) bool) error {
	const pageSize = 1000
	n := len(t.schema.Key)
	key, params := strings.Join(t.schema.Key, ", "), "$1"
	for i := 2; i <= n; i++ {
		params += fmt.Sprint(", $", i)
	}
	update := fmt.Sprintf(`UPDATE %s SET mac = $%d WHERE (%s) = (%s)`, t.schema.Table, n+1, key, params)
	var last []any
	for after := "true"; ; after = fmt.Sprintf(`(%s) > (%s)`, key, params) {
		rows, err := t.Unchecked(ctx, db, fmt.Sprintf(`%s AND %s ORDER BY %s LIMIT %d`, condition, after, key, pageSize), last...)
		if err != nil || len(rows) == 0 {
			return err
		}
		var batch pgx.Batch
		for _, r := range rows {
			if last = values(t.schema.Fields(&r.Unchecked)[:n:n]); !vouched(&r) {
				continue
			}
			mac, err := t.MAC(&r.Unchecked)
			if err != nil {
				return err
			}
			batch.Queue(update, append(last, mac)...)
		}
		if err := db.SendBatch(ctx, &batch).Close(); err != nil {
			return err
		}
	}
}

func (t *Table[T]) verify(ctx context.Context, db Querier) error {
	rows, _ := db.Query(ctx, t.Query(`true`))
	defer rows.Close()
	for rows.Next() {
		r, err := t.Scan(rows)
		if err != nil {
			return err
		}
		if !t.authentic(&r) {
			return t.altered(&r)
		}
	}
	return rows.Err()
}
