//go:build unix

package postgres

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func config(dir string) Config { return Config{Dir: dir, Throwaway: true, Offline: true} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("error = %v; want one that says %q", err, word)
		}
	}
}

func opened(t *testing.T, open func(context.Context, Config) (*Cluster, error), cfg Config) *Cluster {
	t.Helper()
	c, err := open(t.Context(), cfg)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

// run returns the first value of the last statement's result, if there is one.
func run(ctx context.Context, url, sql string) (string, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil || len(results[len(results)-1].Rows) == 0 {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func wantValue(t *testing.T, url, sql, want string) {
	t.Helper()
	if got, err := run(t.Context(), url, sql); err != nil || got != want {
		t.Fatalf("%s = %q, %v; want %q", sql, got, err, want)
	}
}

func TestDataSurvivesARestartInAnyFolder(t *testing.T) {
	t.Parallel()
	for name, folder := range map[string]string{"a": `x y+'"&`, "b": "a,b данные", "long": strings.Repeat("long/", 40)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg := config(filepath.Join(t.TempDir(), folder))
			first := opened(t, Start, cfg)
			wantValue(t, first.URL(), "CREATE TABLE kept AS SELECT 'да' AS word", "")
			must(t, first.Close())
			wantValue(t, opened(t, Start, cfg).URL(), "SELECT word || length(word) FROM kept", "да2")
		})
	}
}

func TestClusterIsClosedToOtherUsers(t *testing.T) {
	t.Parallel()
	cfg := config(filepath.Join(t.TempDir(), "data"))
	c := opened(t, Start, cfg)
	wantValue(t, c.URL(), "SHOW listen_addresses", "")
	for _, path := range []string{cfg.Dir, cfg.clusterDir(), filepath.Join(cfg.clusterDir(), socketName)} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm() != 0o700 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestCommandsShareTheHostsClusterButASecondHostIsRefused(t *testing.T) {
	t.Parallel()
	cfg := config(t.TempDir())
	host := opened(t, Start, cfg)
	_, err := Start(t.Context(), cfg)
	wantError(t, err, "another `assent serve`", cfg.Dir)

	command := opened(t, Attach, cfg)
	if host.Shared() || !command.Shared() {
		t.Fatalf("shared: host %v, command %v", host.Shared(), command.Shared())
	}
	wantValue(t, command.URL(), "CREATE TABLE seen AS SELECT 1 AS n", "")
	must(t, command.Close())
	wantValue(t, host.URL(), "SELECT n FROM seen", "1")
}

func TestWithNoHostCommandsTakeTurnsAndAHostWaits(t *testing.T) {
	t.Parallel()
	cfg := config(t.TempDir())
	host := opened(t, Start, cfg)
	wantValue(t, host.URL(), "CREATE TABLE turns ()", "")
	must(t, host.Close())

	var commands sync.WaitGroup
	for range 4 {
		commands.Go(func() {
			c, err := Attach(t.Context(), cfg)
			if err != nil {
				t.Error(err)
				return
			}
			_, err = run(t.Context(), c.URL(), "INSERT INTO turns DEFAULT VALUES")
			if err := errors.Join(err, c.Close()); err != nil || c.Shared() {
				t.Errorf("shared = %v, error = %v", c.Shared(), err)
			}
		})
	}
	commands.Wait()

	command := opened(t, Attach, cfg)
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := Start(impatient, cfg)
	wantError(t, err, "wait for another assent command")
	commands.Go(func() { _ = command.Close() }) // its error is checked at clean-up
	wantValue(t, opened(t, Start, cfg).URL(), "SELECT count(*) FROM turns", "4")
}

func TestCommandBeforeTheFirstServeLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, folder := range []string{dir, filepath.Join(dir, "missing")} {
		_, err := Attach(t.Context(), config(folder))
		wantError(t, err, "run `assent serve` first", folder)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Fatalf("left %v, %v", left, err)
	}
}

func TestUnusableDataIsNeverWiped(t *testing.T) {
	t.Parallel()
	for version, advice := range map[string]string{"14\n": "needs Postgres 14", "99\n": "needs Postgres 99", "": "restore it"} {
		cfg := config(t.TempDir())
		file := filepath.Join(cfg.clusterDir(), "PG_VERSION")
		must(t, os.Mkdir(cfg.clusterDir(), 0o700))
		must(t, os.WriteFile(file, []byte(version), 0o600))
		_, err := Start(t.Context(), cfg)
		wantError(t, err, advice, cfg.clusterDir())
		if text, err := os.ReadFile(file); err != nil || string(text) != version {
			t.Fatalf("PG_VERSION = %q, %v; was %q", text, err, version)
		}
	}
}

func TestInterruptedFirstStartIsRedoneAndABrokenClusterSaysWhy(t *testing.T) {
	t.Parallel()
	cfg := config(t.TempDir())
	must(t, os.MkdirAll(filepath.Join(cfg.Dir, "postgres.draft", "base"), 0o700))
	must(t, opened(t, Start, cfg).Close())

	must(t, os.WriteFile(filepath.Join(cfg.clusterDir(), "postgresql.conf"), []byte("no_such_setting = 1\n"), 0o600))
	_, err := Start(t.Context(), cfg)
	wantError(t, err, "stopped while starting", "no_such_setting")
}
