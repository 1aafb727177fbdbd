package approval

import (
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"assent/approval/client"
	"assent/approval/identity"
)

const maxMachineName = 64

// LoginLinkPath is the page that confirms a login. A token follows it.
const LoginLinkPath = "/web/login/"

// StartLogin opens a login for a machine, in a messenger or, with none, on the web. Held is the
// credential that the machine has now, if any.
func (s *Service) StartLogin(ctx context.Context, machine string, held identity.Credential) (client.LoginAttempt, error) {
	machine = strings.TrimSpace(machine)
	if machine == "" || !utf8.ValidString(machine) || utf8.RuneCountInString(machine) > maxMachineName || strings.ContainsFunc(machine, notPrinted) {
		return client.LoginAttempt{}, problem("request_malformed", "machine must be a name of 1 to %d printable characters, on one line.", maxMachineName)
	}
	ch, err := s.loginChannel(ctx)
	if err != nil {
		return client.LoginAttempt{}, err
	}
	if !strings.HasPrefix(held.Client, client.LoginPrefix) {
		held.Client = ""
	}
	tokens, err := s.identities.StartLogin(ctx, machine, held.Client)
	if err != nil {
		return client.LoginAttempt{}, err
	}
	return client.LoginAttempt{
		DeviceCode: tokens.Device, UserCode: tokens.Code, Link: ch.LinkPrefix + tokens.Link,
		ExpiresIn: int(identity.LoginTTL / time.Second), Interval: 1, Replaces: held.Client,
	}, nil
}

func notPrinted(c rune) bool { return !unicode.IsGraphic(c) }

func (s *Service) loginChannel(ctx context.Context) (Channel, error) {
	p, err := s.Policy(ctx)
	if err != nil {
		return Channel{}, err
	}
	if len(p.LoginPeople()) == 0 {
		return Channel{}, problem("login_disabled", "This host's policy lets nobody log in. Ask whoever runs it to add a login section.")
	}
	switch all, err := s.Channels(ctx); {
	case err != nil:
		return Channel{}, err
	case len(all) > 0:
		return all[0], nil
	case p.Uses(Web):
		return Channel{Name: Web, LinkPrefix: s.issuer + LoginLinkPath}, nil
	}
	return Channel{}, problem("channel_display_failed", "The host has nowhere to confirm a login. Start it with TELEGRAM_BOT_TOKEN set, or add web to an action's channels.")
}

// Login is [identity.Store.Login].
func (s *Service) Login(ctx context.Context, token string, a identity.Account) (identity.Login, error) {
	return s.identities.Login(ctx, token, a)
}

// AnswerLogin is [identity.Store.AnswerLogin].
func (s *Service) AnswerLogin(ctx context.Context, token string, a identity.Account, confirm bool) (identity.Login, error) {
	return s.identities.AnswerLogin(ctx, token, a, confirm)
}
