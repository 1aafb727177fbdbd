package witness_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/audit"
	"assent/gate/login"
	"assent/gate/witness"
	"assent/internal/postgres"
	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// A laptop has a witness with a clock of its own, and reaches a real host through a proxy.
type laptop struct {
	witness.Witness
	t     *testing.T
	host  *servertest.Host
	login login.Login
	ahead time.Duration
	// answer, if set, replies to requests for a proof in the host's place.
	answer atomic.Pointer[http.HandlerFunc]
}

func newLaptop(t *testing.T) *laptop {
	t.Parallel()
	l := &laptop{t: t, host: servertest.New(t)}
	l.Witness = witness.Witness{Dir: filepath.Join(t.TempDir(), "witness"), Now: func() time.Time { return time.Now().Add(l.ahead) }}
	address, err := url.Parse(l.host.URL)
	l.host.Must(err)
	toHost := httputil.NewSingleHostReverseProxy(address)
	toHost.Transport = &http.Transport{DisableKeepAlives: true} // the host restarts
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answer := l.answer.Load(); answer != nil && r.URL.Path == "/api/audit/consistency" {
			(*answer)(w, r)
		} else {
			toHost.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	l.login = login.Login{URL: proxy.URL, ClientID: servertest.Caller, Secret: servertest.Secret}
	return l
}

func (l *laptop) answerWith(answer http.HandlerFunc) { l.answer.Store(&answer) }

func (l *laptop) replyWith(reply client.Consistency) {
	l.answerWith(func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(reply) })
}

// hostsReply is what the host says, with its last restore however old.
func (l *laptop) hostsReply(size int64) client.Consistency {
	l.t.Helper()
	reply, err := l.host.Client(servertest.Caller).Consistency(l.host.Ctx, size, time.Time{})
	l.host.Must(err)
	return reply
}

// check checks the log, and that these findings are then open.
func (l *laptop) check(want ...witness.Kind) (witness.Memory, []witness.Finding) {
	l.t.Helper()
	memory, err := l.Check(l.host.Ctx, l.login)
	l.host.Must(err)
	findings, err := l.Findings()
	l.host.Must(err)
	var got []witness.Kind
	for _, f := range findings {
		got = append(got, f.Kind)
	}
	if !slices.Equal(got, want) {
		l.t.Fatalf("found %q, want %q; unproven: %+v", got, want, memory.Unproven)
	}
	return memory, findings
}

// proven is check, for a host that must be found to have the checkpoint that it really has.
func (l *laptop) proven(want ...witness.Kind) (witness.Memory, []witness.Finding) {
	l.t.Helper()
	l.host.Must(l.host.Audit.Seal(l.host.Ctx))
	memory, findings := l.check(want...)
	if newest, err := l.host.Audit.Checkpoint(l.host.Ctx); err != nil || memory.Kept.Note != string(newest.Note) || memory.Unproven.Checks > 0 {
		l.t.Fatalf("remembers %+v, but the host has %s (%v)", memory, newest.Note, err)
	}
	return memory, findings
}

func (l *laptop) acknowledge() {
	l.t.Helper()
	_, err := l.Acknowledge(l.host.Ctx)
	l.host.Must(err)
}

// grow seals n more entries.
func (l *laptop) grow(n int) {
	l.t.Helper()
	h := l.host
	h.Must(pgx.BeginFunc(h.Ctx, h.DB, func(tx pgx.Tx) error {
		return h.Audit.Append(h.Ctx, tx, slices.Repeat([]audit.Entry{{Event: "signed_in", Actor: "developer", Person: "developer"}}, n)...)
	}))
	h.Must(h.Audit.Seal(h.Ctx))
}

func (l *laptop) backUp() string {
	l.t.Helper()
	file := filepath.Join(l.t.TempDir(), "backup")
	l.host.Must(l.host.Audit.Seal(l.host.Ctx))
	l.host.Must(server.Backup(l.host.Ctx, l.host.Config, file))
	return file
}

// restore does what assent restore does.
func (l *laptop) restore(backup string) {
	l.t.Helper()
	h := l.host
	h.Must(h.Close())
	h.Config.DatabaseURL = pgtest.URL(l.t)
	_, err := server.Restore(h.Ctx, h.Config, backup)
	h.Must(err)
	h.Start()
}

// rollBack loads a backup behind Assent's back. The host notices, unless its folder forgets too.
func (l *laptop) rollBack(backup string, folderForgets bool) {
	l.t.Helper()
	h := l.host
	h.Must(h.Close())
	h.Config.DatabaseURL = pgtest.URL(l.t)
	archive, err := os.Open(backup)
	h.Must(err)
	h.Must(errors.Join(postgres.Load(h.Ctx, h.Config.DatabaseURL, archive), archive.Close()))
	if folderForgets {
		h.Must(os.Remove(filepath.Join(h.Config.Data, "position.json")))
	}
	h.Start()
}
