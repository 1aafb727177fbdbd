package main

import (
	"context"
	"fmt"
	"log/slog"

	"assent/internal/host"
)

type unenrollCmd struct {
	dataFlag
	Person  string `arg:"" help:"A person in the policy."`
	Account string `arg:"" optional:"" help:"One of their accounts. Default: all of them."`
}

func (unenrollCmd) Help() string {
	return `Takes effect at once, also on cards already sent, and voids the person's unused links.

Examples:

	assent unenroll team-lead
	assent unenroll team-lead telegram:123456789`
}

func (c *unenrollCmd) Run(ctx context.Context, log *slog.Logger) error {
	return c.withStore(ctx, log, func(store *host.Store) error {
		ended, err := store.Identities.Unenroll(ctx, c.Person, c.Account)
		switch {
		case err != nil:
			return err
		case len(ended) == 0 && c.Account != "":
			return fmt.Errorf("%s has no account %s: write it as in telegram:123456789, or leave it out to end them all", c.Person, c.Account)
		case len(ended) == 0:
			say("%s had no account. Their unused links are void.", c.Person)
		}
		for _, account := range ended {
			say("%s no longer answers for %s.", account, c.Person)
		}
		return nil
	})
}
