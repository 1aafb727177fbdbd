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
	"assent/server/metrics"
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
	limit := cfg.maxConnections(openFileLimit(), int(h.DB.Config().MaxConns))
	listener := h.connections.Listen(cfg.Listener, cfg.connectionLimits(limit))
	if cfg.TLS != nil {
		secure := cfg.TLS.Clone()
		secure.NextProtos = []string{"http/1.1"} // with HTTP/2, one connection could carry many requests past the limits
		listener = tls.NewListener(listener, secure)
	}
	var requests *slog.Logger
	if cfg.LogRequests {
		requests = cfg.Log
	}
	h.startServer(cfg, listener, edge.Handler(edge.Admit(routes, api.Busy()), cfg.TrustedProxies, requests))
}

// serveMetrics gives the metrics a few connections of their own, so that a full host can still be scraped.
func (h *Host) serveMetrics(cfg Config, listener net.Listener, page *metrics.Page) {
	page.ReportConnections(&h.connections)
	limits := cfg.connectionLimits(maxMetricsConnections)
	limits.Log = cfg.Log.With("listener", "metrics")
	h.startServer(cfg, new(edge.Connections).Listen(listener, limits), edge.Admit(page, api.Busy()))
}

func (h *Host) startServer(cfg Config, listener net.Listener, routes http.Handler) {
	s := &http.Server{
		Handler:           routes,
		ConnContext:       edge.ConnContext,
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
