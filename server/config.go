package server

import (
	"cmp"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"assent/internal/edge"
	"assent/messenger"
	"assent/messenger/email"
	"assent/web"
)

// Config describes a host.
type Config struct {
	// Data is the folder of the key file and, with no DatabaseURL, of the private Postgres.
	Data        string
	DatabaseURL string
	// Throwaway runs the private Postgres without durability.
	Throwaway bool
	// Offline forbids downloading Postgres when none is installed.
	Offline bool

	// Policy is the text of the policy to put in force.
	Policy []byte
	// PolicySaved is when its file was written, if it has one.
	PolicySaved time.Time
	// PolicyPath, if set, is that file. The host loads it again when it changes, or when Reload delivers.
	PolicyPath string
	Reload     <-chan os.Signal
	// Secret returns the value of a variable that the policy names, or "" if it is unset.
	Secret func(variable string) (string, error)

	// Listener is where the host serves. The host closes it, even if it fails to start.
	Listener net.Listener
	// PublicURL defaults to the listener's address.
	PublicURL string
	TLS       *tls.Config
	// Wrap, if set, is put around every route.
	Wrap func(http.Handler) http.Handler

	// TrustedProxies are believed about a request's client address.
	TrustedProxies edge.Proxies
	// SendWithin is how long a request may take to arrive, of which its headers get a third.
	// It defaults to 30 seconds.
	SendWithin time.Duration
	// LogRequests adds a line to Log for each request.
	LogRequests bool
	// MetricsListener, if set, is where Prometheus scrapes. It is closed as Listener is.
	MetricsListener net.Listener

	// MaxCreatesPerMinute and MaxPending limit each client. Zero means no limit.
	MaxCreatesPerMinute int
	MaxPending          int

	// Chats has the settings of each chat channel that is set up, by its name.
	Chats map[string]messenger.Settings
	Mail  Mail
	OIDC  web.OIDC
	Log   *slog.Logger
}

// Mail sets up e-mail. With no URL none is sent.
type Mail struct {
	URL   string // smtp:// or smtps://, with any credentials
	From  string
	OAuth email.OAuth
}

// HasMessenger reports whether any chat channel is set up.
func (c Config) HasMessenger() bool { return len(c.Chats) > 0 }

func (c Config) withDefaults() Config {
	if c.Log == nil {
		c.Log = slog.New(slog.DiscardHandler)
	}
	c.Log, c.SendWithin = edge.WithRequestIDs(c.Log), cmp.Or(c.SendWithin, 30*time.Second)
	if c.PublicURL == "" && c.Listener != nil {
		c.PublicURL = localURL(c.Listener.Addr(), c.TLS != nil)
	}
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	return c
}

func localURL(addr net.Addr, secure bool) string {
	host, port, _ := net.SplitHostPort(addr.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	if secure {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}
