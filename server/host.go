// Package server wires the database, the approval rules, the channels and the API into a running host.
package server

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"assent/approval"
	"assent/audit"
	"assent/internal/edge"
	"assent/internal/jobs"
	"assent/server/metrics"
)

// A Host is one running replica.
type Host struct {
	*Store
	// URL is the public URL, with no slash at its end.
	URL string

	policyFile policyFileState
	era        *era // the newest that this replica has caught up with
	newEra     chan struct{}

	servers     []*http.Server
	connections edge.Connections
	jobs        *jobs.Runner
	stop        context.CancelFunc
	running     sync.WaitGroup
	failed      chan error
	close       func() error
}

// Start returns once the host is serving. The context bounds only the start: the host runs until Close.
func Start(ctx context.Context, cfg Config) (_ *Host, err error) {
	cfg = cfg.withDefaults()
	defer func() {
		if err != nil {
			_ = cfg.Listener.Close()
			if cfg.MetricsListener != nil {
				_ = cfg.MetricsListener.Close()
			}
		}
	}()
	file, _, err := cfg.withSecrets(cfg.Policy, cfg.PolicySaved)
	if err != nil {
		return nil, err
	}
	store, err := open(ctx, cfg, toServe)
	if err != nil {
		return nil, err
	}
	h := &Host{Store: store, URL: cfg.PublicURL, failed: make(chan error, 2), newEra: make(chan struct{}, 1)}
	h.close = sync.OnceValue(h.shutDown)
	if err := h.start(ctx, cfg, file); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return h, nil
}

// start does all that can fail before it starts anything that would have to be stopped.
func (h *Host) start(ctx context.Context, cfg Config, file approval.PolicyFile) error {
	if err := h.refuseStrayStarter(ctx, file.Text); err != nil {
		return err
	}
	h.policyFile.lastValid = file
	h.serving.Store(true)
	if err := h.catchUp(ctx, cfg); err != nil { // which loads the policy
		return err
	}
	cfg.markFolder()
	if err := h.Identities.RecordPublicURL(ctx, h.URL); err != nil {
		return err
	}
	queues := jobs.NewQueues()
	notifier, err := h.connectPush(cfg, queues)
	if err != nil {
		return err
	}
	routes := h.routes(cfg, notifier)
	bots, err := h.connectChats(ctx, cfg, routes, queues)
	if err != nil {
		return err
	}
	if err := h.connectMail(ctx, cfg, queues); err != nil {
		return err
	}
	hooks, err := h.connectWebhooks(cfg, queues)
	if err != nil {
		return err
	}
	scrapes, err := metrics.New(ctx, h.DB, h.Audit, h.Approvals.Operator, cfg.Log)
	if err != nil {
		return err
	}
	if h.jobs, err = queues.Start(context.WithoutCancel(ctx), h.DB, cfg.Log); err != nil {
		return err
	}

	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	h.stop = stop
	h.running.Go(func() { h.Approvals.Operator.Run(background) })
	h.running.Go(func() { h.follow(background, cfg) })
	h.running.Go(func() { h.keepErased(background, cfg) })
	h.running.Go(func() { h.Audit.RunSealer(background, audit.SealerConfig{Log: cfg.Log, OnCheckpoint: hooks.Sealed}) })
	for _, bot := range bots {
		h.running.Go(func() { bot.Run(background) })
	}
	if cfg.PolicyPath != "" {
		h.running.Go(func() { h.watchPolicy(background, cfg) })
	}
	h.serveRoutes(cfg, routes)
	if cfg.MetricsListener != nil {
		h.serveMetrics(cfg, cfg.MetricsListener, scrapes)
	}
	return nil
}

// Wait returns nil when ctx ends, or an error if the host can no longer serve.
func (h *Host) Wait(ctx context.Context) error {
	select {
	case err := <-h.failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

// Close releases waiting callers to retry, lets requests and deliveries in flight finish, and
// then closes the store. It may be repeated.
func (h *Host) Close() error { return h.close() }

func (h *Host) shutDown() error {
	h.stop()
	h.running.Wait()
	grace, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, server := range h.servers {
		if server.Shutdown(grace) != nil {
			_ = server.Close()
		}
	}
	h.jobs.Stop(grace)
	return h.Store.Close()
}
