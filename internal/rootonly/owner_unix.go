//go:build unix

package rootonly

import (
	"io/fs"
	"syscall"
)

// Owner returns the id of a file's user.
func Owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }
