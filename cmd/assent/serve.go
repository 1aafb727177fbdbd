package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/mattn/go-isatty"

	"assent/internal/edge"
	"assent/internal/secret"
	"assent/messenger"
	"assent/messenger/channels"
	"assent/messenger/email"
	"assent/messenger/push"
	"assent/server"
	"assent/server/service"
	"assent/web"
)

type serveCmd struct {
	policyFlags
	hostFlags
}

// hostFlags are the settings of a host, which the service takes too.
type hostFlags struct {
	Listen              string `env:"ASSENT_LISTEN" default:"127.0.0.1:8080" help:"The address to listen on."`
	PublicURL           string `env:"ASSENT_PUBLIC_URL" placeholder:"URL" help:"The address at which callers and browsers reach the host. Default: the one it listens on, as localhost."`
	TLSCert             string `name:"tls-cert" env:"ASSENT_TLS_CERT" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey              string `name:"tls-key" env:"ASSENT_TLS_KEY" placeholder:"FILE" help:"The certificate's PEM key."`
	kong.Plugins               // the settings of each of channels.All, in order
	MailFrom            string `env:"ASSENT_MAIL_FROM" placeholder:"ADDRESS" help:"The sender of the e-mail that goes through SMTP_URL."`
	MailOAuthTokenURL   string `name:"mail-oauth-token-url" env:"ASSENT_MAIL_OAUTH_TOKEN_URL" placeholder:"URL" help:"Sign in to the mail server with tokens from here (XOAUTH2), as Exchange Online needs."`
	MailOAuthClientID   string `name:"mail-oauth-client-id" env:"ASSENT_MAIL_OAUTH_CLIENT_ID" placeholder:"ID" help:"The host's client id there. Its secret is ASSENT_MAIL_OAUTH_CLIENT_SECRET."`
	MailOAuthScope      string `name:"mail-oauth-scope" env:"ASSENT_MAIL_OAUTH_SCOPE" placeholder:"SCOPE" help:"The scope of those tokens. Default: Exchange Online's."`
	OIDCIssuer          string `name:"oidc-issuer" env:"ASSENT_OIDC_ISSUER" placeholder:"URL" help:"Let people sign in through this OpenID Connect provider."`
	OIDCClientID        string `name:"oidc-client-id" env:"ASSENT_OIDC_CLIENT_ID" placeholder:"ID" help:"The host's client id there. Its secret is ASSENT_OIDC_CLIENT_SECRET."`
	MaxCreatesPerMinute int    `env:"ASSENT_MAX_CREATES_PER_MINUTE" default:"600" help:"Transactions that one client may start in a minute; 0 for no limit."`
	MaxPending          int    `env:"ASSENT_MAX_PENDING" default:"200" help:"Transactions that one client may have pending; 0 for no limit."`
	MaxConnections      int    `env:"ASSENT_MAX_CONNECTIONS" default:"18000" help:"Connections to serve at once, of which one client may wait on two thirds."`

	TrustedProxies []string `env:"ASSENT_TRUSTED_PROXIES" placeholder:"CIDR" help:"Believe X-Forwarded-For from these addresses or networks. Default: from none."`
	PushServices   []string `env:"ASSENT_PUSH_SERVICES" placeholder:"ORIGIN" help:"Send notifications only to these, such as https://*.example.com. Default: those of Chrome, Firefox, Safari and Edge."`
	MetricsListen  string   `env:"ASSENT_METRICS_LISTEN" placeholder:"ADDRESS" help:"Serve Prometheus's /metrics here, with no authentication. Default: nowhere."`
	LogFormat      string   `env:"ASSENT_LOG_FORMAT" placeholder:"json|text" help:"Default: text on a terminal, else json, which also has a line for each request."`
}

func (serveCmd) Help() string {
	var chatVariables strings.Builder
	for _, channel := range channels.All {
		const column = 32
		names := strings.Join(channel.Variables, ", ")
		if len(names) > column {
			fmt.Fprintf(&chatVariables, "\t%s\n", names)
			names = ""
		}
		fmt.Fprintf(&chatVariables, "\t%-*s  %s\n", column, names, channel.VariablesHelp)
	}
	token := channels.All[0].Variables[0]
	return `The first run writes a starter policy, and prints a QR code to enrol with and a request to try.
With no bot it prints a link to an inbox in the browser.
The policy is loaded again when its file changes, and on SIGHUP.

These variables are read. Each may instead name a file, as in ` + token + `_FILE.

` + chatVariables.String() + `	SMTP_URL                          smtp:// or smtps://USER:PASSWORD@HOST:PORT, with --mail-from
	DATABASE_URL                      replaces the private Postgres

Examples:

	` + token + `=... assent serve
	assent serve --policy policy.yaml --listen :8080 --public-url https://assent.example.com`
}

// Validate is called by kong.
func (c *serveCmd) Validate() error {
	public, err := url.Parse(c.PublicURL)
	switch {
	case c.PublicURL != "" && (err != nil || public.Hostname() == "" || public.User != nil ||
		(public.Scheme != "http" && public.Scheme != "https") || strings.ContainsAny(c.PublicURL, "?#")):
		return errors.New("--public-url should look like https://assent.example.com, with no credentials or query")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together: give both")
	case (c.OIDCIssuer == "") != (c.OIDCClientID == ""):
		return errors.New("--oidc-issuer and --oidc-client-id go together: give both")
	case c.OIDCIssuer != "" && !validIssuer(c.OIDCIssuer):
		return errors.New("--oidc-issuer should look like https://accounts.example.com, with no /.well-known/ part; http is only for localhost")
	case c.MaxCreatesPerMinute < 0 || c.MaxPending < 0:
		return errors.New("--max-creates-per-minute and --max-pending cannot be negative: 0 means no limit")
	case c.MaxConnections < 100:
		return errors.New("--max-connections must be 100 or more: there is always a limit")
	case !slices.Contains([]string{"", "json", "text"}, strings.ToLower(c.LogFormat)):
		return errors.New("--log-format is json or text")
	}
	return nil
}

// validIssuer insists on TLS, since whoever can answer in the provider's place can sign in as anyone.
func validIssuer(issuer string) bool {
	u, err := url.Parse(issuer)
	if err != nil || u.Hostname() == "" || u.User != nil || strings.ContainsAny(issuer, "?#") || strings.Contains(u.Path, "/.well-known/") {
		return false
	}
	return u.Scheme == "https" || u.Scheme == "http" && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

func (c *serveCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.serve(ctx, log, func(ctx context.Context, h *server.Host, cfg server.Config) {
		if err := c.welcome(ctx, h.Store, h.URL, cfg, true); err != nil && ctx.Err() == nil {
			cfg.Log.Warn("cannot show the next steps; assent enroll and assent client add do the same", "error", err)
		}
	})
}

// serve runs the host until ctx ends, and calls started beside it once it is serving.
func (c *serveCmd) serve(ctx context.Context, log *slog.Logger, started func(context.Context, *server.Host, server.Config)) error {
	if c.logsJSON() {
		log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	cfg, err := c.ownConfig(log)
	if err != nil {
		return err
	}
	if cfg, err = c.hostConfig(cfg, secret.Read); err != nil {
		return err
	}
	go server.PaceCollector(ctx)
	file, err := c.loadPolicy(ctx, cfg)
	if err != nil {
		return err
	}
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	cfg.Policy, cfg.PolicySaved, cfg.PolicyPath, cfg.Reload = file.text, file.saved, file.path, hangUps
	if err := c.listen(ctx, &cfg); err != nil {
		return err
	}
	h, err := server.Start(ctx, cfg)
	if err != nil {
		return err
	}
	say("Assent is serving at %s\n  policy: %s\n  data:   %s", h.URL, file.path, cfg.Data)
	if cfg.MetricsListener != nil {
		say("  metrics: http://%s/metrics", cfg.MetricsListener.Addr())
	}

	ctx, stop := context.WithCancel(ctx)
	var greeting sync.WaitGroup
	greeting.Go(func() { started(ctx, h, cfg) })
	err = h.Wait(ctx)
	stop()
	greeting.Wait()
	return errors.Join(err, h.Close())
}

func (c *serveCmd) logsJSON() bool {
	return strings.EqualFold(c.LogFormat, "json") || c.LogFormat == "" && !isatty.IsTerminal(os.Stderr.Fd())
}

func (c *serveCmd) listen(ctx context.Context, cfg *server.Config) (err error) {
	if cfg.Listener, err = new(net.ListenConfig).Listen(ctx, "tcp", c.Listen); err != nil {
		return fmt.Errorf("%w; name another address with --listen, as in 127.0.0.1:8081", err)
	}
	if c.isService() {
		if cfg.Listener, err = service.OnBothLoopbacks(ctx, cfg.Listener); err != nil {
			return err
		}
	}
	if c.MetricsListen == "" {
		return nil
	}
	if cfg.MetricsListener, err = new(net.ListenConfig).Listen(ctx, "tcp", c.MetricsListen); err != nil {
		return errors.Join(fmt.Errorf("%w; name another address with --metrics-listen, as in 127.0.0.1:9464", err), cfg.Listener.Close())
	}
	return nil
}

// hostConfig adds the flags to cfg, and the secrets that readSecret gives.
func (c *serveCmd) hostConfig(cfg server.Config, readSecret func(variable string) (string, error)) (_ server.Config, err error) {
	read := func(variable string) string {
		value, readErr := readSecret(variable)
		err = errors.Join(err, readErr)
		return value
	}
	cfg.OIDC = web.OIDC{Issuer: c.OIDCIssuer, ClientID: c.OIDCClientID, ClientSecret: read("ASSENT_OIDC_CLIENT_SECRET")}
	if cfg.PushServices = c.PushServices; len(cfg.PushServices) == 0 {
		cfg.PushServices = push.DefaultServices
	}
	chats, chatErr := c.loadChats(read)
	cfg.Mail = server.Mail{URL: read("SMTP_URL"), From: c.MailFrom, OAuth: email.OAuth{
		TokenURL: c.MailOAuthTokenURL, ClientID: c.MailOAuthClientID, ClientSecret: read("ASSENT_MAIL_OAUTH_CLIENT_SECRET"), Scope: c.MailOAuthScope,
	}}
	switch {
	case err != nil:
		return cfg, err
	case chatErr != nil:
		return cfg, chatErr
	case (cfg.Mail.URL == "") != (cfg.Mail.From == ""):
		return cfg, errors.New("SMTP_URL and --mail-from go together: give both")
	case cfg.Mail.URL == "" && cfg.Mail.OAuth != email.OAuth{}:
		return cfg, errors.New("the --mail-oauth settings need SMTP_URL, such as smtp://smtp.office365.com")
	}
	if cfg.TrustedProxies, err = edge.ParseProxies(c.TrustedProxies); err != nil {
		return cfg, fmt.Errorf("--trusted-proxies: %w", err)
	}
	cfg.Chats, cfg.Secret, cfg.PublicURL, cfg.LogRequests = chats, readSecret, c.PublicURL, c.logsJSON()
	cfg.MaxCreatesPerMinute, cfg.MaxPending, cfg.MaxConnections = c.MaxCreatesPerMinute, c.MaxPending, c.MaxConnections
	if c.TLSCert != "" {
		cert, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
		if err != nil {
			return cfg, fmt.Errorf("read --tls-cert and --tls-key: %w", err)
		}
		cfg.TLS = &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12}
	}
	return cfg, nil
}

// loadChats returns the settings of the chat channels that are set up.
func (c *serveCmd) loadChats(getenv func(string) string) (map[string]messenger.Settings, error) {
	chats := map[string]messenger.Settings{}
	for i, channel := range channels.All {
		settings := c.Plugins[i].(messenger.Settings)
		if setUp, err := settings.Load(getenv, c.PublicURL); err != nil {
			return nil, err
		} else if setUp {
			chats[channel.Name] = settings
		}
	}
	return chats, nil
}

func (c *serveCmd) loadPolicy(ctx context.Context, cfg server.Config) (policyFile, error) {
	path, err := c.path()
	if err != nil {
		return policyFile{}, err
	}
	switch written, err := server.WriteStarter(ctx, path, cfg); {
	case err != nil:
		return policyFile{}, err
	case written:
		say("There was no policy at %s, so a starter policy has been written there.", path)
	}
	file, err := c.read()
	if err != nil {
		return file, err
	}
	for _, notice := range file.Notices() {
		cfg.Log.Warn("policy notice", "file", path, "notice", notice)
	}
	return file, nil
}
