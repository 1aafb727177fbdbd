package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"

	"assent/internal/postgres"
	"assent/internal/rootonly"
)

// An Account is the user and group that the service runs as.
type Account struct{ uid, gid int }

// FindAccount refuses an account of the service's name that was made for something else, such as a person.
func FindAccount() (Account, error) {
	name := ThisSystem().Account
	u, err := user.Lookup(name)
	if err != nil {
		return Account{}, fmt.Errorf("find the service's account: %w", err)
	}
	group, err := user.LookupGroupId(u.Gid)
	if err != nil || group.Name != name || u.HomeDir != DataDir || u.Uid == "0" || u.Uid == os.Getenv("SUDO_UID") {
		return Account{}, fmt.Errorf("the user %[1]s is not one for the service alone, with the home %[2]s and the group %[1]s: rename or remove it", name, DataDir)
	}
	uid, uidErr := strconv.Atoi(u.Uid)
	gid, gidErr := strconv.Atoi(u.Gid)
	return Account{uid, gid}, errors.Join(uidErr, gidErr)
}

func (s System) ensureAccount(ctx context.Context) (Account, error) {
	if a, err := FindAccount(); !errors.As(err, new(user.UnknownUserError)) {
		return a, err
	}
	if err := s.createAccount(ctx); err != nil {
		return Account{}, fmt.Errorf("create the service's account: %w", err)
	}
	return FindAccount()
}

// Confine keeps this process from running a program that another user could have placed.
func Confine() error {
	postgres.ForService()
	return errors.Join(os.Setenv("PATH", systemPath+":/usr/local/bin"), os.Setenv("HOME", DataDir), os.Unsetenv("XDG_CACHE_HOME"))
}

// Become gives up root for good, so that what this process writes belongs to the service.
func (a Account) Become() error {
	if err := setUser(a); err != nil {
		return fmt.Errorf("become the service's user: %w", err)
	}
	return nil
}

// RefuseLinks is for a command that writes in the data folder as root, while the service is stopped.
func RefuseLinks() error {
	entries, err := os.ReadDir(DataDir)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			return fmt.Errorf("%s/%s is a link, which root would follow out of the folder: put the file itself there", DataDir, entry.Name())
		}
	}
	return err
}

// Reclaim gives the account whatever root has left in the data folder, such as a key file that was
// copied there. It follows no link, and passes over a file that has a second name elsewhere.
func (a Account) Reclaim() error {
	root, err := os.OpenRoot(DataDir)
	if err != nil {
		return fmt.Errorf("open the service's data: %w; assent service install creates it", err)
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil && rootonly.Owner(info) != a.uid && (info.IsDir() || names(info) == 1) {
			err = root.Lchown(name, a.uid, a.gid)
		}
		if errors.Is(err, fs.ErrNotExist) { // a running Postgres removes files
			return nil
		}
		return err
	})
}
