package webhook_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"assent/audit"
	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	secret   = "whsec_YSB0ZXN0J3Mga2V5LCB0aGlydHktdHdvIGJ5dGVzLiE="
	urlToken = "T0KEN-IN-THE-URL"
)

// An event is one request that a receiver got.
type event struct {
	Type      string
	Timestamp time.Time
	Data      json.RawMessage
	Redacted  bool
	Link      string

	id      string
	entry   audit.Entry
	arrived time.Time
}

// A receiver fails its test on any request that the Standard Webhooks library does not verify.
type receiver struct {
	*httptest.Server
	mu     sync.Mutex
	events []event
}

// newReceiver has reply, if it is set, answer the nth request, from 1.
func newReceiver(t *testing.T, reply func(n int, w http.ResponseWriter, r *http.Request)) *receiver {
	t.Helper()
	verifier, err := standard.NewWebhook(secret)
	if err != nil {
		t.Fatal(err)
	}
	rec := &receiver{}
	rec.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the host is closing
		}
		e := event{id: r.Header.Get("webhook-id"), arrived: time.Now()}
		if err := verifier.Verify(body, r.Header); err != nil || json.Unmarshal(body, &e) != nil || r.URL.Path != "/"+urlToken {
			t.Errorf("%s %s with %q is no signed event: %v", r.Method, r.URL, body, err)
		}
		_ = json.Unmarshal(e.Data, &e.entry) // a checkpoint is no entry
		rec.mu.Lock()
		rec.events = append(rec.events, e)
		n := len(rec.events)
		rec.mu.Unlock()
		if reply != nil {
			reply(n, w, r)
		}
	}))
	t.Cleanup(rec.Close)
	return rec
}

// wants returns the receiver's line in the policy.
func (r *receiver) wants(events ...string) string {
	line := fmt.Sprintf(`  - {url: "%s/%s", secret_env: HOOK_SECRET`, r.URL, urlToken)
	if len(events) > 0 {
		line += ", events: [" + strings.Join(events, ", ") + "]"
	}
	return line + "}\n"
}

func (r *receiver) got() []event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// await returns what has arrived, once that is at least n events.
func (r *receiver) await(h *servertest.Host, n int) []event {
	until(h, func() bool { return len(r.got()) >= n })
	return r.got()
}

func until(h *servertest.Host, done func() bool) {
	for tick := time.Tick(20 * time.Millisecond); !done(); <-tick {
		h.Must(h.Ctx.Err())
	}
}

// settle waits until all that is in the log has been delivered or dropped.
func settle(h *servertest.Host) {
	until(h, func() (idle bool) {
		h.Must(h.DB.QueryRow(h.Ctx, `SELECT (SELECT position FROM webhook_cursor) = (SELECT count(*) FROM audit_entries)
			AND NOT EXISTS (SELECT FROM river_job WHERE queue = 'webhooks' AND finalized_at IS NULL)`).Scan(&idle))
		return idle
	})
}

func withHooks(lines ...string) servertest.Option {
	return servertest.WithPolicy(servertest.Policy + "\nwebhooks:\n" + strings.Join(lines, ""))
}

func withSecret(value string) servertest.Option {
	return func(c *server.Config) {
		c.Secret = func(variable string) (string, error) {
			if variable == "HOOK_SECRET" {
				return value, nil
			}
			return servertest.Secret, nil
		}
	}
}

// newHost also checks that neither URL nor secret is logged.
func newHost(t *testing.T, options ...servertest.Option) *servertest.Host {
	t.Helper()
	h := servertest.New(t, append([]servertest.Option{withSecret(secret)}, options...)...)
	t.Cleanup(func() {
		if log := h.Log(); strings.Contains(log, urlToken) || strings.Contains(log, secret) {
			t.Errorf("the log contains a secret:\n%s", log)
		}
	})
	return h
}

func jobsText(h *servertest.Host) (text string) {
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT coalesce(string_agg(j::text, ''), '') FROM river_job j`).Scan(&text))
	return text
}
