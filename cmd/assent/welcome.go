package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/mattn/go-isatty"

	"assent/internal/self"
	"assent/messenger/channels"
	"assent/server"
	"assent/web"
)

const firstSignInTTL = 15 * time.Minute

// welcome says what is left to do before the host can be used, and can wait for the first enrolment.
func (c *serveCmd) welcome(ctx context.Context, store *server.Store, url string, cfg server.Config, wait bool) error {
	w, err := store.Welcome(ctx, cfg)
	if err != nil {
		return err
	}
	if !cfg.HasMessenger() {
		return c.welcomeWithoutBot(ctx, store, url, w)
	}
	if w.Starter && w.Inbox {
		say("\nThe policy still lets actions be answered in a browser. Once you have enrolled, delete its channels lines:\nrequests then go to every messenger that is set up, and nowhere else.")
	}
	if w.Invitation != nil {
		if err := printInvitation(*w.Invitation); err != nil {
			return err
		}
	}
	c.printNextSteps(url, w)
	if w.Invitation == nil || !wait {
		return nil
	}
	_, err = c.awaitInvitations(ctx, store, []server.Invitation{*w.Invitation})
	return err
}

func (c *serveCmd) welcomeWithoutBot(ctx context.Context, store *server.Store, url string, w server.Welcome) error {
	defer c.adviseAddingBot()
	if !w.Inbox {
		adviseAddingInbox()
		return nil
	}
	c.printNextSteps(url, w)
	again := c.commandLine("signin-link", cmp.Or(w.First, "PERSON"))
	if w.Secret == "" { // not the first run: a service must not log a new sign-in link at every start
		say("\nRequests are answered at %s/web/inbox. For a link that signs you in:\n  %s", url, again)
		return nil
	}
	say("\nOr ask over HTTP:\n\n  %s", curlExample(url, w.Secret))
	token, err := store.Identities.InviteSignIn(ctx, w.First, firstSignInTTL)
	if err == nil {
		say("\nTo answer, sign in to the inbox as %s. The link works once, for %.0f minutes:\n\n  %s\n\nFor another: %s",
			w.First, firstSignInTTL.Minutes(), web.SignInLinkTo(url, token, "/web/inbox"), again)
	}
	return err
}

func adviseAddingInbox() {
	var bots []string
	for _, channel := range channels.All {
		bots = append(bots, channel.BotName)
	}
	say("\nNobody can be asked yet: there is no %s, and no action has web among its channels.", strings.Join(bots, " or "))
	say(`To answer in a browser, add "channels: [%s, web]" to an action in the policy, and save it.`, channels.All[0].Name)
}

func (c *serveCmd) adviseAddingBot() {
	first, others := channels.All[0], ""
	for _, channel := range channels.All[1:] {
		others += fmt.Sprintf("\nFor %s, set these instead: %s.", channel.DisplayName, strings.Join(channel.Variables, ", "))
	}
	steps := first.FirstSteps
	if c.isService() { // the last step is for a host in a terminal
		steps = steps[:strings.LastIndex(steps, "\n")] + "\n  2. Give it to the service: " + sudoLine("service", "install", "--secret", first.Variables[0])
	}
	say("\nTo answer on your phone, out of an agent's reach, add a %s:\n%s\nIt then shows how to enrol your account.%s", first.BotName, steps, others)
}

// curlExample returns one line of shell that gets a token, and asks with it.
func curlExample(url, secret string) string {
	const request = `{"action_type": "agent-tool-call", "qr": false, "slot_values": ` +
		`{"action": "push the branch to the remote repository", "tool": "Bash", "target": "git push origin main"}}`
	token := fmt.Sprintf(`curl -sS -u %s:%s -d grant_type=client_credentials %s | sed 's/.*"access_token":"\([^"]*\)".*/\1/'`,
		server.StarterClient, secret, self.Quote(url+"/connect/token"))
	return fmt.Sprintf(`TOKEN=$(%s) && curl -sS -H "Authorization: Bearer $TOKEN" -H 'Content-Type: application/json' -d %s %s`,
		token, self.Quote(request), self.Quote(url+"/api/transaction/confirmation"))
}

func (c *serveCmd) printNextSteps(url string, w server.Welcome) {
	revoke, add := c.commandLine("client", "revoke", server.StarterClient), c.commandLine("client", "add", server.StarterClient)
	switch {
	case w.Secret != "":
		say("\nTo try it, paste this into another terminal. The secret is shown only this once.\n")
		say("  ASSENT_URL=%s ASSENT_CLIENT_ID=%s ASSENT_CLIENT_SECRET=%s %s", self.Quote(url), server.StarterClient, w.Secret,
			self.Command("ask", "agent-tool-call", "action=push the branch to the remote repository", "tool=Bash", "target=git push origin main"))
		if !isatty.IsTerminal(os.Stdout.Fd()) {
			say("\nIf this output is kept in a log that others read, replace the secret:\n  %s && %s", revoke, add)
		}
	case w.Starter && w.Invitation != nil:
		say("\nIf you no longer have the secret of the client %s, replace it:\n  %s; %s", server.StarterClient, revoke, add)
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
	if w.Starter && w.Secret != "" {
		say("\nTo bring in your team: %s", c.policyCommandLine("team", "add", "NAME..."))
	}
}
