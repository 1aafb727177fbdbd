//go:build unix

package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

const hostLock, clusterLock = "serve.lock", "postgres.lock"

// locks record who is using a data folder. The kernel releases a lock when its last holder exits, so a crash leaves
// nothing to clean up.
type locks struct {
	// host is held by a host from before it waits for the cluster lock until it stops.
	host lock
	// cluster is held by whoever runs Postgres, and inherited by Postgres itself. After a kill -9
	// it therefore comes free only when the orphaned server has finished shutting down.
	cluster lock
	// ready is held by a host while its cluster accepts connections, so that other commands can attach.
	ready lock
}

func openLocks(dir string) (*locks, error) {
	l := new(locks)
	for name, into := range map[string]*lock{hostLock: &l.host, clusterLock: &l.cluster, "attach.lock": &l.ready} {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|os.O_CREATE|noFollowForService(), 0o600)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("lock the data folder: %w; run as its owner, or name another with --data", err), l.close())
		}
		into.file = file
	}
	return l, nil
}

// Hold keeps hosts and commands from running the private Postgres of a data folder, until release.
// It fails if one is doing so, and creates no file.
func Hold(dir string) (release func() error, err error) {
	held := new(locks)
	for name, into := range map[string]*lock{hostLock: &held.host, clusterLock: &held.cluster} {
		into.file, err = os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, errors.Join(err, held.close())
		}
		if free, err := into.try(); !free {
			return nil, errors.Join(cmp.Or(err, fmt.Errorf("a host or another assent command is using %s: stop it first", dir)), held.close())
		}
	}
	return held.close, nil
}

// close unlocks before closing, since a child between fork and exec shares every open file.
func (l *locks) close() (err error) {
	for _, each := range []lock{l.ready, l.cluster, l.host} {
		if each.file != nil {
			err = errors.Join(err, each.release(), each.file.Close())
		}
	}
	return err
}

// A lock is flock(2) on a file that can be handed to a child process.
type lock struct{ file *os.File }

func (l lock) try() (bool, error) { return l.flock(syscall.LOCK_EX) }

func (l lock) release() error {
	_, err := l.flock(syscall.LOCK_UN)
	return err
}

// heldElsewhere probes with a shared lock, so that two probes never block each other.
func (l lock) heldElsewhere() (bool, error) {
	free, err := l.flock(syscall.LOCK_SH)
	if free {
		return false, l.release()
	}
	return err == nil, err
}

func (l lock) flock(how int) (bool, error) {
	err := syscall.Flock(int(l.file.Fd()), how|syscall.LOCK_NB)
	if err != nil && !errors.Is(err, syscall.EWOULDBLOCK) {
		return false, fmt.Errorf("lock %s: %w", l.file.Name(), err)
	}
	return err == nil, nil
}
