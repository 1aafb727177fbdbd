// Package smallfile reads a whole file that is meant to be small, so that a wrong path, such as a
// device or a disk image, gives an error and does not use up the memory.
package smallfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Read is [os.ReadFile] for a file of at most limit bytes, which is a whole number of KiB. Every
// error is an [*fs.PathError].
func Read(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(text) > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("it is larger than %d KiB; check that this is the right file", limit>>10)}
	}
	return text, nil
}

// ReadRegular is [Read] for a path that someone else chose. It refuses a pipe or a device, on which a read could hang.
func ReadRegular(path string, limit int) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("it is not a plain file, or a link to one")}
	}
	return Read(path, limit)
}
