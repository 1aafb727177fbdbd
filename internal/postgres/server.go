//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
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
	return poll(ctx, func() (bool, error) {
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
