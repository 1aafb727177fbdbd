//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"assent/internal/atomicfile"
)

// storedMajor returns the major version that wrote the cluster, or 0 if there is no cluster yet.
func storedMajor(cfg Config) (int, error) {
	if !HasCluster(cfg.Dir) {
		return 0, nil
	}
	text, err := os.ReadFile(filepath.Join(cfg.clusterDir(), "PG_VERSION"))
	var major int
	if err == nil {
		major, err = strconv.Atoi(strings.TrimSpace(string(text)))
	}
	if err != nil {
		return 0, fmt.Errorf("%s is not a cluster that this user can run (%w): run as its owner, restore it, or name another folder with --data", cfg.clusterDir(), err)
	}
	return major, nil
}

// create builds the cluster under another name and renames it when it is whole, so that a crash
// leaves either a cluster or a draft that contains no data.
func (l launcher) create(ctx context.Context) error {
	draft := l.cfg.clusterDir() + ".draft"
	if err := errors.Join(os.RemoveAll(draft), l.owner.mkdir(draft)); err != nil {
		return fmt.Errorf("create the database folder: %w", err)
	}
	args := []string{"--username", superuser, "--auth-local", "trust", "--auth-host", "reject", "--encoding", "UTF8", "--locale", "C"}
	if l.cfg.Throwaway {
		args = append(args, "--no-sync")
	}
	initdb, err := l.launch(ctx, draft, "initdb", args)
	if err != nil {
		return err
	}
	<-initdb.exited
	if err := initdb.stop(); err != nil {
		return fmt.Errorf("create the database: %w", err)
	}
	if err := os.Rename(draft, l.cfg.clusterDir()); err != nil {
		return fmt.Errorf("create the database: %w", err)
	}
	return atomicfile.SyncFolder(l.cfg.Dir)
}

// forgetReusedPID removes the pid files of a Postgres that was killed outright, if its number now
// belongs to another program, as is usual after a container restarts. Postgres would take that
// program for a running server and refuse to start. Every other case is left for it to judge.
func forgetReusedPID(dir string) {
	for _, name := range []string{"postmaster.pid", socketName + ".lock"} {
		file := filepath.Join(dir, name)
		text, _ := os.ReadFile(file)
		pid, _, _ := strings.Cut(string(text), "\n")
		program, err := os.ReadFile(filepath.Join("/proc", pid, "comm"))
		if err == nil && !strings.HasPrefix(string(program), "post") { // postgres or postmaster
			_ = os.Remove(file) // if it stays, Postgres names it in its refusal
		}
	}
}
