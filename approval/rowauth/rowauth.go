// Package rowauth authenticates database rows under a key that Postgres never sees, so that someone
// with access to the database alone can damage or remove a row, but cannot forge one that the host accepts.
//
// A MAC proves that the host once wrote a row. It does not prove that the row is the newest version,
// or that it meets a query's condition: check in Go whatever grants access.
package rowauth

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
)

// maxRejected bounds the memory and the audit entries that a table full of altered rows can cost.
const maxRejected = 1000

// A Querier is a pool, a connection or a database transaction.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

// An AlteredError names a row that the host did not write as it stands.
type AlteredError struct {
	Table string
	// Row tells a person which row it is. It comes from the row, so it may be anything.
	Row string
}

func (e AlteredError) Error() string {
	return fmt.Sprintf("the row of %s for %q was edited or added in the database: this host did not write it", e.Table, e.Row)
}

// An Authenticator signs and checks the rows of all of a host's tables.
type Authenticator struct {
	key    []byte
	log    *slog.Logger
	tables []table

	mu         sync.Mutex
	rejected   map[AlteredError]bool
	unreported []AlteredError
}

// table is what all kinds of [Table] have in common.
type table interface {
	adopt(ctx context.Context, db Querier) error
	takeOver(ctx context.Context, db Querier, old *Authenticator) error
	verify(ctx context.Context, db Querier) error
}

// New returns an authenticator with no tables. It logs each altered row once.
func New(key []byte, log *slog.Logger) *Authenticator {
	return &Authenticator{key: key, log: log, rejected: map[AlteredError]bool{}}
}

// Adopt signs every row that has no MAC, and so vouches for whatever is in it. It may be repeated.
func (a *Authenticator) Adopt(ctx context.Context, db Querier) error {
	for _, t := range a.tables {
		if err := t.adopt(ctx, db); err != nil {
			return fmt.Errorf("authenticate stored rows: %w", err)
		}
	}
	return nil
}

// TakeOver gives each row that was authentic under an old key a MAC under this one. An altered row stays altered.
func (a *Authenticator) TakeOver(ctx context.Context, db Querier, oldKey []byte) error {
	for _, t := range a.tables {
		if err := t.takeOver(ctx, db, New(oldKey, a.log)); err != nil {
			return fmt.Errorf("give the rows new MACs: %w", err)
		}
	}
	return nil
}

// Verify reads every row, in constant memory, and returns an [AlteredError] for the first that was altered.
func (a *Authenticator) Verify(ctx context.Context, db Querier) error {
	for _, t := range a.tables {
		if err := t.verify(ctx, db); err != nil {
			return err
		}
	}
	return nil
}

// Report calls record with the altered rows found since its last success, if there are any. They are found inside
// database transactions that then roll back, so they cannot be audited at once.
func (a *Authenticator) Report(record func([]AlteredError) error) error {
	a.mu.Lock()
	altered := a.unreported
	a.unreported = nil
	a.mu.Unlock()
	if len(altered) == 0 {
		return nil
	}
	err := record(altered)
	if err != nil {
		a.mu.Lock()
		a.unreported = append(altered, a.unreported...)
		a.mu.Unlock()
	}
	return err
}

func (a *Authenticator) reject(e AlteredError) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.rejected[e] || len(a.rejected) >= maxRejected {
		return
	}
	a.rejected[e], a.unreported = true, append(a.unreported, e)
	a.log.Error("a row was altered in the database, and is not used: run assent audit verify", "table", e.Table, "row", e.Row)
}

// mac covers a table's name and a row's values, as one JSON array in canonical form. Stored MACs
// depend on that form, so it must not change.
func (a *Authenticator) mac(table string, fields []any) ([]byte, error) {
	values := append([]any{table}, fields...)
	for i, value := range values {
		switch value := value.(type) { // Postgres keeps neither a time's zone nor its nanoseconds
		case *time.Time:
			values[i] = value.UnixMicro()
		case *zeronull.Timestamptz:
			values[i] = time.Time(*value).UnixMicro()
		}
	}
	text, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	// Nor does jsonb keep spacing, escapes or the order of keys.
	canonical := jsontext.Value(text)
	if err := canonical.Format(jsontext.ReorderRawObjects(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true)); err != nil {
		return nil, err
	}
	h := hmac.New(sha256.New, a.key)
	h.Write(append(canonical, '\n'))
	return h.Sum(nil), nil
}
