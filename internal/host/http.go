package host

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"assent/server"
	"assent/web"
)

// routes returns the API and the pages. Channels add their own.
func (h *Host) routes(cfg Config) *http.ServeMux {
	routes := http.NewServeMux()
	routes.Handle("/", server.New(server.Config{
		Approvals: h.Approvals, Identities: h.Identities, Keys: h.Keys, Audit: h.Audit,
		PublicURL: h.URL, MaxCreatesPerMinute: cfg.MaxCreatesPerMinute, Log: cfg.Log,
	}))
	pages := web.New(web.Config{Approvals: h.Approvals, Identities: h.Identities, Audit: h.Audit, PublicURL: h.URL, OIDC: cfg.OIDC, Log: cfg.Log})
	routes.Handle("/{$}", pages)
	routes.Handle("/web/", pages)
	return routes
}

func (h *Host) serve(cfg Config, routes http.Handler) {
	if cfg.Wrap != nil {
		routes = cfg.Wrap(routes)
	}
	listener := cfg.Listener
	if cfg.TLS != nil {
		listener = tls.NewListener(listener, cfg.TLS)
	}
	h.http = &http.Server{
		Handler:           routes,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second, // for the body; it does not cut a long poll
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(cfg.Log.Handler(), slog.LevelDebug),
	}
	go func() {
		if err := h.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			h.failed <- err
		}
	}()
}
