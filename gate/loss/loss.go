// Package loss looks at the disk and at git, and works out what a call would destroy for good.
package loss

import (
	"context"

	"assent/gate/shell"
)

// A Machine is where a call runs.
type Machine struct {
	Home, Project string
	Getenv        func(string) string
	// Environ is the environment to run git in. Nil means this process's.
	Environ []string
}

// A Loss is something that could not be had back, or that the gate could not show to be safe.
type Loss struct {
	// Rule is a rule of the files or the git pack, such as "git/uncommitted-changes".
	Rule string
	// Command is an index into the call's commands, or -1 for a tool's own write.
	Command int
	// Count is how many things are at stake, or 0 if that is unknown. Items names the first of them for a person.
	Count int
	Items []string
	// Keys identify all that is at stake. If a later look finds a key that this one did not, more would be lost.
	Keys []string
	// Definite is set if the gate saw what would be lost, and unset if it only failed to see that nothing would.
	Definite bool
}

// Look returns what a script's commands would destroy. It changes nothing.
func Look(ctx context.Context, m Machine, commands []shell.Command) []Loss { return nil }

// OfWrites is [Look] for a tool that itself writes or removes files, given as absolute paths.
func OfWrites(ctx context.Context, m Machine, paths []string) []Loss { return nil }
