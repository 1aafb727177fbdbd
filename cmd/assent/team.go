package main

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/text/unicode/norm"

	"assent/approval/policy/edit"
	"assent/approval/rules"
	"assent/server"
)

type teamCmd struct {
	Add     teamAddCmd     `cmd:"" help:"Add people to the team, and print a link for each to enrol with."`
	Remove  teamRemoveCmd  `cmd:"" help:"Take people out of the policy, and end their access."`
	Protect teamProtectCmd `cmd:"" help:"Make production changes need a second approver from the team."`
}

// peopleArgs is embedded by each command that names people for the policy.
type peopleArgs struct {
	People []string `arg:"" name:"person" help:"A short name, of letters, digits and -_.@"`
}

// ids returns each name once, as the policy would read it.
func (a peopleArgs) ids() (ids []string) {
	for _, person := range a.People {
		if id := norm.NFC.String(person); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

type teamAddCmd struct {
	policyFlags
	peopleArgs
	TTL    time.Duration `name:"ttl" default:"24h" help:"How long a link works, up to 24h."`
	NoWait bool          `help:"Print the links and exit."`
}

func (teamAddCmd) Help() string {
	return `Adds each person to the policy file and to its group "team", and lets them log in. Then it prints a
link for each who has no account. Whoever confirms a link approves as that person, so pass it on privately.

Example:

	assent team add ana ben chen dara`
}

// Validate is called by kong.
func (c *teamAddCmd) Validate() error {
	if c.TTL < time.Second || c.TTL > 24*time.Hour {
		return errors.New("--ttl must be between 1s and 24h; assent enroll makes links that last longer")
	}
	return nil
}

func (c *teamAddCmd) Run(ctx context.Context, log *slog.Logger) error {
	text, err := c.edit(ctx, func(text []byte) (edit.Result, error) { return edit.AddPeople(text, c.ids()...) })
	if err != nil {
		return err
	}
	loaded, err := c.onceLoaded(ctx, log, text, func(store *server.Store) error { return c.enrol(ctx, store) })
	if err == nil && !loaded {
		say("To print their links after that: %s", c.commandLine("enroll", "--all"))
	}
	return err
}

func (c *teamAddCmd) enrol(ctx context.Context, store *server.Store) error {
	unenrolled, err := store.Unenrolled(ctx)
	if err != nil {
		return err
	}
	people := slices.DeleteFunc(c.ids(), func(id string) bool { return !slices.Contains(unenrolled, id) })
	if len(people) == 0 {
		say("Already enrolled: %s.", commas(c.ids()))
		return nil
	}
	if inbox, err := onlyInbox(ctx, store); err != nil {
		return err
	} else if inbox {
		return c.printSignInLinks(ctx, store, people)
	}
	invitations, err := invite(ctx, store, people, c.TTL)
	if err != nil || c.NoWait {
		return err
	}
	return c.waitForEnrolment(ctx, store, invitations)
}

// onlyInbox reports whether the host has no messenger, and asks people in the browser.
func onlyInbox(ctx context.Context, store *server.Store) (bool, error) {
	p, err := store.Approvals.Policies.InForce(ctx)
	if err != nil {
		return false, err
	}
	connected, err := store.Approvals.Channels.List(ctx)
	return len(connected) == 0 && p.Uses(rules.Web), err
}

func (c *teamAddCmd) printSignInLinks(ctx context.Context, store *server.Store, people []string) error {
	for _, person := range people {
		link, err := store.SignInLink(ctx, person, "/web/inbox", c.TTL)
		if err != nil {
			return err
		}
		say("\nTo sign in to the inbox as %s:\n\n  %s", person, link)
	}
	say("\nEach link works once, until %s. Whoever uses it approves as that person.", time.Now().Add(c.TTL).Format("2 Jan 15:04 MST"))
	return nil
}

type teamRemoveCmd struct {
	policyFlags
	peopleArgs
}

func (teamRemoveCmd) Help() string {
	return `Takes each person out of the policy file, and waits until the host has ended their accounts and logins.
It refuses someone whom a step or a client names, or without whom nobody could be a second approver.

Example:

	assent team remove dara`
}

func (c *teamRemoveCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.putInForce(ctx, log, func(text []byte) (edit.Result, error) { return edit.RemovePeople(text, c.ids()...) })
}

type teamProtectCmd struct {
	policyFlags
	Branch []string `placeholder:"PATTERN" help:"Also protect these branches, besides main, master, production and release/*."`
}

func (teamProtectCmd) Help() string {
	return `An agent's production change then needs its developer's approval, and after that one from anyone else in
the group "team". That covers pushes to shared branches, merges, releases, deploys, and changes to clusters,
clouds and databases. Questions about a developer's own files, commits and machine still go to them alone.

Examples:

	assent team protect
	assent team protect --branch live --branch 'hotfix/*'`
}

func (c *teamProtectCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.putInForce(ctx, log, func(text []byte) (edit.Result, error) { return edit.ProtectProduction(text, c.Branch...) })
}
