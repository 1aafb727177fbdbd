package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"text/tabwriter"
	"time"

	"assent/approval/identity"
	"assent/internal/self"
	"assent/internal/visible"
	"assent/server"
)

type clientCmd struct {
	Add    clientAddCmd    `cmd:"" help:"Make a secret for a client of the policy."`
	List   clientListCmd   `cmd:"" help:"List the clients and the state of their secrets."`
	Revoke clientRevokeCmd `cmd:"" help:"End a client's secret and its access tokens."`
}

type clientAddCmd struct {
	dataFlag
	ID string `arg:"" help:"A client in the policy."`
}

func (clientAddCmd) Help() string {
	return `Prints the two variables that assent ask reads. The host keeps only a hash of the secret.

	assent client add ci > ci.env`
}

func (c *clientAddCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
		secret, err := store.Identities.AddSecret(ctx, c.ID)
		if err != nil {
			return err
		}
		note("Keep this secret: it cannot be shown again.")
		_, err = fmt.Printf("ASSENT_CLIENT_ID=%s\nASSENT_CLIENT_SECRET=%s\n", self.Quote(c.ID), secret)
		return err
	})
}

type clientListCmd struct{ dataFlag }

func (c *clientListCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
		clients, err := store.Identities.Clients(ctx)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "CLIENT\tOWNER\tSECRET")
		for _, client := range clients {
			fmt.Fprintln(table, visible.String(client.ID+"\t"+cmp.Or(client.Owner, "-")+"\t"+secretState(client)))
		}
		return table.Flush()
	})
}

func secretState(c identity.ClientStatus) string {
	switch {
	case c.RevokedAt != nil:
		return "revoked " + c.RevokedAt.UTC().Format(time.RFC3339)
	case c.Suspended == identity.Restored:
		return "suspended since a restore: see assent access list"
	case c.Suspended == identity.NotInPolicy:
		return "suspended: the refused policy file leaves its owner out"
	case c.Machine != "":
		return fmt.Sprintf("active since %s (login from %q)", c.CreatedAt.UTC().Format(time.RFC3339), c.Machine)
	case c.CreatedAt != nil:
		return fmt.Sprintf("active since %s (%s)", c.CreatedAt.UTC().Format(time.RFC3339), c.Source)
	}
	return "none"
}

type clientRevokeCmd struct {
	dataFlag
	ID string `arg:"" help:"A client that has a secret."`
}

func (clientRevokeCmd) Help() string {
	return "To replace a secret:\n\n\tassent client revoke ci && assent client add ci"
}

func (c *clientRevokeCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
		if err := store.Identities.Revoke(ctx, c.ID); err != nil {
			return err
		}
		say("The secret of %s is revoked, and so are its access tokens.", c.ID)
		return nil
	})
}
