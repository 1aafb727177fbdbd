package server_test

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/internal/edge"
	"assent/internal/wait"
	"assent/server"
	"assent/server/servertest"
)

// A smallHost has 48 connections: 36 for waiters, and 32 for those of one client or address. No connection yields.
type smallHost struct {
	*servertest.Host
	t      *testing.T
	caller *http.Client // keeps no connection open
}

func newSmallHost(t *testing.T, options ...servertest.Option) smallHost {
	t.Parallel()
	scrapes, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	h := servertest.New(t, append(options, func(c *server.Config) {
		c.MaxConnections, c.MetricsListener, c.SendWithin, c.LogRequests = 48, scrapes, time.Hour, true
		c.TrustedProxies = edge.Proxies{netip.MustParsePrefix("127.0.0.1/32")}
	})...)
	return smallHost{h, t, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

func (h smallHost) do(ctx context.Context, method, address string, header http.Header, body string) (*http.Response, string, error) {
	r, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return nil, "", err
	}
	r.Header = header
	reply, err := h.caller.Do(r)
	if err != nil {
		return nil, "", err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	return reply, string(text), err
}

// want returns the reply's body.
func (h smallHost) want(status int, text, method, address string, header http.Header, body string) string {
	h.t.Helper()
	reply, got, err := h.do(h.Ctx, method, address, header, body) //nolint:bodyclose // do has closed it
	h.Must(err)
	if reply.StatusCode != status || !strings.Contains(got, text) || status == http.StatusServiceUnavailable && reply.Header.Get("Retry-After") != "2" {
		h.t.Fatalf("%s %s got %d %v %s, want %d with %s", method, address, reply.StatusCode, reply.Header, got, status, text)
	}
	return got
}

func (h smallHost) metricsURL() string {
	return fmt.Sprintf("http://%s/metrics", h.Config.MetricsListener.Addr())
}

func (h smallHost) awaitMetric(sample string) {
	h.t.Helper()
	var page string
	if wait.Poll(h.Ctx, 5*time.Millisecond, func() (bool, error) {
		page = h.want(http.StatusOK, "", http.MethodGet, h.metricsURL(), nil, "")
		return strings.Contains(page, "\nassent_connections_"+sample+"\n"), nil
	}) != nil {
		h.t.Fatalf("the metrics never had %s:\n%s", sample, page)
	}
}

// fill opens connections that send nothing.
func (h smallHost) fill(listener net.Listener, n int) {
	for range n {
		conn, err := net.Dial("tcp", listener.Addr().String())
		h.Must(err)
		h.t.Cleanup(func() { conn.Close() })
	}
}

// A longPoll is a client's request for the result of a transaction of its own.
type longPoll struct{ id, url, token string }

func (h smallHost) longPoll(clientID string) longPoll {
	created, err := h.Client(clientID).Create(h.Ctx, client.Request{ActionType: "lenient", QR: new(false)})
	h.Must(err)
	form := url.Values{"grant_type": {"client_credentials"}, "client_id": {clientID}, "client_secret": {servertest.Secret}}
	tokens := h.want(http.StatusOK, "access_token", http.MethodPost, h.URL+"/connect/token", nil, form.Encode())
	return longPoll{
		id: created.TransactionID, url: h.URL + "/api/transaction/" + created.TransactionID + "/result?wait=60",
		token: regexp.MustCompile(`"access_token":"([^"]+)"`).FindStringSubmatch(tokens)[1],
	}
}

func (p longPoll) from(address string) http.Header {
	return http.Header{"Authorization": {"Bearer " + p.token}, "X-Forwarded-For": {cmp.Or(address, "127.0.0.1")}}
}

func (h smallHost) startWaiters(ctx context.Context, n int, p longPoll, address string) {
	for range n {
		go func() { _, _, _ = h.do(ctx, http.MethodGet, p.url, p.from(address), "") }() //nolint:bodyclose // do has closed it
	}
}

func (h smallHost) wantNoPlace(p longPoll, address, limit string) {
	h.t.Helper()
	h.want(http.StatusServiceUnavailable, `"title":"host_busy"`, http.MethodGet, p.url, p.from(address), "")
	h.awaitMetric(fmt.Sprintf("refused_total{limit=%q} 1", limit))
}

func TestWaitersLeaveRoomForOtherClientsAndForApprovers(t *testing.T) {
	h := newSmallHost(t, servertest.WithWebhook())
	robot, agent := h.longPoll("robot"), h.longPoll("agent")
	waiting, hangUp := context.WithCancel(h.Ctx)
	defer hangUp()
	h.startWaiters(waiting, 32, robot, "192.0.2.1")
	h.awaitMetric("waiting 32")
	h.wantNoPlace(robot, "192.0.2.2", "client_waiters")
	h.wantNoPlace(agent, "192.0.2.1", "address_waiters")
	h.startWaiters(waiting, 4, agent, "192.0.2.2")
	h.awaitMetric("waiting 36")
	h.wantNoPlace(agent, "192.0.2.3", "waiters")

	for _, page := range []string{"/health/ready", "/web/signin"} {
		h.want(http.StatusOK, "", http.MethodGet, h.URL+page, robot.from("192.0.2.1"), "")
	}
	// The tap arrives by webhook, and a caller who has no place to wait in still learns of it.
	id := h.AskToPush("topic")
	h.Phone("developer").NextCard().Tap("Approve")
	if result, err := h.Client("agent").Wait(h.Ctx, id, nil); err != nil || result.Outcome != client.Confirmed {
		t.Fatalf("got %s, %v", result.Outcome, err)
	}
	h.want(http.StatusOK, `"outcome":"confirmed"`, http.MethodGet, strings.Replace(agent.url, agent.id, id, 1), agent.from(""), "")

	hangUp()
	h.awaitMetric("waiting 0")
	h.want(http.StatusOK, `"outcome":"pending"`, http.MethodGet, strings.Replace(robot.url, "=60", "=1", 1), robot.from("192.0.2.1"), "")
}

func TestGoClientWaitsThroughARefusal(t *testing.T) {
	h := newSmallHost(t)
	h.startWaiters(h.Ctx, 32, h.longPoll("agent"), "")
	h.awaitMetric("waiting 32")
	id, outcome := h.AskToPush("topic"), make(chan string, 1)
	go func() {
		result, err := h.Client("agent").Wait(h.Ctx, id, nil)
		outcome <- fmt.Sprint(result.Outcome, " ", err)
	}()
	h.WaitForLog("limit=client_waiters")
	h.Phone("developer").NextCard().Tap("Approve")
	if got := <-outcome; got != "confirmed <nil>" {
		t.Errorf("the wait ended with %s", got)
	}
}

func TestFullHostRefusesWithACodeAndLogsItOnce(t *testing.T) {
	h := newSmallHost(t)
	h.fill(h.Config.Listener, 48)
	for range 10 {
		h.want(http.StatusServiceUnavailable, `"title":"host_busy"`, http.MethodPost, h.URL+"/api/transaction/confirmation", nil, strings.Repeat(" ", 100<<10))
	}
	h.want(http.StatusServiceUnavailable, `"error":"host_busy"`, http.MethodPost, h.URL+"/connect/token", nil, "")
	h.want(http.StatusServiceUnavailable, `"title":"host_busy"`, http.MethodGet, h.URL+"/health/ready", nil, "")
	h.want(http.StatusOK, "ok", http.MethodGet, h.URL+"/health/live", nil, "")
	for _, sample := range []string{"limit 48", "open 48", `refused_total{limit="connections"} 13`} {
		h.awaitMetric(sample)
	}
	if log := h.Log(); strings.Count(log, "limit=connections") != 1 || strings.Contains(log, "status=503") {
		t.Error("want one warning, and no line for each refusal")
	}
}

func TestRefusalComesOverTLSAndHTTP2IsNeverAgreed(t *testing.T) {
	issuer := httptest.NewUnstartedServer(nil) // only for its certificate, and a client that asks for HTTP/2
	issuer.EnableHTTP2 = true
	issuer.StartTLS()
	issuer.Close()
	h := newSmallHost(t, func(c *server.Config) {
		c.TLS = &tls.Config{Certificates: issuer.TLS.Certificates, NextProtos: []string{"h2", "http/1.1"}}
	})
	h.caller = issuer.Client()
	ready := fmt.Sprintf("https://%s/health/ready", h.Config.Listener.Addr())
	reply, _, err := h.do(h.Ctx, http.MethodGet, ready, http.Header{"Connection": {"close"}}, "") //nolint:bodyclose // do has closed it
	if h.Must(err); reply.StatusCode != http.StatusOK || reply.Proto != "HTTP/1.1" {
		t.Fatalf("got %s over %s", reply.Status, reply.Proto)
	}
	h.awaitMetric("open 0")
	h.fill(h.Config.Listener, 48)
	h.want(http.StatusServiceUnavailable, `"title":"host_busy"`, http.MethodGet, ready, nil, "")
}

func TestMetricsListenerHasALimitOfItsOwn(t *testing.T) {
	h := newSmallHost(t)
	h.fill(h.Config.MetricsListener, 16)
	h.want(http.StatusServiceUnavailable, "host_busy", http.MethodGet, h.metricsURL(), nil, "")
	h.want(http.StatusOK, "ok", http.MethodGet, h.URL+"/health/ready", nil, "")
}
