package proxy_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"assent/gate/proxy"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{}}`

// scripted starts an HTTP server that lists its tools and leaves all else to handle.
func (l *laptop) scripted(handle func(w http.ResponseWriter, r *http.Request, body string)) (url string) {
	return l.serve(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), "tools/list") {
			reply(w, string(body), tools)
		} else {
			handle(w, r, string(body))
		}
	})
}

func reply(w http.ResponseWriter, request, result string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, "{\"jsonrpc\":\"2.0\",\r\n%s,\"result\":%s}", regexp.MustCompile(`"id":[^,]*`).FindString(request), result)
}

// request returns the status and body of the reply. Headers come as pairs.
func (l *laptop) request(method, url, body string, headers ...string) string {
	l.t.Helper()
	r, err := http.NewRequestWithContext(l.ctx, method, url, strings.NewReader(body))
	l.must(err)
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	response, err := http.DefaultClient.Do(r)
	l.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	l.must(err)
	return fmt.Sprint(response.StatusCode, " ", string(text))
}

func TestListenerPassesOnOnlyWhatItHasJudged(t *testing.T) {
	l := newLaptop(t)
	url := l.listen(l.scripted(func(w http.ResponseWriter, r *http.Request, body string) {
		if body != listOrders || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("the server got %s %s %v", r.Method, body, r.Header)
		}
		reply(w, body, `{}`)
	}))
	want := func(status, got string) {
		t.Helper()
		if !strings.Contains(got, status) {
			t.Errorf("got %.300s, want %s", got, status)
		}
	}
	for body, cause := range ambiguous {
		want(cause, l.request("POST", url, body))
	}
	want("200 ", l.request("POST", url, listOrders, "Content-Type", "application/json; charset=utf-7"))
	want("415 ", l.request("POST", url, ping, "Content-Encoding", "gzip"))
	want("415 ", l.request("POST", url, ping, "Content-Type", "text/plain"))
	want("413 ", l.request("POST", url, ping+strings.Repeat(" ", 64<<20)))
	want("405 ", l.request("PUT", url, deleteOrder))
	want("400 ", l.request("GET", url, deleteOrder))
	want("400 ", l.request("GET", url, "", "Upgrade", "websocket"))
	want("404 ", l.request("POST", url+"/../messages", ping))
	want("404 ", l.request("POST", url+"?method=tools/call", ping))
	want("400 ", l.request("POST", url, listOrders, "Mcp-Name", "delete_order"))
	want("400 ", l.request("POST", url, ping, "Mcp-Method", "tools/call"))

	want("403 ", l.request("POST", url, ping, "Origin", "https://example.com"))
	want("403 ", l.request("POST", url, ping, "Origin", "http://localhost:3000"))
	want("403 ", l.request("POST", url, ping, "Origin", "null"))
	want("403 ", l.request("GET", url, "", "Sec-Fetch-Site", "cross-site"))
	want("403 ", l.request("POST", url, ping, "Host", "example.com", "Origin", "http://example.com"))
}

func TestListenerIsForThisMachineOnly(t *testing.T) {
	t.Parallel()
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := proxy.Listen(address); err == nil || !strings.Contains(err.Error(), "only on this machine") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestListenersClientLearnsThatItsSessionHasEnded(t *testing.T) {
	l := newLaptop(t)
	url := l.listen(l.serve(http.NotFound))
	if got := l.request("POST", url, listOrders, "Mcp-Session-Id", "old"); !strings.HasPrefix(got, "404 ") {
		t.Errorf("got %s", got)
	}
}

func TestBridgeResumesAStreamButNeverRepeatsACall(t *testing.T) {
	l := newLaptop(t)
	var calls atomic.Int32
	client := l.bridge(l.scripted(func(w http.ResponseWriter, r *http.Request, _ string) {
		w.Header().Set("Content-Type", "text/event-stream")
		switch {
		case r.Header.Get("Last-Event-ID") == "e1":
			fmt.Fprint(w, ": hello\r\nid: e2\r\ndata: {\"id\":2,\r\ndata:\"result\":{}}\r\n\r\n")
		case calls.Add(1) == 1:
			fmt.Fprint(w, "id: e1\nretry: 1\ndata:\n\nid: e2\ndata: {\"id\":2,\"resu")
		default:
			fmt.Fprint(w, "data: {\"method\":\"notifications/progress\"}\n\n")
		}
	}))
	client.say(listOrders)
	client.hears(`{"id":2, "result":{}}`)
	client.say(listOrders)
	client.hears("notifications/progress")
	client.hears(`"id":2`, "may or may not")
	if calls.Load() != 2 {
		t.Errorf("the server got %d calls", calls.Load())
	}
}

func TestBridgeStartsANewSessionAndEndsItsLast(t *testing.T) {
	l := newLaptop(t)
	var sessions atomic.Int32
	ended := make(chan string, 1)
	client := l.bridge(l.scripted(func(w http.ResponseWriter, r *http.Request, body string) {
		switch session := r.Header.Get("Mcp-Session-Id"); {
		case body == initialize:
			w.Header().Set("Mcp-Session-Id", fmt.Sprint(sessions.Add(1)))
			reply(w, body, `{"protocolVersion":"2025-06-18"}`)
		case r.Method == http.MethodDelete:
			ended <- session
		case session == "1" || r.Header.Get("Mcp-Protocol-Version") != "2025-06-18":
			w.WriteHeader(http.StatusNotFound)
		default:
			reply(w, body, `{}`)
		}
	}))
	client.say(initialize)
	client.hears("2025-06-18")
	client.say(ping)
	client.hears("list_changed")
	client.hears(`"id":"ping"`, "send the request again")
	client.say(ping)
	client.hears(`"id":"ping"`, `"result"`)
	l.must(client.WriteCloser.Close())
	if session := <-ended; session != "2" {
		t.Errorf("ended session %q", session)
	}
}

func TestBridgeKeepsItsSecretsAtOneOrigin(t *testing.T) {
	l := newLaptop(t)
	elsewhere := l.serve(func(http.ResponseWriter, *http.Request) { t.Error("the request went to another origin") })
	url := l.serve(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, elsewhere+"/?key=hunter2", http.StatusTemporaryRedirect)
		case "/mcp":
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
		case "/mcp/":
			reply(w, ping, `{}`)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	for path, want := range map[string]string{"/away": "redirects elsewhere", "/mcp": `"result"`, "/private": "OAuth"} {
		client := l.bridge(url + path + "?key=hunter2")
		client.say(ping)
		if got := client.hears(want); strings.Contains(got, "hunter2") {
			t.Errorf("the answer has the secret: %s", got)
		}
	}
}

func TestApprovalForOneOfAListenersClientsIsNotAnothers(t *testing.T) {
	l := newLaptop(t).withHost()
	l.guard.Wait = time.Millisecond
	url := l.listen(l.scripted(func(w http.ResponseWriter, _ *http.Request, body string) { reply(w, body, `{"deleted":true}`) }))
	for _, header := range []string{"X-Api-Key", "Cookie", "X-Tenant"} {
		call := func(value, trace string) string {
			return l.request("POST", url, deleteOrder, header, value, "Traceparent", trace, "X-Request-Id", trace)
		}
		call("staging", "1")
		l.developer.NextCard().Tap("Approve")
		if other, same := call("production", "2"), call("staging", "3"); !strings.Contains(other, "still waiting") || !strings.Contains(same, "deleted") {
			t.Fatalf("with %s, got %s\nand %s", header, other, same)
		}
		l.developer.NextCard().Tap("Deny")
	}
}

func TestClientLearnsThatAFailedCallUsedItsApproval(t *testing.T) {
	l := newLaptop(t).withHost()
	client := l.bridge(l.scripted(func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(http.StatusBadGateway) }))
	client.say(deleteOrder)
	l.developer.NextCard().Tap("Approve")
	client.hears("status 502", "approval is used up")
	client.say(listOrders)
	if got := client.hears("status 502"); strings.Contains(got, "approval") {
		t.Errorf("a call that needed no approval got %s", got)
	}
}
