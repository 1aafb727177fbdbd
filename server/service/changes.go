package service

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"assent/internal/atomicfile"
	"assent/internal/rootonly"
)

// changes are what an install has done so far, and can undo.
type changes struct{ undo []func() error }

func (c *changes) revert() (err error) {
	for _, undo := range slices.Backward(c.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

// write replaces a file with one that belongs to root and the group gid.
func (c *changes) write(path string, content []byte, mode fs.FileMode, gid int) error {
	if err := c.remember(path); err != nil {
		return err
	}
	return writeFile(path, content, mode, Account{0, gid})
}

func (c *changes) remove(path string) error {
	if err := c.remember(path); err != nil {
		return err
	}
	return remove(path)
}

func (c *changes) remember(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		c.undo = append(c.undo, func() error { return remove(path) })
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a link or a folder, where the service needs a file: remove it", path)
	}
	old, err := os.ReadFile(path)
	if err == nil {
		c.undo = append(c.undo, func() error {
			return writeFile(path, old, info.Mode().Perm(), Account{rootonly.Owner(info), groupOf(info)})
		})
	}
	return err
}

// mkdir makes a folder, and any above it, unless another user could then change it.
func (c *changes) mkdir(dir string, mode fs.FileMode, gid int) error {
	if exists(dir) {
		if err := rootonly.Check(dir); err != nil {
			return fmt.Errorf("%w, and the service would rely on it: give it to root with chown, and run chmod go-w on it", err)
		}
		return nil
	}
	if err := c.mkdir(filepath.Dir(dir), 0o755, 0); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	c.undo = append(c.undo, func() error { return remove(dir) })
	return errors.Join(os.Chown(dir, 0, gid), os.Chmod(dir, mode))
}

func writeFile(path string, content []byte, mode fs.FileMode, owner Account) error {
	return atomicfile.Write(path, atomicfile.Options{SyncFolder: true}, func(draft *os.File) error {
		_, err := draft.Write(content)
		return errors.Join(err, draft.Chown(owner.uid, owner.gid), draft.Chmod(mode))
	})
}
