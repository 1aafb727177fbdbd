package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"assent/internal/atomicfile"
	"assent/internal/postgres"
)

// A marker in the service's folder names the adopted one. It has the first name while the copy is
// being made, and can be thrown away; the second once the copy is whole; and the third once the
// originals are gone, after which whatever is put in that folder has not been copied.
const unfinishedMarker, finishedMarker, movedMarker = "adopting", "adopted-from", "moved-from"

// isHostFile reports whether a name in a data folder is one of the host's, apart from its policy. The
// folder may have other uses: on macOS the gate keeps its login there.
func isHostFile(name string) bool {
	patterns := []string{
		"keys.*", "postgres", "postgres.log", "position.json*", "ended-access.json*", "redactions.json*", "uses-database-url", ".assent-*.tmp",
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

// An Adoption moves a host's data into the service's folder. It copies, since a file that was only
// renamed could still be reached through a hard link, or by a process that has it open. The originals stay
// until [Adoption.Finish], so a failure or a crash before that loses nothing.
type Adoption struct {
	from, to string
	source   *os.Root
	release  func() error
	// copied is set if an earlier install made the copy.
	copied bool
}

// Adopt keeps any host from starting in the folder from, until Close. It refuses one that is running there.
func Adopt(from string) (*Adoption, error) { return adopt(from, DataDir) }

func adopt(from, to string) (_ *Adoption, err error) {
	a := &Adoption{from: from, to: to}
	if a.source, err = os.OpenRoot(from); err != nil {
		return nil, fmt.Errorf("--adopt: %w", err)
	}
	if a.release, err = postgres.Hold(from); err != nil {
		return nil, errors.Join(err, a.source.Close())
	}
	if err := a.check(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Close lets go of the adopted folder.
func (a *Adoption) Close() error { return errors.Join(a.release(), a.source.Close()) }

// Copied reports that an earlier install made the copy, so that only the originals are left to remove.
func (a *Adoption) Copied() bool { return a.copied }

func (a *Adoption) check() error {
	marker := filepath.Join(a.to, finishedMarker)
	if named, _ := os.ReadFile(marker); string(named) == a.from {
		info, err := os.Stat(marker)
		if err != nil {
			return err
		}
		a.copied = true
		return a.unchangedSince(info.ModTime())
	}
	if named, _ := os.ReadFile(filepath.Join(a.to, movedMarker)); string(named) == a.from {
		if found, err := hostFiles(a.source.FS()); len(found) == 0 {
			a.copied = true
			return err
		}
	}
	if !exists(filepath.Join(a.from, keysName)) {
		return fmt.Errorf("there is no host in %s: it has no %s", a.from, keysName)
	}
	if taken, _ := hostFiles(os.DirFS(a.to)); len(taken) > 0 && !exists(filepath.Join(a.to, unfinishedMarker)) {
		return fmt.Errorf("%s already has a host's data, and adopting replaces nothing: leave out --adopt, or uninstall the service and move that folder away", a.to)
	}
	return nil
}

func (a *Adoption) unchangedSince(copied time.Time) error {
	return a.walk(func(name string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err == nil && !info.IsDir() && info.ModTime().After(copied) {
			return fmt.Errorf("%s has been used since it was adopted (%s is newer), so it and %s differ: leave out --adopt, and remove the one that you do not need", a.from, name, a.to)
		}
		return err
	})
}

func hostFiles(dir fs.FS) (names []string, err error) {
	entries, err := fs.ReadDir(dir, ".")
	for _, entry := range entries {
		if isHostFile(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// walk visits the host's files and folders in the adopted folder. It follows no link.
func (a *Adoption) walk(visit func(name string, entry fs.DirEntry) error) error {
	return fs.WalkDir(a.source.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case path.Dir(name) != "." || isHostFile(name):
			return visit(name, entry)
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

func (a *Adoption) copy(ctx context.Context) error {
	marker := filepath.Join(a.to, unfinishedMarker)
	if err := writeFile(marker, []byte(a.from), 0o600, Account{os.Geteuid(), os.Getegid()}); err != nil {
		return err
	}
	folders := []string{a.to}
	err := a.walk(func(name string, entry fs.DirEntry) error {
		switch target := filepath.Join(a.to, name); {
		case ctx.Err() != nil:
			return ctx.Err()
		case name == keysName+".next": // a later revocation would resume with these, which the folder's user has seen
			return fmt.Errorf("%s is from an assent keys rotate --revoke that did not end: repeat that first", name)
		case entry.IsDir():
			folders = append(folders, target)
			return os.Mkdir(target, 0o700)
		case entry.Type() == fs.ModeSocket: // left by a Postgres that was killed
			return nil
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is a link or a special file, which could lead out of the folder: put the file itself there", name)
		default:
			return a.copyFile(name, target)
		}
	})
	for _, folder := range folders {
		err = errors.Join(err, atomicfile.SyncFolder(folder))
	}
	if err == nil {
		err = postgres.CheckSelfContained(a.to)
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(marker, filepath.Join(a.to, finishedMarker)), atomicfile.SyncFolder(a.to))
}

func (a *Adoption) copyFile(name, target string) error {
	from, err := a.source.OpenFile(name, os.O_RDONLY|withoutWaiting, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	if info, err := from.Stat(); err != nil {
		return err
	} else if names(info) > 1 {
		return fmt.Errorf("%s has a second name (a hard link), through which it would stay readable: remove that", name)
	}
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Sync(), to.Close())
}

// discardCopy removes a copy that no service has served from.
func (a *Adoption) discardCopy() error {
	if err := os.Rename(filepath.Join(a.to, finishedMarker), filepath.Join(a.to, unfinishedMarker)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return discardUnfinished(a.to)
}

func discardUnfinished(dir string) error {
	marker := filepath.Join(dir, unfinishedMarker)
	if !exists(marker) {
		return nil
	}
	copies, err := hostFiles(os.DirFS(dir))
	for _, name := range copies {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
	}
	if err != nil {
		return err
	}
	return os.Remove(marker)
}

// Finish removes the originals, once the service is serving from the copy. It removes the folder's
// policy too if the service has the same. It returns the names of the files that are left.
func (a *Adoption) Finish() (left []string, err error) {
	originals, err := hostFiles(a.source.FS())
	if err != nil {
		return nil, err
	}
	theirs, _ := a.source.ReadFile(policyName) // if it cannot be read, it stays
	if ours, err := os.ReadFile(filepath.Join(a.to, policyName)); err == nil && string(ours) == string(theirs) {
		originals = append(originals, policyName)
	}
	for _, name := range append(originals, "serve.lock", "postgres.lock", "attach.lock", policyName+".lock") {
		if err := a.source.RemoveAll(name); err != nil {
			return nil, fmt.Errorf("remove the originals in %s: %w", a.from, err)
		}
	}
	if err := os.Rename(filepath.Join(a.to, finishedMarker), filepath.Join(a.to, movedMarker)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries, err := fs.ReadDir(a.source.FS(), ".")
	for _, entry := range entries {
		left = append(left, entry.Name())
	}
	return left, err
}
