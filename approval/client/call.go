package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	dialTimeout  = 2500 * time.Millisecond
	replyTimeout = 8 * time.Second
	maxReply     = 16 << 20
)

// An apiCall is one request to the API. Every call is safe to repeat.
type apiCall struct {
	method, path string
	body         any           // sent as JSON unless nil
	etag         string        // of the cached copy, if any
	longPoll     time.Duration // how long a long poll may delay the reply
}

// try makes the call once, and once more if the host no longer accepts the cached token.
func (c *Client) try(ctx context.Context, k apiCall) (reply, error) {
	if cached := c.token.Load(); cached.fresh() {
		r, err := c.callWith(ctx, cached, k)
		if r.status != http.StatusUnauthorized {
			return r, err
		}
		c.token.CompareAndSwap(cached, nil)
	}
	t, r, err := c.fetchToken(ctx)
	if err != nil {
		return r, err
	}
	c.token.Store(t)
	return c.callWith(ctx, t, k)
}

func (c *Client) callWith(ctx context.Context, t *accessToken, k apiCall) (reply, error) {
	header := http.Header{"Authorization": {"Bearer " + t.value}}
	if k.etag != "" {
		header.Set("If-None-Match", k.etag)
	}
	var body bytes.Buffer
	if k.body != nil {
		header.Set("Content-Type", "application/json")
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false) // would make each < and & of a command six bytes long
		if err := encoder.Encode(k.body); err != nil {
			return reply{}, malformed(err.Error())
		}
	}
	return c.send(ctx, k, header, &body)
}

// send makes one HTTP request. The error is nil only for a whole reply with a 2xx status,
// or a 304 that was asked for.
func (c *Client) send(ctx context.Context, k apiCall, header http.Header, body io.Reader) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, k.longPoll+replyTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, k.method, c.url+k.path, body)
	if err != nil {
		return reply{}, malformed(err.Error())
	}
	req.Header = header
	resp, err := c.http.Do(req)
	if err != nil {
		return reply{}, c.unreachable(err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	if err != nil {
		return reply{}, c.unreachable(err)
	}
	r := reply{status: resp.StatusCode, header: resp.Header, body: data}
	if k.etag != "" && r.status == http.StatusNotModified {
		return r, nil
	}
	return r, r.refusal()
}

func (c *Client) unreachable(err error) *Problem {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Problem{Code: codeUntrusted, Detail: fmt.Sprintf("%s: %v; check the URL, or trust the certificate's authority", c.url, err)}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("timed out")
	}
	return &Problem{Code: codeUnreachable, Detail: fmt.Sprintf("no reply from %s (%v); check the URL and that the host is running", c.url, err)}
}

// withoutRedirects copies base, so that neither a secret nor a question goes to any other address.
func withoutRedirects(base *http.Client) *http.Client {
	if base == nil {
		base = &http.Client{Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
			ForceAttemptHTTP2:   true,
			IdleConnTimeout:     time.Minute,
			MaxIdleConnsPerHost: 32,
		}}
	}
	c := *base
	c.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &c
}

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
