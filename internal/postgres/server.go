//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"assent/internal/wait"
)

var (
	settings = []string{
		"--listen_addresses=", "--port=5432",
		"--unix_socket_directories=.", "--unix_socket_permissions=0700",
		// Failed statements and their details can contain what people were asked to approve.
		"--log_min_error_statement=panic", "--log_error_verbosity=terse", "--log_checkpoints=off",
	}
	throwawaySettings = []string{
		"--fsync=off", "--full_page_writes=off", "--max_connections=600", "--shared_buffers=64MB",
	}
)

// run brings the cluster up, creating it if need be. The caller holds the lock.
func (c *Cluster) run(ctx context.Context, cfg Config, held lock) error {
	major, err := storedMajor(cfg)
	if err != nil {
		return err
	}
	l := launcher{cfg: cfg, lock: held}
	if l.owner, err = findOwner(cfg.clusterDir()); err != nil {
		return err
	}
	if l.programs, err = c.programs(ctx, cfg, l.owner, major); err != nil {
		return err
	}
	if major == 0 {
		if err := l.create(ctx); err != nil {
			return err
		}
	}
	if err := c.locate(cfg.clusterDir()); err != nil {
		return err
	}
	server, err := c.startServer(ctx, l)
	if err != nil {
		return err
	}
	c.supervise(ctx, l, server)
	return nil
}

// startServer returns a server that takes connections. On an error it leaves none running.
func (c *Cluster) startServer(ctx context.Context, l launcher) (*process, error) {
	args := settings
	if l.cfg.Throwaway {
		args = slices.Concat(settings, throwawaySettings)
	}
	forgetReusedPID(l.cfg.clusterDir())
	server, err := l.launch(ctx, l.cfg.clusterDir(), "postgres", args)
	if err != nil {
		return nil, err
	}
	if err := awaitConnection(ctx, c.url, server); err != nil {
		return nil, errors.Join(err, server.stop())
	}
	return server, nil
}

// awaitConnection sets no time limit of its own, since crash recovery can take any time.
func awaitConnection(ctx context.Context, url string, server *process) error {
	const cannotConnectNow = "57P03"
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return fmt.Errorf("connect to the private Postgres: %w; check the PG* environment variables", err)
	}
	return wait.Poll(ctx, pollEvery, func() (bool, error) {
		conn, err := pgconn.ConnectConfig(ctx, config)
		if err == nil {
			return true, conn.Close(ctx)
		}
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != cannotConnectNow {
			return false, fmt.Errorf("connect to the private Postgres: %w", err)
		}
		if !server.running() {
			return false, errExited
		}
		return false, nil
	})
}

const (
	superuser  = "assent"
	socketName = ".s.PGSQL.5432"
	// maxSocketPath is below the kernel's limit on both macOS (104) and Linux (108).
	maxSocketPath = 100
)

// locate sets the URL of the socket in dir. Postgres binds it by a relative name, so only clients are subject to the
// limit on a socket's path. If the path is too long, or has a comma, which drivers read as a list of hosts, the URL
// uses a short symbolic link.
func (c *Cluster) locate(dir string) error {
	if len(filepath.Join(dir, socketName)) > maxSocketPath || strings.Contains(dir, ",") {
		short, err := os.MkdirTemp("/tmp", "assent-") // TMPDIR may itself be too long
		if err != nil {
			return fmt.Errorf("make a short path to the socket in %s: %w; name a shorter folder with --data", dir, err)
		}
		c.onClose(func() error { return os.RemoveAll(short) })
		link := filepath.Join(short, "postgres")
		if err := os.Symlink(dir, link); err != nil {
			return fmt.Errorf("make a short path to the socket: %w", err)
		}
		dir = link
	}
	host := strings.ReplaceAll(url.QueryEscape(dir), "+", "%20") // libpq does not decode + as a space
	c.url = "postgres://" + superuser + "@/postgres?host=" + host + "&port=5432&sslmode=disable"
	return nil
}

// A restart that fails is repeated after a pause that doubles between these two.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = 5 * time.Second
)

// supervise starts the server again whenever it exits, until the cluster is closed. The data folder
// stays locked throughout, so no other process starts one in between.
func (c *Cluster) supervise(ctx context.Context, l launcher, server *process) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	c.onClose(func() error { cancel(); return <-stopped })
	go func() {
		for server != nil {
			select {
			case <-ctx.Done():
				stopped <- server.stop()
				return
			case <-server.exited:
				l.cfg.Log.Error("the private Postgres has stopped; starting it again", "error", server.stop())
				server = c.restart(ctx, l)
			}
		}
		stopped <- nil
	}()
}

// restart keeps trying, since a full disk or the dead server's last children can be in the way.
// It returns nil if ctx ends first.
func (c *Cluster) restart(ctx context.Context, l launcher) *process {
	var logged time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if !wait.Sleep(ctx, pause) {
			return nil
		}
		server, err := c.startServer(ctx, l)
		if err == nil {
			l.cfg.Log.Info("the private Postgres is running again")
			return server
		}
		if ctx.Err() == nil && time.Since(logged) > time.Minute {
			l.cfg.Log.Error("cannot start the private Postgres; will keep trying", "error", err)
			logged = time.Now()
		}
	}
}
