// Package identity knows who is speaking: people's accounts, clients' credentials, the challenges
// that grant them, and the host's own keys. It stores only hashes of secrets, and audits each change.
package identity

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/audit"
)

// Config is what a [Store] needs.
type Config struct {
	DB   *pgxpool.Pool
	Log  *audit.Log
	Keys *Keys
}

// A Store keeps identities in Postgres. It caches nothing, so a change holds at once on every replica.
type Store struct {
	db   *pgxpool.Pool
	log  *audit.Log
	keys *Keys
}

// New returns the store that is kept in cfg.DB.
func New(cfg Config) *Store {
	return &Store{db: cfg.DB, log: cfg.Log, keys: cfg.Keys}
}

// takeTurn makes changes to identities, which are rare and lock rows in differing orders, run one at a time.
func takeTurn(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('assent identities', 0))`)
	return err
}

// change runs a change to identities in a database transaction of its own.
func (s *Store) change(ctx context.Context, do func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		if err := takeTurn(ctx, tx); err != nil {
			return err
		}
		return do(tx)
	})
}

// endAccounts runs a statement that ends accounts and returns their person, channel and id,
// and audits each. It returns the accounts.
func (s *Store) endAccounts(ctx context.Context, tx pgx.Tx, reason, sql string, args ...any) ([]Account, error) {
	rows, _ := tx.Query(ctx, sql, args...)
	var (
		ended   []Account
		entries []audit.Entry
		a       Account
	)
	_, err := pgx.ForEachRow(rows, []any{&a.Person, &a.Channel, &a.ID}, func() error {
		ended, entries = append(ended, a), append(entries, a.entry("unenrolled", audit.System, reason))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ended, s.log.Append(ctx, tx, entries...)
}

// endCredentials runs a statement that ends credentials and returns their id, client and owner,
// and audits each. It returns how many there were.
func (s *Store) endCredentials(ctx context.Context, tx pgx.Tx, reason, sql string, args ...any) (int, error) {
	rows, _ := tx.Query(ctx, sql, args...)
	entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (audit.Entry, error) {
		e := audit.Entry{Event: "credential_revoked", Actor: audit.System, Reason: reason}
		err := row.Scan(&e.Credential, &e.Client, &e.Person)
		return e, err
	})
	if err != nil {
		return 0, err
	}
	return len(entries), s.log.Append(ctx, tx, entries...)
}
