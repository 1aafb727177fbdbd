package server_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
)

func TestOfTwoBackupsToOneFileTheSecondIsRefused(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	dir := t.TempDir()
	lock, err := h.DB.Begin(h.Ctx)
	h.Must(err)
	defer func() { _ = lock.Rollback(h.Ctx) }()
	_, err = lock.Exec(h.Ctx, `LOCK TABLE goose_db_version`) // pg_dump waits for it
	h.Must(err)
	results := make(chan error, 2)
	for range 2 {
		go func() { results <- server.Backup(h.Ctx, h.Config, filepath.Join(dir, "monday.backup")) }()
	}
	for waiting := 0; waiting+len(results) < 2; {
		h.Must(h.DB.QueryRow(h.Ctx, `SELECT count(*) FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = 'pg_dump'`).Scan(&waiting))
	}
	h.Must(lock.Rollback(h.Ctx))

	won, lost := <-results, <-results
	if won != nil {
		won, lost = lost, won
	}
	h.Must(won)
	wantRefusal(t, lost, "a backup replaces nothing")
	if files, err := os.ReadDir(dir); err != nil || len(files) != 1 {
		t.Errorf("the folder contains %v (%v), want one backup", files, err)
	}
}

func TestARoleThatDoesNotOwnTheDatabaseIsToldTheFix(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	file := backUp(t, h)
	_, err := h.DB.Exec(h.Ctx, `CREATE ROLE guest LOGIN`)
	h.Must(err)
	asGuest := func(address string) (cfg server.Config, fix string) {
		u, err := url.Parse(address)
		h.Must(err)
		u.User = url.User("guest")
		cfg = server.Config{Data: t.TempDir(), DatabaseURL: u.String()}
		h.Must(os.Link(h.KeyFile, filepath.Join(cfg.Data, "keys.json")))
		return cfg, `ALTER DATABASE "` + u.Path[1:] + `" OWNER TO "guest"`
	}
	wantFix := func(err error, fix string) {
		t.Helper()
		if wantRefusal(t, err, fix); strings.Contains(err.Error(), "42501") {
			t.Errorf("the error has a raw code: %v", err)
		}
	}

	used, fix := asGuest(h.Config.DatabaseURL)
	wantFix(server.Backup(h.Ctx, used, file+".2"), fix)
	_, err = server.Open(h.Ctx, used)
	wantFix(err, fix)

	empty, fix := asGuest(pgtest.URL(t))
	_, err = server.Open(h.Ctx, empty)
	wantFix(err, fix)
	_, err = server.Restore(h.Ctx, empty, file)
	wantFix(err, fix)

	_, err = h.DB.Exec(h.Ctx, fix)
	h.Must(err)
	_, err = server.Restore(h.Ctx, empty, file)
	h.Must(err)
}
