package client

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// tokenMargin is how long before its end a token is replaced.
const tokenMargin = time.Minute

type accessToken struct {
	value   string
	expires time.Time
}

func (t *accessToken) fresh() bool { return t != nil && time.Until(t.expires) > tokenMargin }

type tokenResponse struct {
	AccessToken string `json:"access_token"`
	ExpiresIn   int    `json:"expires_in"`
}

// fetchToken also returns the host's reply, which says when to try again after a refusal.
func (c *Client) fetchToken(ctx context.Context) (*accessToken, reply, error) {
	// OAuth form-encodes both halves before they go into the header (RFC 6749, section 2.3.1).
	credentials := url.QueryEscape(c.id) + ":" + url.QueryEscape(c.secret)
	header := http.Header{
		"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))},
		"Content-Type":  {"application/x-www-form-urlencoded"},
	}
	r, err := c.send(ctx, apiCall{method: http.MethodPost, path: "/connect/token"}, header, strings.NewReader("grant_type=client_credentials"))
	if err != nil {
		return nil, r, err
	}
	g, err := decode(r, func(g tokenResponse) bool { return g.AccessToken != "" })
	if err != nil {
		return nil, r, err
	}
	return &accessToken{value: g.AccessToken, expires: time.Now().Add(time.Duration(g.ExpiresIn) * time.Second)}, r, nil
}
