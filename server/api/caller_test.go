package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/internal/postgres/pgtest"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	createPath        = "/api/transaction/confirmation"
	confirmationGrant = "urn:veriqa:params:oauth:grant-type:confirmation"
	pushTopic         = `{"action_type": "push", "slot_values": {"branch": "topic"}}`
)

// A caller speaks raw HTTP as one client, and checks every reply against openapi.yaml.
type caller struct {
	t         *testing.T
	h         *servertest.Host
	id, token string
}

// signIn returns a caller with a fresh token.
func signIn(t *testing.T, h *servertest.Host, id string) caller {
	t.Helper()
	c := caller{t: t, h: h, id: id}
	c.token = decode[tokens](c.grant(url.Values{"grant_type": {"client_credentials"}}).want(http.StatusOK)).AccessToken
	return c
}

type tokens struct {
	AccessToken string `json:"access_token"`
	TokenType   string `json:"token_type"`
	ExpiresIn   int    `json:"expires_in"`
	IDToken     string `json:"id_token"`
}

func (c caller) with(token string) caller {
	c.token = token
	return c
}

func (c caller) request(method, path, body string) *http.Request {
	c.t.Helper()
	req, err := http.NewRequestWithContext(c.h.Ctx, method, c.h.Address()+path, strings.NewReader(body))
	c.h.Must(err)
	req.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	return req
}

func (c caller) send(req *http.Request) reply {
	c.t.Helper()
	resp, err := http.DefaultClient.Do(req)
	c.h.Must(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	c.h.Must(err)
	r := reply{t: c.t, status: resp.StatusCode, header: resp.Header, body: string(body)}
	if err := conforms(req, r); err != nil {
		c.t.Errorf("%s %s: the reply breaks openapi.yaml: %v", req.Method, req.URL.Path, err)
	}
	if got := r.header.Get("Cache-Control"); got != "no-store" {
		c.t.Errorf("%s %s: Cache-Control is %q", req.Method, req.URL.Path, got)
	}
	return r
}

func (c caller) get(path string) reply {
	c.t.Helper()
	return c.send(c.request(http.MethodGet, path, ""))
}

func (c caller) post(path, body string) reply {
	c.t.Helper()
	return c.send(c.request(http.MethodPost, path, body))
}

// grant calls the token route with Basic credentials, escaped as JavaScript's encodeURIComponent does.
func (c caller) grant(form url.Values) reply {
	c.t.Helper()
	req := c.request(http.MethodPost, "/connect/token", form.Encode())
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.SetBasicAuth(c.id, strings.ReplaceAll(url.QueryEscape(servertest.Secret), "+", "%20"))
	return c.send(req)
}

func (c caller) exchange(id string) reply {
	c.t.Helper()
	return c.grant(url.Values{"grant_type": {confirmationGrant}, "transaction_id": {id}, "scope": {"openid channel"}})
}

func (c caller) create(body string) client.Confirmation {
	c.t.Helper()
	return decode[client.Confirmation](c.post(createPath, body).want(http.StatusCreated))
}

func (c caller) result(id string) client.Result {
	c.t.Helper()
	return decode[client.Result](c.get(route(id, "result")).want(http.StatusOK))
}

func route(id, rest string) string { return "/api/transaction/" + id + "/" + rest }

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (r reply) want(status int) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d: %.500s", r.status, status, r.body)
	}
	return r
}

// wantError checks for a problem or an OAuth error that has this code and mentions each of words.
func (r reply) wantError(status int, code string, words ...string) reply {
	r.t.Helper()
	got := decode[struct{ Title, Error string }](r)
	if r.status != status || got.Title+got.Error != code {
		r.t.Errorf("got %d %.300s, want %d %s", r.status, r.body, status, code)
	}
	for _, word := range words {
		if !strings.Contains(r.body, word) {
			r.t.Errorf("%s does not mention %q", r.body, word)
		}
	}
	return r
}

func decode[T any](r reply) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		r.t.Fatalf("%v: %.300s", err, r.body)
	}
	return value
}

// stored counts the rows that a request for approval can leave behind.
func stored(h *servertest.Host) (rows int) {
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT (SELECT count(*) FROM transactions) + (SELECT count(*) FROM cards) + (SELECT count(*) FROM audit_entries)`).Scan(&rows))
	return rows
}

func wantTransactions(t *testing.T, h *servertest.Host, want int) {
	t.Helper()
	var got int
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT count(*) FROM transactions`).Scan(&got))
	if got != want {
		t.Errorf("%d transactions exist, want %d", got, want)
	}
}

// approvedPush returns a confirmed push of the branch "topic".
func approvedPush(h *servertest.Host) string {
	id := h.AskToPush("topic")
	h.WaitForEvent(id, "delivered", 1)
	h.Phone("developer").NextCard().Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	return id
}
