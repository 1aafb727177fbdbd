//go:build unix

package postgres

import (
	"context"
	"time"
)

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
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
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
