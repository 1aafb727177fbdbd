package api_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/server"
	"assent/server/servertest"
)

// begin sends the start of a request to the host, and leaves the connection open.
func begin(t *testing.T, h *servertest.Host, start string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", h.Config.Listener.Addr().String())
	h.Must(err)
	t.Cleanup(func() { conn.Close() })
	deadline, _ := h.Ctx.Deadline()
	h.Must(conn.SetDeadline(deadline))
	_, err = io.WriteString(conn, start)
	h.Must(err)
	return conn
}

func statusOn(h *servertest.Host, conn net.Conn) int {
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	h.Must(err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func head(path string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: assent\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\n\r\n", path, length)
}

func TestOversizedRequestIsRefusedBeforeItHasArrived(t *testing.T) {
	_, h := stranger(t)
	const gigabyte = 1 << 30
	for _, c := range []struct {
		start string
		want  int
	}{
		{head("/connect/token", gigabyte) + strings.Repeat("x", 256<<10+1), http.StatusRequestEntityTooLarge},
		{head("/api/login", gigabyte) + strings.Repeat("x", 256<<10+1), http.StatusRequestEntityTooLarge},
		{head("/web/signin/link", gigabyte), http.StatusRequestEntityTooLarge},
		{head(createPath, gigabyte), http.StatusUnauthorized},
		{"GET / HTTP/1.1\r\nX-Long: " + strings.Repeat("x", 40<<10), http.StatusRequestHeaderFieldsTooLarge},
	} {
		if got := statusOn(h, begin(t, h, c.start)); got != c.want {
			t.Errorf("%.30q got %d, want %d", c.start, got, c.want)
		}
	}
}

func TestDeeplyNestedBodyIsRefusedAndStoresNothing(t *testing.T) {
	_, h := stranger(t)
	agent, before := signIn(t, h, servertest.Caller), stored(h)
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	agent.post(createPath, `{"action_type": "deploy", "extra": `+nested(100_000)+`}`).wantError(http.StatusBadRequest, "request_malformed", "depth")
	agent.post(createPath, `{"action_type": "push", "slot_values": {"branch": `+nested(9000)+`}}`).want(http.StatusBadRequest)
	if after := stored(h); after != before {
		t.Errorf("%d rows were stored", after-before)
	}
}

var stalledRequests = []string{"", "POST /connect/token HTTP/1.1\r\nHo", head("/connect/token", 100) + "grant", head("/web/signin/link", 100) + "token"}

func TestSlowSendersAreCutOff(t *testing.T) {
	_, h := stranger(t, func(c *server.Config) { c.SendWithin = 300 * time.Millisecond })
	for _, start := range stalledRequests {
		if reply, err := io.ReadAll(begin(t, h, start)); errors.Is(err, os.ErrDeadlineExceeded) || strings.HasPrefix(string(reply), "HTTP/1.1 2") {
			t.Errorf("%q got %.40q, %v; want the connection closed", start, reply, err)
		}
	}
}

func TestSlowSendersDelayNobody(t *testing.T) {
	_, h := stranger(t, func(c *server.Config) { c.SendWithin = time.Hour })
	for range 50 { // more than the pool has connections
		for _, start := range stalledRequests {
			begin(t, h, start)
		}
	}
	approvedPush(h)
}

func TestFloodsLeaveNoTraceAndLockOutNoGoodCaller(t *testing.T) {
	flood, h := stranger(t)
	attempt, entries := flood.startLogin("laptop", client.Login{}), len(h.Entries(""))
	refused := 0
	for n := range 60 {
		flood.with("forged").post(createPath, pushTopic).wantError(http.StatusUnauthorized, "unauthorized")
		flood.tokenOf(client.Login{ClientID: servertest.Caller, Secret: "guess"}).wantError(http.StatusUnauthorized, "invalid_client")
		flood.poll(client.LoginAttempt{DeviceCode: "guess"}).wantError(http.StatusBadRequest, "expired_token")
		login := flood.request(http.MethodPost, "/api/login", "machine=flood")
		login.Header.Set("X-Forwarded-For", fmt.Sprint("203.0.113.", n)) // from no trusted proxy
		if flood.send(login).status == http.StatusTooManyRequests {
			refused++
		}
	}
	if added, sent := len(h.Entries(""))-entries, h.Telegram.Calls("sendMessage"); refused == 0 || added > 0 || len(sent) > 0 {
		t.Errorf("%d logins were refused, %d entries added and %d messages sent", refused, added, len(sent))
	}

	h.Phone("developer").OpenLogin(attempt).Tap("Confirm")
	flood.as(decode[client.Login](flood.poll(attempt).want(http.StatusOK))).create(pushTopic)
	signIn(t, h, servertest.Caller).create(pushTopic)
}
