//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// KeepOwner gives a draft the user and group of the file that it will replace, as [os.Stat] described it.
func KeepOwner(draft *os.File, old fs.FileInfo) error {
	stat := old.Sys().(*syscall.Stat_t)
	return draft.Chown(int(stat.Uid), int(stat.Gid))
}

// SyncFolder flushes a folder's entries to the disk, so that a new name survives a power cut.
func SyncFolder(name string) error {
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
