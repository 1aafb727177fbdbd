package email

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/wneessen/go-mail/smtp"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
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

const exchangeScope = "https://outlook.office365.com/.default"

// OAuth is the application as which the host gets tokens for XOAUTH2. It uses the client credentials
// grant, which needs no person at any renewal.
type OAuth struct {
	TokenURL     string
	ClientID     string
	ClientSecret string
	// Scope defaults to that of Exchange Online.
	Scope string
}

// A tokenCache keeps one access token for as long as it is valid.
type tokenCache struct {
	grant   clientcredentials.Config
	http    *http.Client
	current atomic.Pointer[oauth2.Token]
}

func newTokenCache(o OAuth) (*tokenCache, error) {
	u, err := url.Parse(o.TokenURL)
	switch {
	case o.TokenURL == "" || o.ClientID == "" || o.ClientSecret == "":
		return nil, errors.New("--mail-oauth-token-url, --mail-oauth-client-id and ASSENT_MAIL_OAUTH_CLIENT_SECRET go together: give all three")
	case err != nil || u.Hostname() == "" || u.User != nil || u.Scheme != "https" && (u.Scheme != "http" || !loopback(u.Hostname())):
		return nil, errors.New("--mail-oauth-token-url should look like https://login.microsoftonline.com/TENANT/oauth2/v2.0/token; http is only for localhost")
	}
	return &tokenCache{
		grant: clientcredentials.Config{
			TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: o.ClientSecret,
			Scopes: strings.Fields(cmp.Or(o.Scope, exchangeScope)), AuthStyle: oauth2.AuthStyleInParams,
		},
		http: &http.Client{
			Timeout:       smtpTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // it would take the secret along
		},
	}, nil
}

func (c *tokenCache) get(ctx context.Context) (string, error) {
	if token := c.current.Load(); token.Valid() {
		return token.AccessToken, nil
	}
	token, err := c.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	if err != nil {
		return "", fmt.Errorf("get an OAuth token for mail: %.500s", redact(err.Error(), c.grant.ClientSecret))
	}
	c.current.Store(token)
	return token.AccessToken, nil
}

// forget is for a token that was refused. A permission that is granted later shows only in a new one.
func (c *tokenCache) forget() { c.current.Store(nil) }
