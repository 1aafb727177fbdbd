// Package pgtest gives tests real Postgres databases, and a link to them that fails on request.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"assent/internal/postgres"
)

var (
	// cluster starts the test binary's one cluster on first use. Main sets it.
	cluster   func() (*postgres.Cluster, error)
	databases atomic.Int64
)

// Main runs a package's tests, and then removes the cluster if any of them asked for a database:
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
func Main(m *testing.M) int {
	var dir string
	var started *postgres.Cluster
	cluster = sync.OnceValues(func() (_ *postgres.Cluster, err error) {
		if dir, err = os.MkdirTemp("", "pgtest-"); err != nil {
			return nil, err
		}
		started, err = postgres.Start(context.Background(), postgres.Config{Dir: dir, Throwaway: true, Offline: true})
		return started, err
	})
	code := m.Run()
	var err error
	if started != nil {
		err = started.Close()
	}
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return 1
	}
	return code
}

// URL returns the address of a new, empty database, which lasts as long as the test binary.
func URL(t testing.TB) string {
	t.Helper()
	if cluster == nil {
		t.Fatal("pgtest: this package needs `func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }`")
	}
	c, err := cluster()
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	name := fmt.Sprintf("test_%d", databases.Add(1))
	if err := execute(t.Context(), c.URL(), "CREATE DATABASE "+name); err != nil {
		t.Fatalf("pgtest: create a database: %v", err)
	}
	address, err := url.Parse(c.URL())
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	address.Path = "/" + name
	return address.String()
}

func execute(ctx context.Context, url, sql string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, sql)
	return errors.Join(err, conn.Close(ctx))
}
