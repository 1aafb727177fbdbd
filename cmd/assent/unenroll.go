package main

import (
	"context"
	"log/slog"

	"assent/approval"
	"assent/approval/rules"
	"assent/messenger/channels"
	"assent/server"
)

type unenrollCmd struct {
	dataFlag
	Person  string `arg:"" help:"A person in the policy."`
	Account string `arg:"" optional:"" help:"One of their accounts. Default: all of them."`
}

func (unenrollCmd) Help() string {
	return `Takes effect at once, also on cards already sent. It also ends the person's passkeys, notifications,
logins, browser sessions, unused links and grants, and fails the pending requests that they have approved.
It lists all that it ended. For a lost passkey, name the account web:PERSON: their messengers then stay.

Examples:

	assent unenroll team-lead
	assent unenroll team-lead ` + channels.All[0].Name + `:123456789
	assent unenroll team-lead web:team-lead`
}

func (c *unenrollCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *server.Store) error {
		ended, err := store.Approvals.Operator.Unenroll(ctx, c.Person, c.Account)
		if err != nil {
			return err
		}
		c.describe(ended)
		clients, err := store.Identities.Clients(ctx)
		for _, owned := range clients {
			if owned.Owner == c.Person && owned.CreatedAt != nil && owned.RevokedAt == nil {
				say("The policy's client %s still asks in their name. To end its secret: %s", owned.ID, c.commandLine("client", "revoke", owned.ID))
			}
		}
		return err
	})
}

func (c *unenrollCmd) describe(ended approval.Unenrolled) {
	if len(ended.Accounts) == 0 {
		say("%s had no account.", c.Person)
	}
	for _, account := range ended.Accounts {
		if account.Channel == rules.Push {
			say("%s no longer gets notifications for %s.", account, c.Person)
		} else {
			say("%s no longer answers for %s.", account, c.Person)
		}
	}
	for _, login := range ended.Logins {
		say("Ended the login %s, from %q.", login.ID, login.Machine)
	}
	for _, grant := range ended.Grants {
		say("Ended a grant for %s, given by %s.", grant.Action, commas(grant.Approvers))
	}
	for _, id := range ended.Failed {
		say("Failed the pending request %s, which they had approved.", id)
	}
	if ended.Sessions+ended.Links > 0 {
		say("Ended browser sessions: %d. Unused links: %d.", ended.Sessions, ended.Links)
	}
}
