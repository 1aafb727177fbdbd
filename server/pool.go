package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// poolSize holds unless the database's URL sets pool_max_conns.
	poolSize = 16
	// minPoolSize leaves room for work that holds one connection while it takes another, as a migration does.
	minPoolSize = 4
)

// newPool uses only the connections that pass check, unless that is nil.
func newPool(ctx context.Context, url string, check func(context.Context, *pgx.Conn) error) (*pgxpool.Pool, error) {
	cfg, err := poolConfig(url)
	if err != nil {
		return nil, err
	}
	return openPool(ctx, cfg, check)
}

func openPool(ctx context.Context, cfg *pgxpool.Config, check func(context.Context, *pgx.Conn) error) (*pgxpool.Pool, error) {
	cfg.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		// The row locks in approval rely on each statement seeing what was committed before it.
		if _, err := conn.Exec(ctx, `SET default_transaction_isolation = 'read committed'`); err != nil || check == nil {
			return err
		}
		return check(ctx, conn)
	}
	db, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("connect to Postgres: %w", err)
	}
	if err := requireVersion(ctx, db); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func poolConfig(url string) (*pgxpool.Config, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil { // the cause is left out: it can quote the password
		return nil, errors.New("DATABASE_URL cannot be read: it should look like postgres://USER:PASSWORD@HOST:5432/DATABASE, with any odd characters percent-encoded")
	}
	if !strings.Contains(url, "pool_max_conns") {
		cfg.MaxConns = poolSize
	}
	if cfg.MaxConns < minPoolSize {
		return nil, fmt.Errorf("DATABASE_URL sets pool_max_conns to %d, and Assent needs at least %d: raise it, or leave it out", cfg.MaxConns, minPoolSize)
	}
	if cfg.ConnConfig.ConnectTimeout == 0 {
		cfg.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	return cfg, nil
}

func requireVersion(ctx context.Context, db *pgxpool.Pool) error {
	var major int
	if err := db.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000`).Scan(&major); err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	if major < 15 {
		return fmt.Errorf("the database runs Postgres %d, and Assent needs 15 or later", major)
	}
	return nil
}
