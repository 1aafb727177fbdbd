package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"assent/approval/policy"
)

const (
	requestTimeout = 15 * time.Second
	maxReply       = 64 << 10 // bytes of headers, and of body
	minKey         = 24       // bytes, as Standard Webhooks asks
)

func newClient() *http.Client {
	return &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxResponseHeaderBytes: maxReply,
			MaxIdleConnsPerHost: maxInFlight, IdleConnTimeout: time.Minute,
		},
	}
}

// post sends m, signed, or sends nothing. No error contains the URL or the secret.
func (s *Sender) post(ctx context.Context, hook policy.Webhook, m *payload) error {
	address, err := s.address(hook)
	if err != nil {
		return err
	}
	signer, err := s.signer(hook.SecretEnv)
	if err != nil {
		return err
	}
	request, err := signedRequest(ctx, address, signer, m)
	if err != nil {
		return withoutURL(err)
	}
	reply, err := s.http.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, maxReply) // so that the connection can be used again
	return replyError(reply)
}

// address reads a webhook's variable anew for each attempt, so a file that it names may change.
func (s *Sender) address(hook policy.Webhook) (string, error) {
	if hook.URLEnv == "" {
		return hook.URL, nil
	}
	const advice = "set it to the webhook's whole URL, such as https://example.com/assent"
	address, err := s.Secret(hook.URLEnv)
	if err != nil {
		return "", err
	} else if address == "" {
		return "", fmt.Errorf("%s is not set: %s", hook.URLEnv, advice)
	}
	if u, err := url.Parse(address); err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return "", fmt.Errorf("%s is not a web address: %s", hook.URLEnv, advice)
	}
	return address, nil
}

func (s *Sender) signer(variable string) (*standard.Webhook, error) {
	const advice = "set it to whsec_ followed by the output of openssl rand -base64 32"
	secret, err := s.Secret(variable)
	if err != nil {
		return nil, err
	} else if secret == "" {
		return nil, fmt.Errorf("%s is not set, and nothing is sent unsigned: %s", variable, advice)
	}
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(key) < minKey {
		return nil, fmt.Errorf("%s is not whsec_ and the base64 of %d bytes or more, and nothing is sent unsigned: %s", variable, minKey, advice)
	}
	return standard.NewWebhookRaw(key)
}

func signedRequest(ctx context.Context, address string, signer *standard.Webhook, m *payload) (*http.Request, error) {
	body, err := m.body()
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(m.id, now, body)
	if err != nil {
		return nil, err
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("User-Agent", "Assent")
	r.Header.Set(standard.HeaderWebhookID, m.id)
	r.Header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	r.Header.Set(standard.HeaderWebhookSignature, signature)
	return r, nil
}

// withoutURL keeps the cause of a failed request only if it is of a kind that quotes no address.
// Even the host's name can be a token, and a complaint about a malformed reply can repeat the URL.
func withoutURL(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("look up the endpoint's host: %s", lookup.Err)
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return errors.New("the endpoint's certificate is for another host")
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificate
	}
	if connection, ok := errors.AsType[*net.OpError](err); ok {
		return connection
	}
	for _, plain := range []error{context.Canceled, context.DeadlineExceeded, io.EOF, io.ErrUnexpectedEOF, http.ErrSchemeMismatch} {
		if errors.Is(err, plain) {
			return plain
		}
	}
	return errors.New("the endpoint, or a proxy on the way, gave no valid HTTP reply")
}

// replyError quotes nothing but the status code, since a reply can repeat the URL.
func replyError(reply *http.Response) error {
	switch code, pause := reply.StatusCode, retryAfter(reply.Header.Get("Retry-After")); {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return fmt.Errorf("HTTP %d: redirects are not followed; give the webhook the final address", code)
	case pause > 0:
		return fmt.Errorf("HTTP %d: %w", code, retryLater(pause))
	default:
		return fmt.Errorf("HTTP %d", code)
	}
}

// retryAfter reads seconds or a date. The result is not positive if the header asks for no pause.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, giveUpAfter)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(time.Until(date), giveUpAfter)
	}
	return 0
}
