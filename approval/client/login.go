package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// LoginPrefix begins the id of every client that a login makes, and of no other.
const LoginPrefix = "login/"

// A LoginAttempt is a login that waits for a person. Its fields are those of RFC 8628.
type LoginAttempt struct {
	// DeviceCode collects the credential. Show it to nobody.
	DeviceCode string `json:"device_code"`
	// UserCode is repeated on the card behind Link.
	UserCode  string `json:"user_code"`
	Link      string `json:"verification_uri"`
	ExpiresIn int    `json:"expires_in"`
	Interval  int    `json:"interval"`
	// OtherLinks lead to the same card in the host's other messengers.
	OtherLinks []string `json:"other_uris,omitempty"`
	// Replaces is the client that ends once this login is collected, if any.
	Replaces string `json:"replaces,omitempty"`
}

// A Login is the credential that a person gave a machine.
type Login struct {
	ClientID string `json:"client_id"`
	Secret   string `json:"client_secret"`
	Person   string `json:"person"`
	// Replaced is the client that this login ended, if any.
	Replaced string `json:"replaced,omitempty"`
}

// LogIn gets a credential for a machine: it passes show a link for a person to open, and waits for
// their answer. The ID and Secret of cfg are optional: an earlier login, which the new one ends.
func LogIn(ctx context.Context, cfg Config, machine string, show func(LoginAttempt)) (Login, error) {
	c, err := connect(cfg)
	if err != nil {
		return Login{}, err
	}
	reply, err := c.postForm(ctx, "/api/login", url.Values{"machine": {machine}, "client_id": {c.id}, "client_secret": {c.secret}})
	if err != nil {
		return Login{}, err
	}
	attempt, err := decode(reply, func(a LoginAttempt) bool { return a.DeviceCode != "" && a.Link != "" })
	if err != nil {
		return Login{}, err
	}
	show(attempt)
	return c.collect(ctx, attempt)
}

// collect polls for the credential until the attempt expires, through any outage of the host.
func (c *Client) collect(ctx context.Context, a LoginAttempt) (Login, error) {
	end := time.Now().Add(time.Duration(a.ExpiresIn)*time.Second + time.Minute)
	for {
		reply, err := c.postForm(ctx, "/api/login/poll", url.Values{"device_code": {a.DeviceCode}})
		if err == nil {
			return decode(reply, func(l Login) bool { return l.ClientID != "" && l.Secret != "" })
		}
		p, _ := errors.AsType[*Problem](err)
		if pending := p != nil && p.Code == "authorization_pending"; !pending && !isTransient(err) || time.Now().After(end) {
			return Login{}, err
		}
		if !sleep(ctx, max(time.Duration(max(a.Interval, 1))*time.Second, reply.retryAfter())) {
			return Login{}, ctx.Err()
		}
	}
}

func (c *Client) postForm(ctx context.Context, path string, form url.Values) (reply, error) {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	r, err := c.send(ctx, apiCall{method: http.MethodPost, path: path}, header, strings.NewReader(form.Encode()))
	if err != nil && ctx.Err() != nil {
		return reply{}, ctx.Err()
	}
	return r, err
}
