// Package client asks an Assent host for approval, and defines the API's wire types.
//
// Run a guarded action only after [Client.Wait] has returned [Confirmed] and [Client.Consume] has
// returned nil. Every failed call returns a [*Problem], or the context's error if that ended first.
package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

// Config says which host to ask, and as whom.
type Config struct {
	// URL is the host's address, such as https://assent.example.com.
	URL string
	// ID and Secret are a client's credentials, as `assent client add` prints them.
	ID, Secret string
	// HTTPClient is optional. Its redirect policy is ignored: no redirect is followed.
	// If it has a Timeout, that should exceed the 30 seconds of a long poll.
	HTTPClient *http.Client
}

// A Client calls one host. It renews its token, and retries transient failures for a few seconds. It is safe for
// concurrent use.
type Client struct {
	url, id, secret string
	http            *http.Client
	token           atomic.Pointer[accessToken]
	reached         atomic.Bool // the host has created a transaction at this address
}

// New checks cfg without calling the host. Space around its values is ignored.
func New(cfg Config) (*Client, error) {
	c, err := connect(cfg)
	if err == nil && (c.id == "" || c.secret == "") {
		return nil, errors.New("a client id and secret are needed; `assent client add` on the host prints them")
	}
	return c, err
}

// connect is New for a caller that may have no credential yet.
func connect(cfg Config) (*Client, error) {
	c := &Client{
		url:    strings.TrimRight(strings.TrimSpace(cfg.URL), "/"),
		id:     strings.TrimSpace(cfg.ID),
		secret: strings.TrimSpace(cfg.Secret),
		http:   withoutRedirects(cfg.HTTPClient),
	}
	u, err := url.Parse(c.url)
	switch {
	case err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https"):
		return nil, errors.New("the host's URL must start with http:// or https://, as in https://assent.example.com")
	case u.User != nil || strings.ContainsAny(c.url, "?#"):
		return nil, errors.New("the host's URL must not contain credentials, a query or a fragment")
	}
	return c, nil
}

// Create starts a transaction. It gives r a random idempotency key if it has none, so that its own
// retries never ask twice. To repeat Create itself safely, set the key.
func (c *Client) Create(ctx context.Context, r Request) (Confirmation, error) {
	if err := checkText(r.SlotValues, r.Binding); err != nil {
		return Confirmation{}, err
	}
	r.IdempotencyKey = cmp.Or(r.IdempotencyKey, rand.Text())
	reply, err := c.retry(ctx, apiCall{method: http.MethodPost, path: "/api/transaction/confirmation", body: r})
	if err != nil {
		return Confirmation{}, err
	}
	created, err := decode(reply, func(c Confirmation) bool { return c.TransactionID != "" })
	if err == nil {
		c.reached.Store(true)
	}
	return created, err
}

// Result returns the transaction as it stands now.
func (c *Client) Result(ctx context.Context, id string) (Result, error) {
	return decodeResult(c.retry(ctx, apiCall{method: http.MethodGet, path: route(id, "result")}))
}

// Cancel ends a pending transaction as [Failed]. It returns the final result, which is another one
// if the transaction had already ended.
func (c *Client) Cancel(ctx context.Context, id string) (Result, error) {
	return decodeResult(c.retry(ctx, apiCall{method: http.MethodPost, path: route(id, "cancel")}))
}

// Consume uses up a confirmed transaction for the action that u describes. Only calls with the first key succeed. It
// gives u a random key if it has none.
func (c *Client) Consume(ctx context.Context, id string, u Use) error {
	if err := checkText(u.SlotValues, u.Binding); err != nil {
		return err
	}
	u.Key = cmp.Or(u.Key, rand.Text())
	reply, err := c.retry(ctx, apiCall{method: http.MethodPost, path: route(id, "consume"), body: u})
	if err != nil {
		return err
	}
	// A status of 200 alone is no permission: some proxies answer anything with it.
	_, err = decode(reply, func(r Consumption) bool { return r.Consumed })
	return err
}

// QR returns the link of the transaction's current step as a PNG picture.
func (c *Client) QR(ctx context.Context, id string) ([]byte, error) {
	reply, err := c.retry(ctx, apiCall{method: http.MethodGet, path: route(id, "qr.png")})
	if err != nil {
		return nil, err
	}
	if http.DetectContentType(reply.body) != "image/png" {
		return nil, reply.unexpected()
	}
	return reply.body, nil
}

func route(id, name string) string {
	return fmt.Sprintf("/api/transaction/%s/%s", url.PathEscape(id), name)
}
