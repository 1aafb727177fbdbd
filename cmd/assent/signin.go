package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"assent/server"
)

type signinLinkCmd struct {
	dataFlag
	Person string        `arg:"" help:"A person in the policy."`
	TTL    time.Duration `name:"ttl" default:"10m" help:"How long the link works, up to 24h."`
}

func (signinLinkCmd) Help() string {
	return `Prints a link, good for one use. Whoever uses it reads the log and answers as that person, so pass
it on privately. People who have enrolled can get their own by sending /web to the bot.

Examples:

	assent signin-link team-lead
	assent signin-link auditor --ttl 8h`
}

// Validate is called by kong.
func (c *signinLinkCmd) Validate() error {
	if c.TTL < time.Second || c.TTL > 24*time.Hour {
		return errors.New("--ttl must be between 1s and 24h")
	}
	return nil
}

func (c *signinLinkCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
		link, err := store.SignInLink(ctx, c.Person, "", c.TTL)
		if err != nil {
			return err
		}
		say("%s", link)
		note("It works once, until %s. Whoever uses it is signed in as %s.", time.Now().Add(c.TTL).Format("2 Jan 15:04 MST"), c.Person)
		if store.Alone() {
			note("No host is running. The link works, until its time is up, once the host runs:\n  %s", c.startLine())
		}
		return nil
	})
}
