// Package postgres runs a private Postgres cluster below a data folder, for hosts that were given
// no DATABASE_URL, for the demo and for tests. The cluster listens only on a Unix socket inside
// its own folder, and never outlives the process that started it.
package postgres

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
)

// Config says where a cluster lives and how it runs.
type Config struct {
	// Dir is the data folder. It is created if missing, and the cluster lives below it.
	Dir string
	// Throwaway trades durability for speed and room for many connections.
	Throwaway bool
	// Offline forbids downloading Postgres when none is installed.
	Offline bool
	// Log defaults to silence.
	Log *slog.Logger

	source programSource // where programs come from; the zero value is this machine's usual places
}

// A Cluster is a running Postgres that this process either started or attached to.
type Cluster struct {
	url    string
	shared bool

	closing sync.Once
	undo    []func() error
	err     error
}

// URL connects as the cluster's superuser. It has no password: the permissions of the socket's folder control access.
func (c *Cluster) URL() string { return c.url }

// Shared reports whether the cluster belongs to a running host, which Close then leaves alone.
func (c *Cluster) Shared() bool { return c.shared }

// Close returns once a cluster that this process started has shut down cleanly and its folder is
// free for the next. It may be repeated.
func (c *Cluster) Close() error {
	c.closing.Do(func() {
		for _, undo := range slices.Backward(c.undo) {
			c.err = errors.Join(c.err, undo())
		}
	})
	return c.err
}

func (c *Cluster) onClose(undo func() error) { c.undo = append(c.undo, undo) }

// DefaultDir returns the data folder to use when none is named. It does not create it.
func DefaultDir() (string, error) {
	if os.Geteuid() == 0 {
		return "/var/lib/assent", nil
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "assent"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find a data folder: %w; name one with --data", err)
	}
	return DirAtHome(home), nil
}

// DirAtHome returns the default data folder of the user with this home, unless XDG_DATA_HOME moves it.
func DirAtHome(home string) string {
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(home, "Library", "Application Support", "assent")
	case "windows":
		return filepath.Join(home, "AppData", "Local", "assent")
	default:
		return filepath.Join(home, ".local", "share", "assent")
	}
}

func (cfg Config) clusterDir() string { return filepath.Join(cfg.Dir, "postgres") }

// HasCluster reports whether a private Postgres has been made in the data folder dir.
func HasCluster(dir string) bool {
	_, err := os.Stat(Config{Dir: dir}.clusterDir())
	return !errors.Is(err, fs.ErrNotExist)
}
