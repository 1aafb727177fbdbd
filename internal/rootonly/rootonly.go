// Package rootonly tells whether anyone but root could change a file.
package rootonly

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Check returns an error that names the first file or folder through which another user could replace
// what the absolute path leads to. It goes by owners and modes, and does not read access control lists.
func Check(path string) error {
	if _, err := os.Stat(path); err != nil { // also rules out a loop of links
		return err
	}
	for path = filepath.Clean(path); ; path = filepath.Dir(path) {
		if err := checkEntry(path); err != nil || path == filepath.Dir(path) {
			return err
		}
	}
}

func checkEntry(path string) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		return checkLink(path)
	case Owner(info) != 0 || info.Mode().Perm()&0o022 != 0:
		return fmt.Errorf("%s can be changed by others than root", path)
	}
	return nil
}

// checkLink follows one link at a time, since any link of a chain could be pointed elsewhere.
func checkLink(path string) error {
	target, err := os.Readlink(path)
	if err != nil {
		return err
	}
	if filepath.IsAbs(target) {
		return Check(target)
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return err
	}
	return Check(filepath.Join(dir, target))
}
