//go:build unix

package ask

import "syscall"

// become replaces this process, so that signals, the terminal and the exit status are the command's own.
func (c *Command) become(env []string) (int, error) {
	return 0, syscall.Exec(c.path, c.args, env)
}
