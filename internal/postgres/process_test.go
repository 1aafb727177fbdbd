//go:build unix

package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const hostDirVariable = "POSTGRES_TEST_HOST_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(hostDirVariable); dir != "" {
		if err := actAsHost(dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// actAsHost prints its cluster's URL, outlives Ctrl-C, and shuts down when its input ends.
func actAsHost(dir string) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	c, err := Start(context.Background(), config(dir))
	if err != nil {
		return err
	}
	fmt.Println(c.URL())
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, c.Close())
}

type hostProcess struct {
	*exec.Cmd
	url   string
	input io.Closer
}

// startHost runs a host in a process group of its own, as a shell would.
func startHost(t *testing.T, program, dir string, as owner) hostProcess {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program)
	cmd.Env = append(os.Environ(), hostDirVariable+"="+dir)
	cmd.Stderr = t.Output()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: as.credential}
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	url, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	return hostProcess{cmd, strings.TrimSpace(url), input}
}

// shortDir keeps the socket's path short, so that a killed host leaves no link behind.
func shortDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "pg-") //nolint:usetesting // t.TempDir is long, and closed to other users
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	return dir
}

func TestKilledHostTakesPostgresWithItAndRestartsAtOnce(t *testing.T) {
	t.Parallel()
	dir := shortDir(t)
	host := startHost(t, os.Args[0], dir, owner{})
	// Crash recovery empties an unlogged table, so this row survives only a clean shutdown.
	wantValue(t, host.url, "CREATE UNLOGGED TABLE kept AS SELECT 1 AS n", "")
	must(t, host.Process.Kill())
	wantValue(t, opened(t, Start, config(dir)).URL(), "SELECT n FROM kept", "1")
}

func TestCtrlCLeavesPostgresUpForTheHostsShutdown(t *testing.T) {
	t.Parallel()
	host := startHost(t, os.Args[0], shortDir(t), owner{})
	must(t, syscall.Kill(-host.Process.Pid, syscall.SIGINT))
	wantValue(t, host.url, "SELECT count(*) FROM generate_series(1, 100000)", "100000")
	must(t, host.input.Close())
	must(t, host.Wait())
}

// Run as root, this covers what the other tests cannot: an ordinary user's host, and sudo beside it.
func TestOrdinaryUsersClusterStaysTheirs(t *testing.T) {
	t.Parallel()
	home := shortDir(t)
	must(t, os.Chmod(home, 0o755))
	program, dir := filepath.Join(home, "host"), filepath.Join(home, "data")
	must(t, exec.CommandContext(t.Context(), "install", "-m", "755", os.Args[0], program).Run())
	user, err := findOwner(dir)
	must(t, err)
	must(t, user.mkdir(dir))

	for round := range 2 {
		host := startHost(t, program, dir, user)
		wantValue(t, host.url, "CREATE TABLE IF NOT EXISTS visits (); SELECT count(*) FROM visits", fmt.Sprint(round))
		must(t, host.input.Close())
		must(t, host.Wait())

		command := opened(t, Attach, config(dir))
		wantValue(t, command.URL(), "INSERT INTO visits DEFAULT VALUES", "")
		must(t, command.Close())
	}
}
