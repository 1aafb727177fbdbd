//go:build unix

package ask

import "syscall"

// exec replaces this process, so that signals, the terminal and the exit status are the command's own.
func (c *Executable) exec(args, env []string) (int, error) {
	return 0, syscall.Exec(c.path, args, env)
}
