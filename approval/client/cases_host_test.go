package client_test

import (
	"cmp"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// A hostCase is a client's calls, and all that it must say to a host for them. sdk/cases/README.md describes the fields.
type hostCase struct {
	Name       string
	Env        map[string]string
	Saved      string
	SecretFile string `json:"secret_file"`
	TLS        bool
	Calls      []call
	Exchanges  []exchange
}

type exchange struct {
	Request, Credential, Key, Reply string
	Body                            map[string]any
}

type scriptedReply struct {
	Status  int
	Headers map[string]string
	JSON    json.RawMessage
	Text    string
	Padding int
}

var defaultLogin = map[string]string{"ASSENT_URL": "$URL", "ASSENT_CLIENT_ID": "shop", "ASSENT_CLIENT_SECRET": "s3cret +/%&= é"}

// start starts the case's host and writes its files.
func (c hostCase) start(t *testing.T, replies map[string]scriptedReply) job {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s %s went to another address", r.Method, r.URL)
	}))
	t.Cleanup(elsewhere.Close)
	host := &scriptedHost{t: t, left: c.Exchanges, replies: replies, elsewhere: elsewhere.URL}
	t.Cleanup(host.wantDone)
	server, authority := serve(t, host, c.TLS)

	home := t.TempDir()
	secretFile := filepath.Join(home, "secret")
	expand := strings.NewReplacer("$URL", server, `"$CA"`, authority, "$ELSEWHERE", elsewhere.URL, "$SECRET_FILE", secretFile).Replace
	settings := cmp.Or(map[string]string{"darwin": "Library/Application Support"}[runtime.GOOS], ".config")
	write(t, filepath.Join(home, settings, "assent", "login.json"), expand(c.Saved))
	write(t, secretFile, c.SecretFile)

	env := emptyEnvironment()
	env["HOME"], env["APPDATA"] = home, filepath.Join(home, settings)
	if c.Env == nil {
		c.Env = defaultLogin
	}
	for name, value := range c.Env {
		env[name] = expand(value)
	}
	return job{Env: env, Calls: c.Calls}
}

// emptyEnvironment blanks what the developer, or an earlier case, may have set.
func emptyEnvironment() map[string]string {
	env := map[string]string{"ASSENT_CLIENT_SECRET_FILE": "", "XDG_CONFIG_HOME": "", "HTTP_PROXY": "", "http_proxy": "", "ALL_PROXY": "", "NO_PROXY": "", "no_proxy": ""}
	for name := range defaultLogin {
		env[name] = ""
	}
	return env
}

// serve returns the server's address and, with TLS, its authority as a JSON string.
func serve(t *testing.T, h http.Handler, tls bool) (address, authority string) {
	server := httptest.NewUnstartedServer(h)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Config.SetKeepAlivesEnabled(false) // or Go's transport would itself repeat a request whose reply is lost
	t.Cleanup(server.Close)
	if !tls {
		server.Start()
		return server.URL, ""
	}
	server.StartTLS()
	quoted, err := json.Marshal(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	must(t, err)
	return server.URL, string(quoted)
}

func write(t *testing.T, path, text string) {
	if text != "" {
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

// A scriptedHost fails the test unless it gets exactly its exchanges' requests.
type scriptedHost struct {
	t         *testing.T
	replies   map[string]scriptedReply
	elsewhere string

	mu      sync.Mutex
	left    []exchange
	lastKey any
}

func (h *scriptedHost) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	got := r.Method + " " + r.RequestURI
	if len(h.left) == 0 || got != cmp.Or(h.left[0].Request, "POST /connect/token") {
		h.t.Errorf("got %s, want the first of %v", got, h.left)
		say(w, http.StatusBadRequest, `{"title": "not_in_the_case"}`)
		return
	}
	next := h.left[0]
	h.left = h.left[1:]
	if next.Request == "" {
		h.checkTokenRequest(next, r)
	} else {
		h.checkCall(next, r)
	}
	reply, known := h.replies[next.Reply]
	if !known {
		h.t.Errorf("no reply is named %q", next.Reply)
	}
	if reply.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	for name, value := range reply.Headers {
		w.Header().Set(name, strings.ReplaceAll(value, "$ELSEWHERE", h.elsewhere))
	}
	say(w, reply.Status, string(reply.JSON)+reply.Text+strings.Repeat(" ", reply.Padding))
}

func (h *scriptedHost) checkTokenRequest(want exchange, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	got, err := url.QueryUnescape(id + ":" + secret)
	if err != nil || r.PostFormValue("grant_type") != "client_credentials" || want.Credential != "" && got != want.Credential {
		h.t.Errorf("a token was asked for as %q with %v, want %q", got, r.PostForm, want.Credential)
	}
}

func (h *scriptedHost) checkCall(want exchange, r *http.Request) {
	if got := r.Header.Get("Authorization"); got != "Bearer token" {
		h.t.Errorf("%s is authorized by %q", want.Request, got)
	}
	var body map[string]any
	_ = json.NewDecoder(r.Body).Decode(&body) // not every call has one
	for name, value := range want.Body {
		if !reflect.DeepEqual(body[name], value) {
			h.t.Errorf("%s is %#v, want %#v", name, body[name], value)
		}
	}
	key := cmp.Or(body["idempotency_key"], body["key"])
	if want.Key != "" && (key == nil || key == "" || (key == h.lastKey) != (want.Key == "same")) {
		h.t.Errorf("the key is %v after %v, want the %s one", key, h.lastKey, want.Key)
	}
	h.lastKey = key
}

func (h *scriptedHost) wantDone() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.left) > 0 {
		h.t.Errorf("the client never sent %v", h.left)
	}
}
