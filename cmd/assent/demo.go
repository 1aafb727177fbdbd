package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"assent/cmd/assent/demo"
)

type demoCmd struct {
	Auto    bool   `help:"Play the demos in the terminal, print the audit trail, and exit. The status is not 0 if any outcome is wrong."`
	Listen  string `placeholder:"ADDRESS" help:"Where to serve. Whoever can reach it can use the phones. Default: 127.0.0.1:8080, or a free port."`
	Offline bool   `help:"Never download Postgres."`
}

func (demoCmd) Help() string {
	return "It needs no settings, reaches no messenger, and keeps nothing.\n\nExamples:\n\n\tassent demo\n\tassent demo --auto"
}

func (c *demoCmd) Run(ctx context.Context) (err error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP) // a closed terminal must not leave the data behind
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // nor may a closed pipe, which would otherwise kill the process
	listener, err := c.listen()
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	// The demo provokes warnings on purpose, such as a card that cannot be delivered.
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	d, err := demo.Start(ctx, demo.Config{Listener: listener, Offline: c.Offline, Log: log})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	if c.Auto {
		return d.Play(ctx, os.Stdout)
	}
	say(demoWelcome, d.URL, demo.ClientID, d.Secret)
	return d.Wait(ctx)
}

func (c *demoCmd) listen() (net.Listener, error) {
	if c.Listen != "" {
		return net.Listen("tcp", c.Listen)
	}
	if listener, err := net.Listen("tcp", "127.0.0.1:8080"); err == nil {
		return listener, nil
	}
	return net.Listen("tcp", "127.0.0.1:0")
}

const demoWelcome = `The demo is at %[1]s
Its audit pages, signed in as the manager, are at %[1]s/web/log

It is a real host too. Its client id is %[2]s, and the secret is %[3]s
This puts a card on the developer's phone:

TOKEN=$(curl -s -u %[2]s:%[3]s -d grant_type=client_credentials %[1]s/connect/token | cut -d'"' -f4)
curl -s -H "Authorization: Bearer $TOKEN" -H 'Content-Type: application/json' %[1]s/api/transaction/confirmation \
  -d '{"action_type": "agent-command-start", "slot_values": {"command": "/cycle", "started_by": "person"}, "qr": false}'

Ctrl-C stops it and removes its data.`
