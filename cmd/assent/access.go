package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"text/tabwriter"

	"assent/internal/visible"
	"assent/server"
)

type accessCmd struct {
	List    accessListCmd    `cmd:"" help:"List the accounts and secrets that wait to be confirmed."`
	Confirm accessConfirmCmd `cmd:"" help:"Let them work again."`
}

type accessListCmd struct{ dataFlag }

func (c *accessListCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
		waiting, err := store.Identities.Unconfirmed(ctx)
		if err != nil {
			return err
		}
		if len(waiting) == 0 {
			say("Nothing waits to be confirmed.")
			return nil
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ACCOUNT OR CLIENT\tPERSON")
		for _, a := range waiting {
			fmt.Fprintln(table, visible.String(a.Name+"\t"+cmp.Or(a.Person, "-")))
		}
		if err := table.Flush(); err != nil {
			return err
		}
		note("End what should not come back, with assent unenroll and assent client revoke. Then: %s", c.commandLine("access", "confirm", "--all"))
		return nil
	})
}

type accessConfirmCmd struct {
	dataFlag
	Names []string `arg:"" optional:"" help:"People, accounts or clients, as assent access list shows them."`
	All   bool     `env:"-" help:"Confirm everything that waits."`
}

func (accessConfirmCmd) Help() string {
	return `Takes effect at once, whether or not the host is running.

Examples:

	assent access confirm team-lead ci
	assent access confirm --all`
}

func (c *accessConfirmCmd) Run(ctx context.Context, log *slog.Logger) error {
	if c.All == (len(c.Names) > 0) {
		return errors.New("give either the people, accounts and clients to confirm, or --all")
	}
	return c.withStore(ctx, log, func(store *server.Store) error {
		confirmed, err := store.Identities.Confirm(ctx, c.Names...)
		if err == nil && len(confirmed) == 0 {
			say("Nothing waits to be confirmed.")
		}
		for _, a := range confirmed {
			say("%s works again.", a.Name)
		}
		return err
	})
}
