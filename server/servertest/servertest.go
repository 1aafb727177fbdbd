// Package servertest runs a whole host for a test: real Postgres, real HTTP, and the Telegram
// simulator behind the real adapter. A package that uses it needs
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
package servertest

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"assent/approval/client"
	"assent/internal/postgres/pgtest"
	"assent/internal/wait"
	"assent/messenger"
	"assent/messenger/telegram"
	"assent/messenger/telegram/telegramsim"
	"assent/server"
)

// Policy is the policy of a test that brings none.
//
//go:embed policy.yaml
var Policy string

// Secret is the value of every variable that a policy names, and so each such client's secret.
const Secret = "s3cret +/%&= of-a-test"

// testTimeout bounds every wait. Only a failing test reaches it.
const testTimeout = 90 * time.Second

// A Host is a running host with the world around it.
type Host struct {
	*server.Host
	Telegram *telegramsim.Server
	// Config is what the host was started with, and what Start and Restart use.
	Config server.Config
	// Ctx ends with the test, or when it has waited too long.
	Ctx context.Context

	t      testing.TB
	log    *logBuffer
	phones *sync.Map // account id to *Phone
}

// An Option changes a host's settings before it starts.
type Option func(*server.Config)

// WithPolicy replaces the default policy.
func WithPolicy(text string) Option { return func(c *server.Config) { c.Policy = []byte(text) } }

// WithDatabase replaces the host's own fresh database, for example by a [pgtest.Proxy] to one.
func WithDatabase(url string) Option { return func(c *server.Config) { c.DatabaseURL = url } }

// New starts a host that lasts until the test ends. The people of the default policy have
// already started the bot.
func New(t testing.TB, options ...Option) *Host {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	t.Cleanup(cancel)
	sim := telegramsim.New(telegramsim.Config{})
	api := httptest.NewServer(sim)
	t.Cleanup(api.Close)
	t.Cleanup(sim.Close)

	h := &Host{Telegram: sim, Ctx: ctx, t: t, log: &logBuffer{}, phones: &sync.Map{}}
	h.Config = server.Config{
		Data: t.TempDir(), Policy: []byte(Policy), Secret: func(string) (string, error) { return Secret, nil },
		Chats: map[string]messenger.Settings{telegram.Descriptor.Name: &telegram.Settings{Token: telegramsim.DefaultToken, APIURL: api.URL}},
		Log:   slog.New(slog.NewTextHandler(h.log, nil)),
	}
	for _, option := range options {
		option(&h.Config)
	}
	if h.Config.DatabaseURL == "" {
		h.Config.DatabaseURL = pgtest.URL(t)
	}
	t.Cleanup(h.checkLog)
	for name := range accounts {
		if name != "stranger" {
			h.Phone(name).StartedEarlier()
		}
	}
	h.Start()
	return h
}

// Replica starts another host on the same database, keys and Telegram, at an address of its own.
func (h *Host) Replica() *Host {
	h.t.Helper()
	replica := *h
	replica.Config.Listener, replica.Config.PublicURL = nil, h.URL
	replica.Start()
	return &replica
}

// Address is where this replica listens. It differs from URL only for a [Host.Replica].
func (h *Host) Address() string {
	return fmt.Sprint("http://localhost:", h.Config.Listener.Addr().(*net.TCPAddr).Port)
}

// Start starts the host again after Close, at the same address.
func (h *Host) Start() {
	h.t.Helper()
	address := "127.0.0.1:0"
	if h.Config.Listener != nil {
		address = h.Config.Listener.Addr().String()
	}
	var err error
	h.Config.Listener, err = net.Listen("tcp", address)
	h.Must(err)
	started, err := server.Start(h.Ctx, h.Config)
	h.Must(err)
	h.Host = started
	h.t.Cleanup(func() { h.Must(started.Close()) })
}

// Restart stops the host and starts it again, with any changed settings.
func (h *Host) Restart(options ...Option) {
	h.t.Helper()
	h.Must(h.Close())
	for _, option := range options {
		option(&h.Config)
	}
	h.Start()
}

// Client returns a Go client for one of the policy's clients that has a secret_env.
func (h *Host) Client(id string) *client.Client {
	h.t.Helper()
	c, err := client.New(client.Config{URL: h.Address(), ID: id, Secret: Secret})
	h.Must(err)
	return c
}

// Must ends the test if err is not nil.
func (h *Host) Must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// Log returns what the host and its replicas have logged.
func (h *Host) Log() string { return h.log.String() }

// WaitForLog waits until the log contains text.
func (h *Host) WaitForLog(text string) {
	h.t.Helper()
	if h.log.grown.Until(h.Ctx, func() bool { return strings.Contains(h.Log(), text) }) != nil {
		h.t.Fatalf("the host never logged %q", text)
	}
}

// checkLog fails any test in which a secret reaches the log.
func (h *Host) checkLog() {
	log := h.Log()
	for _, secret := range []string{Secret, telegramsim.DefaultToken, "start=", "assent_"} {
		if strings.Contains(strings.ReplaceAll(log, "assent_bot", ""), secret) {
			h.t.Errorf("the log contains %q", secret)
		}
	}
	if h.t.Failed() {
		h.t.Log("the host's log:\n" + log)
	}
}

type logBuffer struct {
	mu    sync.Mutex
	text  bytes.Buffer
	grown wait.Signal
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.grown.Notify()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
