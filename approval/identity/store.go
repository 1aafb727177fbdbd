// Package identity knows who is speaking: people's accounts, clients' credentials, the challenges
// that grant them, and the host's own keys. It stores only hashes of secrets, and audits each change.
//
// Every row that gives access is authenticated, and one that was altered gives none. The tables people
// and clients are not: they only mirror the policy, which is asked again wherever it matters.
package identity

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"assent/approval/passkey"
	"assent/approval/rowauth"
	"assent/audit"
)

// A Querier is a pool, a connection or a database transaction.
type Querier = rowauth.Querier

// Config is what a [Store] needs.
type Config struct {
	DB   *pgxpool.Pool
	Log  *audit.Log
	Keys *Keys
	Rows *rowauth.Authenticator
	// Site is where passkeys work. A command needs none.
	Site passkey.Site
}

// A Store keeps identities in Postgres. It caches nothing, so a change applies at once on every replica.
type Store struct {
	db   *pgxpool.Pool
	log  *audit.Log
	keys *Keys
	site passkey.Site

	accounts    *rowauth.Table[accountRow]
	devices     *rowauth.Table[deviceRow]
	credentials *rowauth.Table[credentialRow]
	challenges  *rowauth.Table[challengeRow]
	sessions    *rowauth.Table[sessionRow]
	publicURL   *rowauth.Table[publicURLRow]
}

// New returns the store that is kept in cfg.DB.
func New(cfg Config) *Store {
	return &Store{
		db: cfg.DB, log: cfg.Log, keys: cfg.Keys, site: cfg.Site,
		devices:     rowauth.NewTable(cfg.Rows, deviceSchema),
		accounts:    rowauth.NewTable(cfg.Rows, accountSchema),
		credentials: rowauth.NewTable(cfg.Rows, credentialSchema),
		challenges:  rowauth.NewTable(cfg.Rows, challengeSchema),
		sessions:    rowauth.NewTable(cfg.Rows, sessionSchema),
		publicURL:   rowauth.NewTable(cfg.Rows, publicURLSchema),
	}
}

// lock makes changes to identities, which are rare and lock rows in differing orders, run one at a time.
func lock(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('assent identities', 0))`)
	return err
}

// change runs a change to identities in a database transaction of its own. What names it in the error.
func (s *Store) change(ctx context.Context, what string, do func(pgx.Tx) error) error {
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		if err := lock(ctx, tx); err != nil {
			return err
		}
		return do(tx)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// changeFor is [Store.change] with a result, which it returns only once the change is committed.
func changeFor[T any](ctx context.Context, s *Store, what string, do func(pgx.Tx) (T, error)) (result T, err error) {
	err = s.change(ctx, what, func(tx pgx.Tx) error {
		result, err = do(tx)
		return err
	})
	if err != nil {
		return *new(T), err
	}
	return result, nil
}

// ifNoRow gives a missing row the error that callers know it by.
func ifNoRow(err, instead error) error {
	if errors.Is(err, rowauth.ErrNoRow) {
		return instead
	}
	return err
}
