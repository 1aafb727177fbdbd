// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Options vary what [Write] guarantees. With none, it replaces what is at the path, and a power
// cut leaves the old content or the new.
type Options struct {
	// Exclusive fails with [os.ErrExist] if the path is taken. It needs a file system with hard links.
	Exclusive bool
	// NoSync does not wait for the disk, so a power cut may leave the file damaged.
	NoSync bool
	// SyncFolder makes the new name outlast a power cut.
	SyncFolder bool
}

// Write has fill write a draft beside path, and then gives the draft that name. Only its owner can
// read the file, unless fill changes the mode. If fill fails, path is untouched and the draft removed.
// A symbolic link at path is replaced, not followed.
func Write(path string, o Options, fill func(draft *os.File) error) error {
	dir := filepath.Dir(path)
	draft, err := os.CreateTemp(dir, ".assent-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err = fill(draft); err == nil && !o.NoSync {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	place := os.Rename
	if o.Exclusive {
		place = os.Link
	}
	if err := place(draft.Name(), path); err != nil || !o.SyncFolder {
		return err
	}
	return syncFolder(dir)
}
