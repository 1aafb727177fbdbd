package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"assent/audit"
	"assent/internal/edge"
	"assent/internal/postgres"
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
	// PublicURL defaults to the listener's address, with localhost for its IP address where that is the same.
	PublicURL string
	TLS       *tls.Config
	// Back, if set, is a link at the top of every page, to whatever Wrap adds.
	Back web.Link
	// Wrap, if set, is put around every route.
	Wrap func(http.Handler) http.Handler

	// TrustedProxies are believed about a request's client address.
	TrustedProxies edge.Proxies
	// SendWithin is how long a request may take to arrive, of which its headers get a third. The other times that
	// a peer is given follow from it. It defaults to 30 seconds.
	SendWithin time.Duration
	// MaxConnections limits Listener, unless the limit on open files is lower. It defaults to 18,000.
	MaxConnections int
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
	// PushServices are the origins that notifications may be sent to. With none, no browser can subscribe.
	PushServices []string
	OIDC         web.OIDC
	Log          *slog.Logger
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
	c.MaxConnections = cmp.Or(c.MaxConnections, defaultMaxConnections)
	if c.PublicURL == "" && c.Listener != nil {
		c.PublicURL = localURL(c.Listener.Addr(), c.TLS != nil)
	}
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	return c
}

func localURL(addr net.Addr, secure bool) string {
	host, port, _ := net.SplitHostPort(addr.String())
	if net.ParseIP(host).IsUnspecified() || host == "127.0.0.1" || host == "::1" { // passkeys need a name
		host = "localhost"
	}
	if secure {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

// A data folder's keys belong with one database. On another, commands would succeed to no effect,
// and a host would sign a second history of the same log.

const markerText = "This host's database is the one in DATABASE_URL. While this file is here, Assent runs no private Postgres in this folder.\n"

func (c Config) keyFile() string { return filepath.Join(c.Data, "keys.json") }

// marker is a file that says that the folder has been served or restored with a DatabaseURL.
func (c Config) marker() string { return filepath.Join(c.Data, "uses-database-url") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// markFolder only warns if it fails, since a folder that contains only the keys may be mounted read-only.
func (c Config) markFolder() {
	if c.DatabaseURL == "" || exists(c.marker()) {
		return
	}
	if err := os.WriteFile(c.marker(), []byte(markerText), 0o644); err != nil {
		c.Log.Warn("cannot note in the data folder that its database is DATABASE_URL's; give that to every command", "error", err)
	}
}

func (c Config) refusePrivate() error {
	if !exists(c.marker()) {
		return nil
	}
	return fmt.Errorf("the host in %s keeps its data in the database of DATABASE_URL, which is not set: set it, "+
		"or to go back to a private Postgres on purpose, delete %s", c.Data, c.marker())
}

// refuseNewLog refuses an empty DatabaseURL if the folder's keys have been used with another database.
// It writes nothing, so a backup can still be restored there.
// Replicas may start together on one folder: the marker is left only after the log's first entry.
func (c Config) refuseNewLog(ctx context.Context, db *pgxpool.Pool) error {
	if c.DatabaseURL == "" || !exists(c.keyFile()) || !exists(c.marker()) && !postgres.HasCluster(c.Data) {
		return nil
	}
	if used, err := hasRows(ctx, db, audit.Table); err != nil || used {
		return err
	}
	return fmt.Errorf("the database of DATABASE_URL is empty, but the keys in %s have served another: check the address, "+
		"bring the data over with assent backup and assent restore, or for a new host name a new folder with --data", c.Data)
}
