//go:build !unix

package ask

import (
	"errors"
	"os"
	"os/exec"
)

// exec runs the command as a child, since this system cannot replace a process.
func (c *Executable) exec(env []string) (int, error) {
	child := exec.Cmd{Path: c.path, Args: c.args, Env: env, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	err := child.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, err
}
