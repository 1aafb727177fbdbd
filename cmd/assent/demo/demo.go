// Package demo runs a throwaway host with a scripted agent and simulated phones, for a person to
// try in a browser or to watch in a terminal.
package demo

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"

	"assent/gate"
	"assent/gate/login"
	"assent/messenger"
	"assent/messenger/telegram"
	"assent/messenger/telegram/telegramsim"
	"assent/server"
	"assent/web"
)

// ClientID is the client that the demo's agent asks as.
const ClientID = "agent"

//go:embed policy.yaml
var policyText []byte

// A Demo is a running host with the world around it. Close removes all of it.
type Demo struct {
	*server.Host
	// Secret is the secret of [ClientID].
	Secret string

	telegram           *telegramsim.Server
	developer, manager *telegramsim.Phone
	agent              *agent
	session            managerSession
	closers            []func() error
}

// Config says where a demo runs.
type Config struct {
	// Listener serves both the host and the demo's page. The demo closes it.
	Listener net.Listener
	// Offline forbids downloading Postgres when none is installed.
	Offline bool
	Log     *slog.Logger
}

// Start returns once the demo is serving.
func Start(ctx context.Context, cfg Config) (*Demo, error) {
	d := &Demo{Secret: rand.Text(), closers: []func() error{func() error { _ = cfg.Listener.Close(); return nil }}}
	if err := d.start(ctx, cfg); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Demo) start(ctx context.Context, cfg Config) error {
	dir, err := os.MkdirTemp("", "assent-demo-")
	if err != nil {
		return err
	}
	d.closers = append(d.closers, func() error { return os.RemoveAll(dir) })
	shop, err := newShop(ctx, dir)
	if err != nil {
		return err
	}
	d.agent = newAgent(shop)
	var api http.Handler
	d.Host, err = server.Start(ctx, server.Config{
		Data: filepath.Join(dir, "data"), Throwaway: true, Offline: cfg.Offline, Listener: cfg.Listener, Log: cfg.Log,
		Policy: policyText, Secret: func(string) (string, error) { return d.Secret, nil },
		Chats:               map[string]messenger.Settings{telegram.Descriptor.Name: &telegram.Settings{Token: telegramsim.DefaultToken, APIURL: d.startTelegram()}},
		MaxCreatesPerMinute: 600, MaxPending: 200, Back: web.Link{URL: "/", Text: "Back to the demo"},
		Wrap: func(routes http.Handler) http.Handler {
			api = routes
			return d.routes(api, cfg.Listener.Addr())
		},
	})
	if err != nil {
		return err
	}
	loopback := httptest.NewServer(api) // the gate allows plain HTTP only to loopback
	d.closers = append(d.closers, func() error { loopback.Close(); return nil }, d.Host.Close, d.agent.stop)
	d.agent.gate = gate.New(gate.Config{
		Login: &login.Login{URL: loopback.URL, ClientID: ClientID, Secret: d.Secret},
		Home:  dir, ConfigDir: filepath.Join(dir, "config"), CacheDir: filepath.Join(dir, "cache"), Environ: shop.environ(), Getenv: func(string) string { return "" },
	})
	close(d.agent.ready)
	return nil
}

func (d *Demo) startTelegram() (url string) {
	d.telegram = telegramsim.New(telegramsim.Config{})
	d.developer = d.telegram.Phone(telegramsim.User{ID: 1001, Name: "Developer", Language: "en"})
	d.manager = d.telegram.Phone(telegramsim.User{ID: 1002, Name: "Manager", Language: "en"})
	d.developer.StartedEarlier()
	d.manager.StartedEarlier()
	api := httptest.NewServer(d.telegram)
	d.closers = append(d.closers, func() error { d.telegram.Close(); api.Close(); return nil })
	return api.URL
}

// Close stops everything and removes the demo's files.
func (d *Demo) Close() (err error) {
	for _, closer := range slices.Backward(d.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
