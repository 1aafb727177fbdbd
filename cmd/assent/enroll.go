package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"assent/approval/identity"
	"assent/internal/qr"
	"assent/server"
)

type enrollCmd struct {
	dataFlag
	Person string        `arg:"" optional:"" help:"A person in the policy."`
	All    bool          `help:"Enrol everyone who has no account."`
	TTL    time.Duration `name:"ttl" default:"15m" help:"How long a link works, up to 168h."`
	NoWait bool          `help:"Print the links and exit."`
}

func (enrollCmd) Help() string {
	return `Prints a QR code and a link for each messenger, good for one use. Whoever confirms it approves as
that person from then on, so pass it on privately.

Examples:

	assent enroll team-lead
	assent enroll --all --ttl 24h --no-wait`
}

// Validate is called by kong.
func (c *enrollCmd) Validate() error {
	switch {
	case c.All == (c.Person != ""):
		return errors.New("name one person, or give --all")
	case c.TTL < time.Second || c.TTL > 7*24*time.Hour:
		return errors.New("--ttl must be between 1s and 168h")
	}
	return nil
}

func (c *enrollCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
		people, err := c.people(ctx, store)
		if err != nil {
			return err
		}
		invitations, err := invite(ctx, store, people, c.TTL)
		switch {
		case err != nil:
			return err
		case len(invitations) == 0:
			say("Everyone already has an account.")
			return nil
		case store.Alone():
			say("\nNo host is running. A link works, until its time is up, once the host runs:\n  %s", c.startLine())
			return nil
		case c.NoWait:
			return nil
		}
		return c.waitForEnrolment(ctx, store, invitations)
	})
}

func (c *enrollCmd) people(ctx context.Context, store *server.Store) ([]string, error) {
	if c.All {
		return store.Unenrolled(ctx)
	}
	return []string{c.Person}, nil
}

// invite prints an invitation for each person.
func invite(ctx context.Context, store *server.Store, people []string, ttl time.Duration) (invitations []server.Invitation, err error) {
	for _, person := range people {
		invitation, err := store.Invite(ctx, person, ttl)
		if err != nil {
			return nil, err
		}
		if err := printInvitation(invitation); err != nil {
			return nil, err
		}
		invitations = append(invitations, invitation)
	}
	return invitations, nil
}

func (f dataFlag) waitForEnrolment(ctx context.Context, store *server.Store, invitations []server.Invitation) error {
	note("\nWaiting for the confirmation. Ctrl-C stops waiting, and leaves the link working.")
	switch lapsed, err := f.awaitInvitations(ctx, store, invitations); {
	case ctx.Err() != nil:
		return errors.New("stopped waiting; an unused link works until its time is up")
	case err == nil && lapsed > 0:
		return exitError
	default:
		return err
	}
}

func printInvitation(i server.Invitation) error {
	for _, link := range i.Links {
		code, err := qr.Terminal(link.URL)
		if err != nil {
			return err
		}
		say("\nTo enrol as %s, scan this code or open the link, and confirm in %s.\n", i.Person, link.Channel)
		fmt.Print(code)
		say("\n  %s", link.URL)
	}
	if len(i.Links) > 1 {
		say("\nThese links are one invitation: choose one. To add the other messenger, enrol again.")
	}
	say("\nIt works once, until %s. Whoever confirms it approves as %s.", i.ExpiresAt.Local().Format("2 Jan 15:04 MST"), i.Person)
	return nil
}

// awaitInvitations prints how each invitation ends, and counts those that nobody used.
func (f dataFlag) awaitInvitations(ctx context.Context, store *server.Store, invitations []server.Invitation) (lapsed int, err error) {
	err = store.Await(ctx, invitations, func(i server.Invitation, by *identity.Account) {
		if by == nil {
			lapsed++
			say("\nThe link for %s has ended unused. For a new one:\n  %s", i.Person, f.commandLine("enroll", i.Person))
			return
		}
		say("\nEnrolled: %s is %s, named %q. If that is the wrong account:\n  %s",
			i.Person, by, by.Name, f.commandLine("unenroll", i.Person, by.String()))
	})
	return lapsed, err
}
