package email

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wneessen/go-mail/smtp"
)

// A mechanism is one way to sign in to an SMTP server. The secret is a password, or an OAuth token.
type mechanism struct {
	name string
	auth func(user, secret, host string) smtp.Auth
}

// passwordMechanisms are tried in this order. The connection is encrypted or on loopback, so the
// plain ones give nothing away, and they alone work however the server stores its passwords.
var passwordMechanisms = []mechanism{
	{"PLAIN", func(user, secret, host string) smtp.Auth { return smtp.PlainAuth("", user, secret, host, true) }},
	{"LOGIN", func(user, secret, host string) smtp.Auth { return smtp.LoginAuth(user, secret, host, true) }},
	{"SCRAM-SHA-256", func(user, secret, _ string) smtp.Auth { return smtp.ScramSHA256Auth(user, secret) }},
	{"SCRAM-SHA-1", func(user, secret, _ string) smtp.Auth { return smtp.ScramSHA1Auth(user, secret) }},
	{"CRAM-MD5", func(user, secret, _ string) smtp.Auth { return smtp.CRAMMD5Auth(user, secret) }},
	{"NTLM", func(user, secret, _ string) smtp.Auth { return smtp.NTLMAuth(user, secret, "") }},
}

var tokenMechanisms = []mechanism{
	{"XOAUTH2", func(user, secret, _ string) smtp.Auth { return smtp.XOAuth2Auth(user, secret) }},
}

// An smtpLogin signs in once, by a mechanism that it picks when it has the server's list. Servers list
// some that cannot work, so after a refusal the next attempt uses the next one. Trying them all at once would
// multiply the failed sign-ins of a wrong password, and lock the account sooner.
type smtpLogin struct {
	smtp.Auth
	user, secret string
	mechanisms   []mechanism
	refusals     int64
	// tried names the mechanism, once one is picked.
	tried string
}

func (l *smtpLogin) Start(server *smtp.ServerInfo) (string, []byte, error) {
	usable := slices.DeleteFunc(slices.Clone(l.mechanisms), func(m mechanism) bool {
		return !slices.ContainsFunc(server.Auth, func(offered string) bool { return strings.EqualFold(offered, m.name) })
	})
	if len(usable) == 0 {
		return "", nil, fmt.Errorf("the server offers no way to sign in that fits the settings: it lists %q; "+
			"XOAUTH2 goes with --mail-oauth-token-url, and any other with a password in SMTP_URL", server.Auth)
	}
	m := usable[l.refusals%int64(len(usable))]
	l.Auth, l.tried = m.auth(l.user, l.secret, server.Name), m.name
	return l.Auth.Start(server)
}
