//go:build unix

package identity

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func keepOwner(path string, old fs.FileInfo) error {
	stat := old.Sys().(*syscall.Stat_t)
	return os.Chown(path, int(stat.Uid), int(stat.Gid))
}

func syncDir(name string) error {
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
