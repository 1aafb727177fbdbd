package approval

import (
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/policy"
	"assent/approval/rules"
)

const maxMachineName = 64

// LoginLinkPath is the page that confirms a login. A token follows it.
const LoginLinkPath = "/web/login/"

// StartLogin opens a login for a machine, in a messenger or, with none, on the web. Held is the
// credential that the machine has now, if any.
func (s *Clients) StartLogin(ctx context.Context, machine string, held identity.Credential) (client.LoginAttempt, error) {
	machine = strings.TrimSpace(machine)
	if machine == "" || !utf8.ValidString(machine) || utf8.RuneCountInString(machine) > maxMachineName || strings.ContainsFunc(machine, notPrinted) {
		return client.LoginAttempt{}, rules.Refuse("request_malformed", "machine must be a name of 1 to %d printable characters, on one line.", maxMachineName)
	}
	links, err := s.loginLinks(ctx)
	if err != nil {
		return client.LoginAttempt{}, err
	}
	if !strings.HasPrefix(held.Client, client.LoginPrefix) {
		held.Client = ""
	}
	tokens, err := s.cfg.Identities.StartLogin(ctx, machine, held.Client)
	if err != nil {
		return client.LoginAttempt{}, err
	}
	for i := range links {
		links[i] += tokens.Link
	}
	return client.LoginAttempt{
		DeviceCode: tokens.Device, UserCode: tokens.Code, Link: links[0], OtherLinks: links[1:],
		ExpiresIn: int(identity.LoginTTL / time.Second), Interval: 1, Replaces: held.Client,
	}, nil
}

func notPrinted(c rune) bool { return !unicode.IsGraphic(c) }

// loginLinks returns the prefix of a login's link in each messenger, or with none on the web.
// Nobody knows yet who is logging in, or so where they have an account.
func (s *Clients) loginLinks(ctx context.Context) (prefixes []string, err error) {
	p, err := s.newestPolicy(ctx)
	if err != nil {
		return nil, err
	}
	if len(p.LoginPeople()) == 0 {
		return nil, rules.Refuse("login_disabled", "This host's policy lets nobody log in. Ask whoever runs it to add a login section.")
	}
	all, err := s.channels.List(ctx)
	for _, ch := range usable(all, policy.ChatChannels()) {
		prefixes = append(prefixes, ch.LinkPrefix)
	}
	switch {
	case err != nil || len(prefixes) > 0:
		return prefixes, err
	case p.Uses(rules.Web):
		return []string{s.cfg.Issuer + LoginLinkPath}, nil
	}
	return nil, rules.Refuse("channel_display_failed", "The host has nowhere to confirm a login. Start it with TELEGRAM_BOT_TOKEN set, or add web to an action's channels.")
}
