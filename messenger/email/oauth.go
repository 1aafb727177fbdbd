package email

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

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
