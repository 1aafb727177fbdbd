package main

import (
	"context"
	"os"

	"github.com/mattn/go-isatty"

	"assent/internal/host"
	"assent/internal/self"
)

const addTokenAdvice = `
Nobody can be asked yet, because there is no Telegram bot. To add one:
  1. In Telegram, send /newbot to @BotFather, and copy the token that it gives you.
  2. Stop this host, and start it again with TELEGRAM_BOT_TOKEN set to that token.
It then shows how to enrol your account.`

// welcome says what is left to do before the host is of use, and follows a first enrolment to its end.
func (c *serveCmd) welcome(ctx context.Context, h *host.Host, cfg host.Config) error {
	if cfg.Telegram.Token == "" {
		say(addTokenAdvice)
		return nil
	}
	w, err := h.Welcome(ctx, cfg.Policy)
	if err != nil {
		return err
	}
	if w.Invitation != nil {
		if err := printInvitation(*w.Invitation); err != nil {
			return err
		}
	}
	c.printNextSteps(h.URL, w)
	if w.Invitation == nil {
		return nil
	}
	_, err = c.awaitInvitations(ctx, h.Store, []host.Invitation{*w.Invitation})
	return err
}

func (c *serveCmd) printNextSteps(url string, w host.Welcome) {
	revoke, add := c.commandLine("client", "revoke", host.StarterClient), c.commandLine("client", "add", host.StarterClient)
	switch {
	case w.Secret != "":
		say("\nTo try it, paste this into another terminal. The secret is shown only this once.\n")
		say("  ASSENT_URL=%s ASSENT_CLIENT_ID=%s ASSENT_CLIENT_SECRET=%s %s", self.Quote(url), host.StarterClient, w.Secret,
			self.Command("ask", "agent-tool-call", "action=push the branch to the remote repository", "tool=Bash", "target=git push origin main"))
		if !isatty.IsTerminal(os.Stdout.Fd()) {
			say("\nIf this output is kept in a log that others read, replace the secret:\n  %s && %s", revoke, add)
		}
	case w.Starter && w.Invitation != nil:
		say("\nIf you no longer have the secret of the client %s, replace it:\n  %s; %s", host.StarterClient, revoke, add)
	}
	if len(w.Unenrolled) > 0 {
		say("\nNo account yet: %s. To enrol them:\n  %s", commas(w.Unenrolled), c.commandLine("enroll", "--all"))
	}
	for _, client := range w.Secretless {
		say("\nThe client %s has no secret yet. To make one:\n  %s", client, c.commandLine("client", "add", client))
	}
	if w.Login {
		say("\nTo guard the agents on a machine, run there: %s && %s", self.Command("login", url), self.Command("gate", "install"))
	}
}
