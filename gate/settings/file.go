package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"assent/internal/atomicfile"
)

// maxFile is far above the largest settings file, in which an agent may also keep its history.
const maxFile = 256 << 20

// ErrEmptied is returned by an edit, with its result, to have a file deleted because nothing is left in it.
var ErrEmptied = errors.New("nothing is left in the file")

// An Edit computes the new content of one file. A missing file reads as empty.
type Edit struct {
	Path  string
	Apply func([]byte) ([]byte, error)
}

// Commit works out every edit before it writes any, so a file that cannot be read leaves all of
// them alone. Each write is atomic; if one fails, a repeat finishes the job.
func Commit(edits []Edit, mode fs.FileMode) (changed []string, err error) {
	for _, e := range edits {
		if _, _, err := e.result(); err != nil && !errors.Is(err, ErrEmptied) {
			return nil, fmt.Errorf("nothing was changed, because of %s: %w", e.Path, err)
		}
	}
	for _, e := range edits {
		wrote, err := e.write(mode)
		if err != nil {
			return changed, fmt.Errorf("write %s: %w", e.Path, err)
		}
		if wrote {
			changed = append(changed, e.Path)
		}
	}
	return changed, nil
}

func (e Edit) result() (content []byte, differs bool, err error) {
	old, err := ReadFile(e.Path)
	if err != nil {
		return nil, false, err
	}
	content, err = e.Apply(old)
	return content, !bytes.Equal(old, content), err
}

// write reads the file afresh, since a running agent may have just saved it.
func (e Edit) write(mode fs.FileMode) (bool, error) {
	content, differs, err := e.result()
	emptied := errors.Is(err, ErrEmptied)
	switch {
	case err != nil && !emptied:
		return false, err
	case !differs:
		return false, nil
	case emptied && !IsLink(e.Path):
		return true, os.Remove(e.Path)
	}
	return true, replaceFile(e.Path, content, mode)
}

// IsLink reports whether path is a symbolic link.
func IsLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// ReadFile returns nothing for a missing file, and an error for one that an edit could not safely replace.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && IsLink(path):
		return nil, errors.New("it links to a file that does not exist")
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not an ordinary file")
	case info.Size() > maxFile:
		return nil, fmt.Errorf("it is over %d MiB", maxFile>>20)
	}
	return os.ReadFile(path)
}

// replaceFile writes through a link, and keeps an existing file's mode and owner.
func replaceFile(path string, content []byte, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := makeDir(filepath.Dir(path), mode|mode&0o444>>2); err != nil {
		return err
	}
	return atomicfile.Write(path, atomicfile.Options{}, func(draft *os.File) error {
		if old, err := os.Stat(path); err == nil {
			mode = old.Mode().Perm()
			_ = atomicfile.KeepOwner(draft, old) // needed under sudo; other users may not change owners
		}
		_, err := draft.Write(content)
		return errors.Join(err, draft.Chmod(mode))
	})
}

// makeDir overrides the umask: an agent ignores an administrator's folder that it cannot enter.
func makeDir(dir string, mode fs.FileMode) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := makeDir(filepath.Dir(dir), mode); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, mode); err != nil {
		return err
	}
	return os.Chmod(dir, mode)
}
