//go:build chaos && linux

package chaos

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"
	"github.com/jackc/pgx/v5"

	"assent/approval/client"
)

var (
	crashes = flag.Int("crashes", 1, "how often the test of recovery deals each kind of crash")
	outage  = flag.Duration("outage", time.Second, "how long what it crashes stays down")
)

const (
	// burst is how many requests are under way at each crash, to four people.
	burst = 12
	// lag is how long each outside service takes, so that a crash finds jobs running.
	lag = 100 * time.Millisecond
)

// TestRecovery reports how long after a host is ready again its last card, letter and webhook event
// has gone out. It fails only if one never does.
func TestRecovery(t *testing.T) {
	for _, f := range []struct {
		fault
		replicas int
	}{
		{fault{"kill -9", injection.killReplica}, 1},
		{fault{"Postgres crash", injection.restartPostgres}, 1},
		{fault{"Postgres crash, three replicas", injection.restartPostgres}, 3},
	} {
		t.Run(f.name, func(t *testing.T) {
			s, out := newOutboundSite(t, f.replicas)
			var took []time.Duration
			for range *crashes {
				out.keepBusy(t, s)
				must(t, f.strike(injection{s, &s.replicas[0], *outage}, t.Context()))
				if !eventually(t.Context(), time.Minute, s.replicas[0].ready) {
					t.Fatal("the replica is not ready again")
				}
				took = append(took, s.timeToDrain(t))
			}
			slices.Sort(took)
			want, cards := int64(*crashes*burst), int64(len(s.telegram.Calls("sendMessage")))
			t.Logf("from ready to the last delivery: median %s, longest %s", took[len(took)/2], took[len(took)-1])
			t.Logf("%d requests led to %d cards, %d letters and %d events", want, cards, out.letters.Load(), out.events.Load())
			if min(cards, out.letters.Load(), out.events.Load()) < want {
				t.Error("something was never delivered")
			}
		})
	}
}

// outbound plays a slow mail server, webhook and Telegram.
type outbound struct {
	letters, events atomic.Int64
	receiving       atomic.Int64 // cards
}

func newOutboundSite(t *testing.T, replicas int) (*deployment, *outbound) {
	t.Helper()
	s, out := newDeployment(t), &outbound{}
	web := httptest.NewServer(out.handler(s.telegram))
	t.Cleanup(web.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	mail := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return out, nil }))
	go func() { _ = mail.Serve(listener) }()
	t.Cleanup(func() {
		for i := range s.replicas { // or a long poll would keep the web server from closing
			must(t, s.replicas[i].kill())
		}
		_ = mail.Close()
	})

	for i := range s.replicas {
		must(t, s.replicas[i].process.Process.Signal(os.Interrupt))
		must(t, s.replicas[i].process.Wait())
		s.replicas[i].process = nil
	}
	s.telegram.url = web.URL
	s.env = []string{"SMTP_URL=smtp://" + listener.Addr().String(), "ASSENT_MAIL_FROM=assent@example.com", "HOOK_SECRET=whsec_" + strings.Repeat("A", 44)}
	must(t, os.WriteFile(s.path("policy.yaml"), []byte(outboundPolicy(web.URL+"/hook")), 0o600))
	for i := range replicas {
		must(t, s.start(t.Context(), &s.replicas[i]))
	}
	return s, out
}

func outboundPolicy(hook string) string {
	var people, actions strings.Builder
	for team := range 4 {
		fmt.Fprintf(&people, "  %s: {telegram: %d, email: %[1]s@example.com}\n", person(team, 0), account(team, 0))
		fmt.Fprintf(&actions, "  ask%d: {channels: [telegram, email], ttl: 30m, max_ttl: 30m, wordings: {en: [\"Go?\"]}, steps: [{name: one, approvers: [%s]}]}\n", team, person(team, 0))
	}
	return fmt.Sprintf("people:\n%sclients:\n  agent: {secret_env: AGENT_SECRET, actions: [ask0, ask1, ask2, ask3]}\nactions:\n%s"+
		"webhooks:\n  - {url: %q, secret_env: HOOK_SECRET, events: [created]}\n", &people, &actions, hook)
}

func (o *outbound) handler(telegram http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hook" {
			pause(r.Context(), lag)
			o.events.Add(1)
			return
		}
		if strings.HasSuffix(r.URL.Path, "/sendMessage") {
			o.receiving.Add(1)
			defer o.receiving.Add(-1)
			pause(r.Context(), lag)
		}
		telegram.ServeHTTP(w, r)
	}
}

func (*outbound) Mail(string, *smtp.MailOptions) error { return nil }
func (*outbound) Rcpt(string, *smtp.RcptOptions) error { return nil }
func (*outbound) Reset()                               {}
func (*outbound) Logout() error                        { return nil }

func (o *outbound) Data(r io.Reader) error {
	pause(context.Background(), lag)
	o.letters.Add(1)
	_, err := io.Copy(io.Discard, r)
	return err
}

// keepBusy makes a burst of requests, and returns while a card is on its way.
func (o *outbound) keepBusy(t *testing.T, s *deployment) {
	t.Helper()
	c, err := client.New(client.Config{URL: "http://" + s.replicas[0].address, ID: "agent", Secret: s.secret()})
	must(t, err)
	for i := range burst {
		_, err := c.Create(t.Context(), client.Request{ActionType: fmt.Sprint("ask", i%4)})
		must(t, err)
	}
	eventually(t.Context(), time.Second, func() bool { return o.receiving.Load() > 0 })
}

// timeToDrain waits until every entry is sealed, which queues its event, and every job is done.
func (s *deployment) timeToDrain(t *testing.T) time.Duration {
	t.Helper()
	began := time.Now()
	db, err := pgx.Connect(t.Context(), s.cluster.URL())
	must(t, err)
	defer db.Close(t.Context())
	var left []string
	if !eventually(t.Context(), settleWithin, func() bool {
		left = query(t, db, pgx.RowTo[string], `SELECT DISTINCT kind || ' ' || state FROM river_job WHERE finalized_at IS NULL
			UNION ALL SELECT 'unsealed' FROM audit_unsealed JOIN audit_entries ON id = entry_id WHERE event = 'created'`)
		return len(left) == 0
	}) {
		t.Fatalf("still left after %s: %q", settleWithin, left)
	}
	return time.Since(began).Round(100 * time.Millisecond)
}
