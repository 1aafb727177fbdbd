package telegramsim

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"sync"
	"time"
)

const redeliverAfter = 50 * time.Millisecond

type hookState struct {
	url, secret string
	lastError   string
	lastErrorAt int64
}

type webhookInfo struct {
	URL         string `json:"url"`
	Pending     int    `json:"pending_update_count"`
	LastError   string `json:"last_error_message,omitempty"`
	LastErrorAt int64  `json:"last_error_date,omitempty"`
}

var webhookSecret = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]{0,256}$`) })

// setWebhook departs from Telegram, which wants HTTPS: it takes loopback addresses and no others.
func (s *Server) setWebhook(p params) *refusal {
	hook := hookState{url: p["url"], secret: p["secret_token"]}
	if hook.url != "" && !loopback(hook.url) {
		return badRequest("bad webhook: the simulator delivers to loopback addresses only")
	}
	if !webhookSecret().MatchString(hook.secret) {
		return badRequest("secret token contains unallowed characters")
	}
	var drop bool
	if r := p.decode(map[string]any{"allowed_updates": &s.allowed, "drop_pending_updates": &drop}); r != nil {
		return r
	}
	if drop {
		s.queue = nil
	}
	if s.hook = hook; hook.url != "" {
		s.poll = nil
		s.startDelivery()
	}
	return nil
}

func loopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

func (s *Server) webhookInfo() webhookInfo {
	return webhookInfo{s.hook.url, len(s.queue), s.hook.lastError, s.hook.lastErrorAt}
}

// Webhook returns the address that updates go to, and the last failure to deliver one there.
func (s *Server) Webhook() (address, lastError string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hook.url, s.hook.lastError
}

func (s *Server) startDelivery() {
	if !s.delivering && s.hook.url != "" {
		s.delivering = true
		go s.deliver()
	}
}

// deliver posts the queue in order, repeating an update until it gets a 2xx.
func (s *Server) deliver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) > 0 && s.hook.url != "" && s.closed.Err() == nil {
		hook, u := s.hook, s.queue[0]
		s.mu.Unlock()
		err := hook.post(s.closed, u)
		if err != nil {
			time.Sleep(redeliverAfter)
		}
		s.mu.Lock()
		if err != nil {
			s.hook.lastError, s.hook.lastErrorAt = err.Error(), time.Now().Unix()
		} else if len(s.queue) > 0 && s.queue[0].ID == u.ID {
			s.queue = s.queue[1:]
		}
		s.changed.Notify()
	}
	s.delivering = false
}

var webhookClient = &http.Client{
	Timeout:       time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (h hookState) post(ctx context.Context, u wireUpdate) error {
	body, err := json.Marshal(u)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if h.secret != "" {
		req.Header.Set("X-Telegram-Bot-Api-Secret-Token", h.secret)
	}
	resp, err := webhookClient.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("wrong response from the webhook: %s", resp.Status)
	}
	return nil
}
