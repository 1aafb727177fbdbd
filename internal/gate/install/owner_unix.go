//go:build unix

package install

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters under sudo. Anyone else can fail here, and already owns the new file.
func keepOwner(f *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = f.Chown(int(stat.Uid), int(stat.Gid))
	}
}
