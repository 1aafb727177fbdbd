// Package host wires the database, the approval rules, the channels and the API into a running host.
package host

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"assent/approval"
	"assent/approval/policy"
	"assent/audit"
	"assent/messenger"
	"assent/messenger/telegram"
	"assent/server"
	"assent/web"
)

// A Host is one running replica.
type Host struct {
	*Store
	// URL is the public URL, with no slash at its end.
	URL string

	http    *http.Server
	jobs    *river.Client[pgx.Tx]
	stop    context.CancelFunc
	running sync.WaitGroup
	failed  chan error
	close   func() error
}

// Start returns once the host is serving. The context bounds only the start: the host runs until Close.
func Start(ctx context.Context, cfg Config) (_ *Host, err error) {
	cfg = cfg.withDefaults()
	defer func() {
		if err != nil {
			_ = cfg.Listener.Close()
		}
	}()
	secrets, err := clientSecrets(cfg)
	if err != nil {
		return nil, err
	}
	store, err := open(ctx, cfg, true)
	if err != nil {
		return nil, err
	}
	h := &Host{Store: store, URL: cfg.PublicURL, failed: make(chan error, 1)}
	h.close = sync.OnceValue(h.shutDown)
	if err := h.start(ctx, cfg, secrets); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return h, nil
}

// clientSecrets reads the variables that the policy's clients name.
func clientSecrets(cfg Config) (map[string]string, error) {
	p, err := policy.Parse(cfg.Policy)
	if err != nil {
		return nil, err
	}
	secrets := map[string]string{}
	for _, c := range p.Clients() {
		if c.SecretEnv == "" {
			continue
		}
		if secrets[c.SecretEnv], err = cfg.Secret(c.SecretEnv); err != nil {
			return nil, err
		}
		if secrets[c.SecretEnv] == "" {
			cfg.Log.Warn("a client cannot sign in, because its variable is not set", "client", c.ID, "variable", c.SecretEnv)
		}
	}
	return secrets, nil
}

func (h *Host) start(ctx context.Context, cfg Config, secrets map[string]string) (err error) {
	if err := h.Approvals.LoadPolicy(ctx, approval.PolicyFile{Text: cfg.Policy, Saved: cfg.PolicySaved, Secrets: secrets}); err != nil {
		return err
	}
	if err := h.Identities.RecordPublicURL(ctx, h.URL); err != nil {
		return err
	}
	chat := messenger.New(messenger.Config{
		DB: h.DB, Approvals: h.Approvals, Identities: h.Identities, Log: cfg.Log,
		SignInLink: func(token string) string { return web.SignInLink(h.URL, token) },
	})
	bot, err := h.connectTelegram(ctx, cfg, chat)
	if err != nil {
		return err
	}
	if h.jobs, err = startJobs(context.WithoutCancel(ctx), h.DB, chat, cfg.Log); err != nil {
		return err
	}

	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	h.stop = stop
	h.running.Go(func() { h.Approvals.Run(background) })
	h.running.Go(func() { h.Audit.RunSealer(background, audit.SealerConfig{Log: cfg.Log}) })
	routes := http.NewServeMux()
	routes.Handle("/", server.New(server.Config{
		Approvals: h.Approvals, Identities: h.Identities, Keys: h.Keys, Audit: h.Audit,
		PublicURL: h.URL, MaxCreatesPerMinute: cfg.MaxCreatesPerMinute, Log: cfg.Log,
	}))
	pages := web.New(web.Config{Approvals: h.Approvals, Identities: h.Identities, Audit: h.Audit, PublicURL: h.URL, OIDC: cfg.OIDC, Log: cfg.Log})
	routes.Handle("/{$}", pages)
	routes.Handle("/web/", pages)
	if bot != nil {
		h.running.Go(func() { bot.Run(background) })
		routes.Handle(telegram.WebhookPath, bot)
	}
	h.serve(cfg, routes)
	return nil
}

// connectTelegram returns nil if no token is set. Only a token that Telegram rejects stops the
// start: through an outage the host keeps its transactions, and the bot keeps trying.
func (h *Host) connectTelegram(ctx context.Context, cfg Config, chat *messenger.Messenger) (*telegram.Bot, error) {
	if cfg.Telegram.Token == "" {
		return nil, h.Approvals.ForgetChannel(ctx, "telegram")
	}
	settings := telegram.Config{Token: cfg.Telegram.Token, APIURL: cfg.Telegram.APIURL, DB: h.DB, Messenger: chat, Log: cfg.Log}
	if cfg.Telegram.Webhook {
		settings.WebhookURL = h.URL + telegram.WebhookPath
	}
	bot, err := telegram.New(settings)
	if err != nil {
		return nil, err
	}
	chat.Add(bot)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := bot.Connect(ctx); errors.Is(err, telegram.ErrBadToken) {
		return nil, err
	} else if err != nil {
		cfg.Log.Warn("cannot reach Telegram; will keep trying", "error", err)
	}
	return bot, nil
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
	if h.http.Shutdown(grace) != nil {
		_ = h.http.Close()
	}
	if h.jobs.Stop(grace) != nil {
		_ = h.jobs.StopAndCancel(context.Background())
	}
	return h.Store.Close()
}
