package ask

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"assent/approval/client"
)

// SecretVariable names the variable with the client's secret. An approved command does not inherit it.
const SecretVariable = "ASSENT_CLIENT_SECRET"

// An Executable is a program that runs only on an approval, and only once for each.
type Executable struct {
	path string
	args []string
}

// FindExecutable looks the program up now, so that nobody is asked about one that cannot run.
func FindExecutable(args []string) (*Executable, error) {
	if len(args) == 0 {
		return nil, errors.New("no command follows --: name one, or leave -- out")
	}
	path, err := exec.LookPath(args[0])
	if err != nil {
		return nil, fmt.Errorf("nobody was asked, because the command cannot be run: %w; for a shell line, write -- sh -c '...'", err)
	}
	return &Executable{path: path, args: args}, nil
}

// Bind gives a request that has no binding a hash of the command, so that a repeat of its
// idempotency key cannot spend the approval on another.
func (c *Executable) Bind(r *client.Request) {
	if r.Binding == "" {
		r.Binding = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(c.args, "\x00"))))
	}
}

// Run consumes the confirmed transaction that r started, runs the command with no shell, and returns its exit status.
// On Unix the command replaces this process, unless a value was lowered: the caller then has that to report.
func (c *Executable) Run(ctx context.Context, host *client.Client, e Ending, r client.Request) (status int, err error) {
	args, err := c.approvedArgs(r, e.Changes)
	if err == nil {
		err = host.Consume(ctx, e.TransactionID, client.Use{ActionType: r.ActionType, SlotValues: e.Changes.Apply(r.SlotValues), Binding: r.Binding})
	}
	if err = errors.Join(err, context.Cause(ctx)); err != nil {
		return 0, fmt.Errorf("the command was not run: %w", err)
	}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, SecretVariable+"=") || strings.HasPrefix(variable, SecretVariable+"_FILE=")
	})
	if len(e.Changes) > 0 {
		status, err = c.runChild(ctx, args, env)
	} else {
		status, err = c.exec(args, env)
	}
	if err != nil {
		return 0, fmt.Errorf("the approval is spent, but %s did not start: %w", c.path, err)
	}
	return status, nil
}

// runChild asks the command to end when ctx does, and waits for it.
func (c *Executable) runChild(ctx context.Context, args, env []string) (int, error) {
	child := exec.CommandContext(ctx, c.path)
	child.Args, child.Env, child.Stdin, child.Stdout, child.Stderr = args, env, os.Stdin, os.Stdout, os.Stderr
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) }
	if err := child.Run(); child.ProcessState == nil {
		return 0, err
	}
	return child.ProcessState.ExitCode(), nil
}
