//go:build !unix

package ask

import "context"

// exec runs the command as a child, since this system cannot replace a process.
func (c *Executable) exec(args, env []string) (int, error) {
	return c.runChild(context.Background(), args, env)
}
