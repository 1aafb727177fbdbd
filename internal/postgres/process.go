//go:build unix

package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// watchdog runs its arguments until they exit or its standard input ends. Only this process holds
// the other end of that pipe, so the kernel closes it however this process dies. SIGINT is
// Postgres's fast, clean shutdown; it is repeated because a server that is still loading ignores it.
const watchdog = `
trap '' HUP TERM
exec 5<&0 </dev/null
"$@" 5<&- &
child=$!
{ read -r _ <&5; while kill -INT "$child"; do sleep 1; done; } >/dev/null 2>&1 3<&- 4<&- &
watcher=$!
wait "$child"
status=$?
kill -KILL "$watcher" 2>/dev/null
wait "$watcher" 2>/dev/null
exit "$status"
`

// A launcher runs Postgres's programs on a data folder whose cluster lock it holds.
type launcher struct {
	cfg      Config
	owner    owner
	programs string
	lock     lock
}

// A process is one of those programs under its watchdog.
type process struct {
	stdin  io.Closer // closing it makes the watchdog stop the program
	exited chan struct{}
	err    error // set before exited is closed
}

// launch starts a program on the cluster in dir. The program inherits the lock and writes to a
// file, so that it can shut down cleanly after this process has died.
func (l launcher) launch(ctx context.Context, dir, program string, args []string) (*process, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	path, err := l.owner.pathTo(ctx, folder)
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(filepath.Join(l.cfg.Dir, "postgres.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND|noFollowForService(), 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	args = append([]string{"-c", watchdog, "watchdog", filepath.Join(l.programs, program)}, args...)
	cmd := l.owner.command(context.WithoutCancel(ctx), "/bin/sh", args...)
	cmd.Env = append(cmd.Env, "PGDATA="+path)
	cmd.ExtraFiles = []*os.File{folder, l.lock.file}
	cmd.Stdout, cmd.Stderr = log, log
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	p := &process{stdin: stdin, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%s: %w; %s ends:\n%s", program, err, log.Name(), lastLines(log.Name()))
		}
	}()
	return p, nil
}

// stop returns once the program has exited, with the end of its log if it failed.
func (p *process) stop() error {
	_ = p.stdin.Close() // already closed if the program has exited
	<-p.exited
	return p.err
}

var errExited = errors.New("the private Postgres stopped while starting")

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func lastLines(file string) []byte {
	text, _ := os.ReadFile(file) // only ever adds to an error
	lines := bytes.SplitAfter(bytes.TrimSpace(text), []byte("\n"))
	return bytes.Join(lines[max(0, len(lines)-5):], nil)
}
