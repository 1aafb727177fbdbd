package server_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"assent/approval/client"
	"assent/server"
	"assent/server/servertest"
)

func TestRequestsAreLoggedByIDAndRouteAndNeverByURL(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, func(c *server.Config) { c.LogRequests = true })
	b := h.Visitor()
	b.Header.Set("X-Request-Id", "private")
	for _, page := range []string{"/web/login/private", "/web/signin/link?token=private", "/private", "/health/live"} {
		b.Get(page)
	}
	b.Do("private", "/web/private", nil)
	h.WaitForLog("method=GET route=/web/login/:token status=303")
	h.WaitForLog("method=other route=unknown status=404")

	_, err := h.DB.Exec(h.Ctx, `ALTER TABLE credentials RENAME TO mislaid`)
	h.Must(err)
	reply, err := http.PostForm(h.URL+"/connect/token", url.Values{"client_id": {"private"}, "client_secret": {"private"}})
	h.Must(err)
	h.Must(reply.Body.Close())
	h.WaitForLog("route=/connect/token status=500 duration_ms=")
	lines := regexp.MustCompile(`request_id=`+reply.Header.Get("X-Request-Id")+"\n").FindAllString(h.Log(), -1)
	if len(lines) != 2 || strings.Contains(h.Log(), "private") || strings.Contains(h.Log(), "/health") {
		t.Error("want the reply's id on the failure and on its request, no probe, and nothing of the sender's")
	}
}

// reading tells when the host has begun on a request for a result.
func reading(begun chan<- struct{}) servertest.Option {
	tell := sync.OnceFunc(func() { close(begun) })
	return func(c *server.Config) {
		c.Wrap = func(next http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, "/result") {
					tell()
				}
				next.ServeHTTP(w, r)
			})
		}
	}
}

func TestShutdownAnswersAWaiterSoThatItCanAskAnotherReplica(t *testing.T) {
	t.Parallel()
	begun := make(chan struct{})
	h := servertest.New(t, reading(begun))
	other, id := h.Replica(), h.AskToPush("topic")
	closed := make(chan error, 1)
	go func() {
		<-begun
		closed <- h.Close()
	}()

	_, tokens := h.Visitor().Do(http.MethodPost, "/connect/token", url.Values{
		"grant_type": {"client_credentials"}, "client_id": {servertest.Caller}, "client_secret": {servertest.Secret},
	})
	waiter := h.Visitor()
	waiter.Header.Set("Authorization", "Bearer "+regexp.MustCompile(`"access_token":"([^"]+)"`).FindStringSubmatch(tokens)[1])
	// A waiter that was not released would have its connection cut.
	if status, body := waiter.Get("/api/transaction/" + id + "/result?wait=60"); status != http.StatusOK || !strings.Contains(body, `"outcome":"pending"`) {
		t.Fatalf("the waiter got %d %s", status, body)
	}
	h.Must(<-closed)
	other.Phone("developer").NextCard().Tap("Approve")
	other.WantOutcome(id, client.Confirmed, "")
}

// stallSends puts a proxy before the simulator that holds each card with this text until ctx ends.
func stallSends(ctx context.Context, t *testing.T, text string) servertest.Option {
	return func(c *server.Config) {
		simulator, err := url.Parse(servertest.TelegramSettings(c).APIURL)
		if err != nil {
			t.Fatal(err)
		}
		pass := httputil.NewSingleHostReverseProxy(simulator)
		pass.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if bytes.Contains(body, []byte(text)) {
				<-ctx.Done()
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			pass.ServeHTTP(w, r)
		}))
		t.Cleanup(proxy.Close)
		servertest.TelegramSettings(c).APIURL = proxy.URL
	}
}

func TestACardOvertakesAnotherClientsBacklog(t *testing.T) {
	t.Parallel()
	stalled, release := context.WithCancel(t.Context())
	defer release()
	h := servertest.New(t, stallSends(stalled, t, "Go ahead?"))
	noisy := h.Client("robot")
	for range 70 { // twice the workers
		_, err := noisy.Create(h.Ctx, client.Request{ActionType: "lenient", QR: new(false)})
		h.Must(err)
	}
	h.AskToPush("topic")
	h.Phone("developer").NextCard()
	if sent := len(h.Phone("manager").Messages()); sent > 0 {
		t.Errorf("%d cards of the backlog came first", sent)
	}
	release()
	h.Phone("manager").NextCard()
}
