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
	// Exclusive fails with [os.ErrExist] if the path is taken. On a file system with no hard links,
	// the file is empty for an instant before it is whole.
	Exclusive bool
	// NoSync does not wait for the disk, so a power cut may leave the file damaged.
	NoSync bool
	// SyncFolder makes the new name outlast a power cut.
	SyncFolder bool
}

// Write calls fill with a temporary file beside path, and then renames that file to path. Only its owner can read it,
// unless fill changes the mode. If fill fails, path is untouched and the temporary file is removed. A symbolic link at
// path is replaced, not followed.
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
		place = placeNew
	}
	if err := place(draft.Name(), path); err != nil || !o.SyncFolder {
		return err
	}
	return SyncFolder(dir)
}

// placeNew gives draft a name that nothing has yet.
func placeNew(draft, path string) error {
	if err := os.Link(draft, path); err == nil || errors.Is(err, os.ErrExist) {
		return err
	}
	return claimAndRename(draft, path) // backups go to disks and shares that have no hard links
}

func claimAndRename(draft, path string) error {
	claim, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = claim.Close(); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
