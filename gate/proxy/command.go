package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

// stopWithin is how long a server has to exit after SIGTERM.
const stopWithin = 5 * time.Second

// A Command is a server that speaks on its standard input and output.
type Command struct {
	Args, Env []string
	Stderr    io.Writer
}

// ServeCommand starts a server for the client on in and out, and returns when that server has exited. If the
// server failed, the error is an [exec.ExitError]. Ending ctx stops the server.
func (g *Guard) ServeCommand(ctx context.Context, in io.Reader, out io.Writer, command Command) error {
	client := g.newStdioClient(fmt.Sprintf("%q %q", command.Args, slices.Sorted(slices.Values(command.Env))), out)
	output := &lineWriter{emit: client.deliver}
	server := exec.CommandContext(ctx, command.Args[0], command.Args[1:]...)
	server.Env, server.Stdout, server.Stderr = command.Env, output, command.Stderr
	server.Cancel, server.WaitDelay = func() error { return server.Process.Signal(syscall.SIGTERM) }, stopWithin
	input, err := server.StdinPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return fmt.Errorf("start the server: %w", err)
	}

	var sending sync.Mutex
	client.send = func(p *packet) {
		sending.Lock()
		defer sending.Unlock()
		if _, err := input.Write(append(slices.Clip(p.text), '\n')); err != nil && p.hasRequest() {
			client.deliver(p.failed(p.unanswered(errors.New("it has stopped reading its input"))))
		}
	}
	running, exited := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		client.serve(running, in)
		_ = input.Close()
	})
	err = server.Wait()
	exited()
	serving.Wait()
	if len(output.partial) > 0 {
		client.deliver(output.partial)
	}
	if ctx.Err() != nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil //nolint:nilerr // it was told to stop, or has left a child of its own running
	}
	return err
}
