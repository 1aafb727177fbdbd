//go:build unix

package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"assent/internal/wait"
)

const pollEvery = 15 * time.Millisecond

// Start runs the cluster for a host, creating it on first use. It waits for a short command that
// is using the folder, and refuses a folder that another host is using. The context bounds only
// the start: the cluster runs until Close, or until this process dies.
func Start(ctx context.Context, cfg Config) (*Cluster, error) {
	return open(ctx, cfg, (*Cluster).serve)
}

// Attach gives a short command the cluster of a running host. With no host running it starts the
// cluster for this command alone, and other commands wait their turn. It never creates a cluster.
func Attach(ctx context.Context, cfg Config) (*Cluster, error) {
	return open(ctx, cfg, (*Cluster).attach)
}

func open(ctx context.Context, cfg Config, join func(*Cluster, context.Context, Config) error) (*Cluster, error) {
	if cfg.Dir == "" {
		return nil, errors.New("no data folder: name one with --data")
	}
	dir, err := filepath.Abs(cfg.Dir)
	if err != nil {
		return nil, fmt.Errorf("find the data folder: %w", err)
	}
	cfg.Dir, cfg.Log = dir, cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	c := new(Cluster)
	if err := join(c, ctx, cfg); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) serve(ctx context.Context, cfg Config) error {
	if err := os.MkdirAll(cfg.Dir, 0o700); err != nil {
		return fmt.Errorf("create the data folder: %w; name another with --data", err)
	}
	locks, err := openLocks(cfg.Dir)
	if err != nil {
		return err
	}
	c.onClose(locks.close)
	if err := claimForHost(ctx, cfg.Dir, locks); err != nil {
		return err
	}
	if err := awaitTurn(ctx, cfg, locks.cluster.try); err != nil {
		return err
	}
	if err := c.run(ctx, cfg, locks.cluster); err != nil {
		return err
	}
	c.onClose(locks.ready.release)
	return wait.Poll(ctx, pollEvery, locks.ready.try)
}

// claimForHost allows a moment for a host that was just killed to finish dying.
func claimForHost(ctx context.Context, dir string, locks *locks) error {
	moment, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	err := wait.Poll(moment, pollEvery, locks.host.try)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		if forService.Load() {
			return fmt.Errorf("the service is using the data folder %s: stop it first", dir)
		}
		return fmt.Errorf("another `assent serve` is using the data folder %s: stop it, or name another folder with --data", dir)
	}
	return err
}

func (c *Cluster) attach(ctx context.Context, cfg Config) error {
	// A host's lock file with no cluster beside it is a first start that may still be under way.
	if _, err := os.Stat(filepath.Join(cfg.Dir, hostLock)); errors.Is(err, fs.ErrNotExist) && !HasCluster(cfg.Dir) {
		return cfg.errNoCluster()
	}
	locks, err := openLocks(cfg.Dir)
	if err != nil {
		return err
	}
	c.onClose(locks.close)
	err = awaitTurn(ctx, cfg, func() (ok bool, err error) {
		if c.shared, err = locks.ready.heldElsewhere(); c.shared || err != nil {
			return c.shared, err
		}
		return locks.cluster.try()
	})
	switch {
	case err != nil:
		return err
	case c.shared:
		return c.locate(cfg.clusterDir())
	case !HasCluster(cfg.Dir):
		return cfg.errNoCluster()
	default:
		return c.run(ctx, cfg, locks.cluster)
	}
}

// awaitTurn polls until ready, and says why if that takes long enough to be noticed.
func awaitTurn(ctx context.Context, cfg Config, ready func() (bool, error)) error {
	notice := time.AfterFunc(2*time.Second, func() {
		cfg.Log.Info("waiting for another assent command to finish with the data folder", "dir", cfg.Dir)
	})
	defer notice.Stop()
	if err := wait.Poll(ctx, pollEvery, ready); err != nil {
		return fmt.Errorf("wait for another assent command to finish with %s: %w", cfg.Dir, err)
	}
	return nil
}

func (cfg Config) errNoCluster() error {
	return fmt.Errorf("no database in %s yet: run `assent serve` first, or give this command the --data or DATABASE_URL that the host uses", cfg.Dir)
}
