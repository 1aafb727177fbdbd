package server

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"assent/internal/edge"
	"assent/server/api"
	"assent/web"
)

// routes returns the API and the pages. Channels add their own.
func (h *Host) routes(cfg Config, notifier web.Notifier) *http.ServeMux {
	routes := http.NewServeMux()
	routes.Handle("/", api.New(api.Config{
		Approvals: h.Approvals, Identities: h.Identities, Keys: h.Keys, Audit: h.Audit,
		PublicURL: h.URL, MaxCreatesPerMinute: cfg.MaxCreatesPerMinute, Log: cfg.Log,
	}))
	pages := web.New(web.Config{
		Approvals: h.Approvals, Identities: h.Identities, Audit: h.Audit, Notifier: notifier, PublicURL: h.URL, OIDC: cfg.OIDC, Back: cfg.Back, Log: cfg.Log,
	})
	routes.Handle("/{$}", pages)
	routes.Handle("/web/", pages)
	return routes
}

func (h *Host) serveRoutes(cfg Config, routes http.Handler) {
	if cfg.Wrap != nil {
		routes = cfg.Wrap(routes)
	}
	listener := cfg.Listener
	if cfg.TLS != nil {
		listener = tls.NewListener(listener, cfg.TLS)
	}
	var requests *slog.Logger
	if cfg.LogRequests {
		requests = cfg.Log
	}
	h.serve(cfg, listener, edge.Handler(routes, cfg.TrustedProxies, requests))
}

func (h *Host) serve(cfg Config, listener net.Listener, routes http.Handler) {
	s := &http.Server{
		Handler:           routes,
		ReadHeaderTimeout: cfg.SendWithin / 3,
		ReadTimeout:       cfg.SendWithin, // for the body; it does not cut a long poll
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(cfg.Log.Handler(), slog.LevelDebug),
	}
	h.servers = append(h.servers, s)
	go func() {
		if err := s.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			h.failed <- err
		}
	}()
}
