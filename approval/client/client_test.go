package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"assent/approval/client"
)

// These tests put the client before what a real host never does. Those against a host are in package server.

var push = client.Request{ActionType: "push"}

// impostor hands out tokens as a host does, and answers the nth other request with answer.
func impostor(t *testing.T, answer func(n int32, w http.ResponseWriter)) (*client.Client, *atomic.Int32) {
	t.Helper()
	calls := new(atomic.Int32)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/connect/token" {
			say(w, http.StatusOK, `{"access_token":"t","expires_in":3600}`)
			return
		}
		answer(calls.Add(1), w)
	}))
	t.Cleanup(s.Close)
	return connect(t, s.URL), calls
}

func connect(t *testing.T, url string) *client.Client {
	t.Helper()
	c, err := client.New(client.Config{URL: url, ID: "agent", Secret: "hunter2"})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func say(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func wantProblem(t *testing.T, err error, code string) {
	t.Helper()
	if p, ok := errors.AsType[*client.Problem](err); !ok || p.Code != code {
		t.Fatalf("got %v, want the problem %s", err, code)
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error contains the secret: %v", err)
	}
}

func TestNewRefusesSettingsThatCannotWork(t *testing.T) {
	t.Parallel()
	for _, cfg := range []client.Config{
		{ID: "a", Secret: "b"},
		{URL: "localhost:8080", ID: "a", Secret: "b"},
		{URL: "http://a:b@localhost", ID: "a", Secret: "b"},
		{URL: "http://localhost/?x", ID: "a", Secret: "b"},
		{URL: "http://localhost", ID: "a", Secret: "\n"},
	} {
		if _, err := client.New(cfg); err == nil {
			t.Errorf("accepted %+v", cfg)
		}
	}
}

func TestStoppedHostIsReportedAsUnreachable(t *testing.T) {
	t.Parallel()
	s := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer s.Close()
	_, err := connect(t, s.URL).Create(t.Context(), push)
	wantProblem(t, err, "host_unreachable")
}

func TestUnknownCertificateEndsEvenAWait(t *testing.T) {
	t.Parallel()
	s := httptest.NewTLSServer(http.NotFoundHandler())
	defer s.Close()
	_, err := connect(t, s.URL).Wait(t.Context(), "id", nil)
	wantProblem(t, err, "host_untrusted")
}

func TestRedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	c, calls := impostor(t, func(_ int32, w http.ResponseWriter) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(http.StatusTemporaryRedirect)
	})
	_, err := c.Create(t.Context(), push)
	wantProblem(t, err, "reply_unexpected")
	if calls.Load() != 1 {
		t.Errorf("made %d calls, want 1", calls.Load())
	}
}

func TestBare200AllowsNothing(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		"", "{}", "null", "<h1>Sign in</h1>", `{"outcome":"ok"}`,
		`{"outcome":"confirmed","consumed":true,"transaction_id":"x"}` + strings.Repeat(" ", 16<<20),
	} {
		c, _ := impostor(t, func(_ int32, w http.ResponseWriter) { say(w, http.StatusOK, body) })
		_, err := c.Create(t.Context(), push)
		wantProblem(t, err, "reply_unexpected")
		_, err = c.Wait(t.Context(), "id", nil)
		wantProblem(t, err, "reply_unexpected")
		_, err = c.QR(t.Context(), "id")
		wantProblem(t, err, "reply_unexpected")
		wantProblem(t, c.Consume(t.Context(), "id", client.Use{}), "reply_unexpected")
	}
}

func TestRetriesAreBounded(t *testing.T) {
	t.Parallel()
	c, calls := impostor(t, func(_ int32, w http.ResponseWriter) {
		say(w, http.StatusServiceUnavailable, `{"title":"store_unavailable"}`)
	})
	_, err := c.Create(t.Context(), push)
	wantProblem(t, err, "store_unavailable")
	if n := calls.Load(); n < 2 || n > 4 {
		t.Errorf("made %d calls, want 2 to 4", n)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	c, calls := impostor(t, func(n int32, w http.ResponseWriter) {
		w.Header().Set("Retry-After", map[int32]string{1: "1", 2: "60"}[n])
		say(w, http.StatusTooManyRequests, `{"title":"rate_limited"}`)
	})
	start := time.Now()
	_, err := c.Create(t.Context(), push)
	wantProblem(t, err, "rate_limited")
	if took := time.Since(start); calls.Load() != 2 || took < time.Second {
		t.Errorf("made %d calls in %v; want one retry after a second, and none for a minute's pause", calls.Load(), took)
	}
}

func TestWaitOutlastsAProxysErrorPages(t *testing.T) {
	t.Parallel()
	c, _ := impostor(t, func(n int32, w http.ResponseWriter) {
		switch n {
		case 1:
			say(w, http.StatusOK, `{"outcome":"pending","revision":1}`)
		case 2:
			say(w, http.StatusBadGateway, "Bad Gateway")
		case 3:
			say(w, http.StatusNotFound, "404 page not found")
		default:
			say(w, http.StatusOK, `{"outcome":"declined","revision":2}`)
		}
	})
	if result, err := c.Wait(t.Context(), "id", nil); err != nil || result.Outcome != client.Declined {
		t.Errorf("got %q, %v; want declined", result.Outcome, err)
	}
}

func TestInterruptedWaitReportsNoOutcome(t *testing.T) {
	t.Parallel()
	c, _ := impostor(t, func(_ int32, w http.ResponseWriter) { say(w, http.StatusOK, `{"outcome":"pending"}`) })
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	result, err := c.Wait(ctx, "id", func(client.Result) { stop() })
	if !errors.Is(err, context.Canceled) || result.Outcome != "" {
		t.Errorf("got %q, %v; want no outcome and the context's error", result.Outcome, err)
	}
}

func TestValueThatJSONWouldAlterIsNotSent(t *testing.T) {
	t.Parallel()
	c, calls := impostor(t, func(int32, http.ResponseWriter) {})
	_, err := c.Create(t.Context(), client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "caf\xe9"}})
	wantProblem(t, err, "request_malformed")
	wantProblem(t, c.Consume(t.Context(), "id", client.Use{Binding: "\xff"}), "request_malformed")
	if calls.Load() != 0 {
		t.Errorf("made %d calls, want none", calls.Load())
	}
}
