//go:build unix

package postgres

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// logLines is a log whose lines a test can wait for.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func (l logLines) await(t *testing.T, text string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for {
		select {
		case line := <-l:
			if strings.Contains(line, text) {
				return line
			}
		case <-ctx.Done():
			t.Fatalf("the log never said %q", text)
		}
	}
}

func watched(t *testing.T) (Config, *Cluster, logLines) {
	t.Helper()
	cfg, log := config(t.TempDir()), make(logLines, 100)
	cfg.Log = slog.New(slog.NewTextHandler(log, nil))
	return cfg, opened(t, Start, cfg), log
}

func signalServer(t *testing.T, cfg Config, signal syscall.Signal) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(cfg.clusterDir(), "postmaster.pid"))
	must(t, err)
	pid, err := strconv.Atoi(strings.Fields(string(text))[0])
	must(t, err)
	must(t, syscall.Kill(pid, signal))
}

func TestAServerThatDiesIsStartedAgainWithItsData(t *testing.T) {
	t.Parallel()
	cfg, c, log := watched(t)
	wantValue(t, c.URL(), "CREATE TABLE kept ()", "")
	for i, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		wantValue(t, c.URL(), "INSERT INTO kept DEFAULT VALUES", "")
		signalServer(t, cfg, signal)
		log.await(t, "running again")
		wantValue(t, opened(t, Attach, cfg).URL(), "SELECT count(*) FROM kept", strconv.Itoa(i+1))
	}
}

func TestARestartThatFailsIsRepeatedUntilItWorksOrTheHostStops(t *testing.T) {
	t.Parallel()
	cfg, c, log := watched(t)
	conf := filepath.Join(cfg.clusterDir(), "postgresql.conf")
	breakServer := func() {
		must(t, os.WriteFile(conf, []byte("no_such_setting = 1\n"), 0o600))
		signalServer(t, cfg, syscall.SIGINT)
		if line := log.await(t, "will keep trying"); !strings.Contains(line, "no_such_setting") {
			t.Errorf("the log does not give the cause: %s", line)
		}
	}
	breakServer()
	must(t, os.WriteFile(conf, nil, 0o600))
	log.await(t, "running again")
	wantValue(t, c.URL(), "SELECT 1", "1")

	breakServer()
	must(t, c.Close())
}
