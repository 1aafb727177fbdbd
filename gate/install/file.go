package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"assent/internal/atomicfile"
)

// maxFile is far above the largest settings file, the one where Claude Code also keeps its history.
const maxFile = 256 << 20

// errEmptied comes from an edit, with its result, when nothing of anyone's is left in the file.
var errEmptied = errors.New("nothing is left in the file")

// An edit gives the new content of one file. A missing file reads as empty.
type edit struct {
	path  string
	apply func([]byte) ([]byte, error)
}

// commit works out every edit before it writes any, so a file that cannot be read leaves all of
// them alone. Each write is atomic; if one fails, a repeat finishes the job.
func commit(edits []edit, mode fs.FileMode) (changed []string, err error) {
	for _, e := range edits {
		if _, _, err := e.result(); err != nil && !errors.Is(err, errEmptied) {
			return nil, fmt.Errorf("nothing was changed, because of %s: %w", e.path, err)
		}
	}
	for _, e := range edits {
		wrote, err := e.write(mode)
		if err != nil {
			return changed, fmt.Errorf("write %s: %w", e.path, err)
		}
		if wrote {
			changed = append(changed, e.path)
		}
	}
	return changed, nil
}

func (e edit) result() (content []byte, differs bool, err error) {
	old, err := readFile(e.path)
	if err != nil {
		return nil, false, err
	}
	content, err = e.apply(old)
	return content, !bytes.Equal(old, content), err
}

// write reads the file afresh, since a running harness may have just saved it.
func (e edit) write(mode fs.FileMode) (bool, error) {
	content, differs, err := e.result()
	emptied := errors.Is(err, errEmptied)
	switch {
	case err != nil && !emptied:
		return false, err
	case !differs:
		return false, nil
	case emptied && !isLink(e.path):
		return true, os.Remove(e.path)
	}
	return true, replaceFile(e.path, content, mode)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && isLink(path):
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
			_ = atomicfile.KeepOwner(draft, old) // it matters under sudo; anyone else may fail, and owns the draft
		}
		_, err := draft.Write(content)
		return errors.Join(err, draft.Chmod(mode))
	})
}

// makeDir overrides the umask: a harness ignores an administrator's folder that it cannot enter.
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
