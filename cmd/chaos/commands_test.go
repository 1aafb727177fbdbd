//go:build chaos && linux

package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/jackc/pgx/v5"
)

// run returns what a command printed. Its error has all that it said.
func (s *deployment) run(ctx context.Context, args ...string) ([]byte, error) {
	return output(s.command(ctx, s.cluster.URL(), args...))
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("assent %s: %w\n%s%s", strings.Join(cmd.Args[1:], " "), err, out, &complaints)
	}
	return out, nil
}

// refused reports whether a command ended with this status, and said this.
func refused(err error, status int, words string) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok || exit.ExitCode() != status {
		return false
	}
	_, said, _ := strings.Cut(err.Error(), "\n")
	return strings.Contains(said, words)
}

// An interruption stops a command part way.
type interruption func(context.Context, injection, *os.Process) error

func killCommand(_ context.Context, _ injection, command *os.Process) error { return command.Kill() }

func crashUnderCommand(ctx context.Context, b injection, _ *os.Process) error {
	return b.restartPostgres(ctx)
}

// interrupt holds a lock that a command needs part way, and strikes once the command waits for it. So it strikes at the
// same point on any machine.
func (b injection) interrupt(ctx context.Context, strike interruption, lock string, args ...string) error {
	db, err := pgx.Connect(ctx, b.cluster.URL())
	if err != nil {
		return err
	}
	defer db.Close(ctx)
	if _, err := db.Exec(ctx, "BEGIN; "+lock); err != nil {
		return err
	}
	var said bytes.Buffer
	cmd := b.command(ctx, b.cluster.URL(), args...)
	cmd.Stdout, cmd.Stderr = &said, &said
	if err := cmd.Start(); err != nil {
		return err
	}
	if err = awaitTrue(ctx, db, `EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`); err == nil {
		err = strike(ctx, b, cmd.Process)
	}
	if err != nil {
		_ = cmd.Process.Kill()
	}
	if cmd.Wait() == nil {
		err = errors.Join(err, errors.New("it claims to have finished"))
	}
	if err != nil {
		return fmt.Errorf("interrupt assent %s: %w\n%s", strings.Join(args, " "), err, &said)
	}
	return nil
}

// awaitAlone returns once Postgres has noticed that every killed process is gone.
func (s *deployment) awaitAlone(ctx context.Context) error {
	db, err := pgx.Connect(ctx, s.cluster.URL())
	if err != nil {
		return err
	}
	defer db.Close(ctx)
	return awaitTrue(ctx, db, `count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'client backend'`)
}

func awaitTrue(ctx context.Context, db *pgx.Conn, condition string) (err error) {
	var is bool
	if !eventually(ctx, patience, func() bool {
		err = db.QueryRow(ctx, "SELECT "+condition).Scan(&is)
		return is || err != nil
	}) {
		return fmt.Errorf("still false after %s: %s", patience, condition)
	}
	return err
}
