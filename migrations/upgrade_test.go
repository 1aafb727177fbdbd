package migrations_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
	"assent/audit"
	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return text
}

func TestReleasedMigrationsAreNeverEdited(t *testing.T) {
	t.Parallel()
	names, err := filepath.Glob("*.sql")
	must(t, err)
	var sums strings.Builder
	for _, name := range names {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(read(t, name)), name)
	}
	if want := string(read(t, "testdata", "released.sha256")); sums.String() != want {
		t.Errorf("Undo any edit to a released file. For a new one, add its line to testdata/released.sha256.\nfound:\n%sreleased:\n%s", &sums, want)
	}
}

func TestEveryKeptRecordingOpensWhole(t *testing.T) {
	t.Parallel()
	dirs, err := filepath.Glob("testdata/schema*")
	if err != nil || len(dirs) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			opensWhole(t, dir)
		})
	}
}

// asIfJustMade moves on the times that would have run out since a recording was made.
var asIfJustMade = [][2]string{
	{"transactions", `expires_at = now() + '1h' WHERE outcome = 'pending'`},
	{"transactions", `progress = progress || jsonb_build_object('ended_at', now()) WHERE outcome = 'confirmed'`},
	{"grants", `expires_at = now() + '1h', terms = terms || jsonb_build_object('expires_at', now() + '1h')`},
	{"challenges", `expires_at = now() + '1h'`},
	{"sessions", `expires_at = now() + '1h'`},
}

// startOn starts today's host on a recording's database and keys.
func startOn(t *testing.T, dir string) (*servertest.Host, recording) {
	t.Helper()
	var r recording
	must(t, json.Unmarshal(read(t, dir, "recorded.json"), &r))
	cfg := server.Config{Data: t.TempDir(), DatabaseURL: pgtest.URL(t)}
	must(t, os.WriteFile(filepath.Join(cfg.Data, "keys.json"), read(t, dir, "keys.json"), 0o600))
	execute(t, cfg.DatabaseURL, string(read(t, dir, "dump.sql")))
	store, err := server.Open(t.Context(), cfg)
	must(t, err)
	must(t, store.Rows.Verify(t.Context(), store.DB)) // the recorded MACs, before any is made anew
	for _, change := range asIfJustMade {
		must(t, servertest.Rewrite(t.Context(), store, change[0], change[1]))
	}
	must(t, store.Close())
	return servertest.New(t, servertest.WithDatabase(cfg.DatabaseURL), servertest.WithPolicy(r.Policy), func(c *server.Config) { c.Data = cfg.Data }), r
}

func execute(t *testing.T, url, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	_, err = conn.Exec(t.Context(), sql)
	must(t, errors.Join(err, conn.Close(t.Context())))
}

func opensWhole(t *testing.T, dir string) {
	t.Helper()
	h, r := startOn(t, dir)
	r.wantResults(t, h)
	r.workGoesOn(t, h)
	approveFromChat(t, h)
	h.WantOutcome(r.Results["main"].ID, client.Confirmed, "")
	r.wantAccess(h)
	r.wantLog(t, h)
}

func (r *recording) wantResults(t *testing.T, h *servertest.Host) {
	t.Helper()
	for part, was := range r.Results {
		now := h.Result(was.ID)
		now.Audit = now.Audit[:min(len(now.Audit), len(was.Result.Audit))] // a job in the dump may have added to it
		if lasting(now) != lasting(was.Result) {
			t.Errorf("%s reads as\n%s\nand was\n%s", part, lasting(now), lasting(was.Result))
		}
		if now.Outcome == client.Confirmed {
			h.Must(h.Keys.Verify(client.ReceiptType, now.Receipt, &jwt.RegisteredClaims{}))
		}
	}
}

func (r *recording) wantAccess(h *servertest.Host) {
	_, loginErr := h.Identities.Authenticate(h.Ctx, r.LoginClient, r.LoginSecret)
	_, invitationErr := h.Identities.Challenge(h.Ctx, r.Invitation)
	_, sessionErr := h.Identities.Session(h.Ctx, r.Session)
	h.Must(errors.Join(loginErr, invitationErr, sessionErr))
}

func (r *recording) wantLog(t *testing.T, h *servertest.Host) {
	t.Helper()
	h.Must(h.Audit.Seal(h.Ctx))
	decisions := approval.NewLogCheck()
	report, err := h.Verify(h.Ctx, audit.VerifyConfig{Saved: strings.NewReader(r.Checkpoint)}, decisions)
	if err != nil || decisions.Checked < 4 || report.SavedSize == 0 || report.Entries <= report.SavedSize || h.Audit.PublicKey() != r.AuditKey {
		t.Errorf("the log does not go on from its checkpoint: %+v, %v", report, err)
	}
}

// lasting words the parts of a result that no release may change.
func lasting(r client.Result) string {
	text, _ := json.Marshal(client.Result{Outcome: r.Outcome, Reason: r.Reason, Note: r.Note, Receipt: r.Receipt, Audit: r.Audit})
	return string(text)
}

func (r *recording) workGoesOn(t *testing.T, h *servertest.Host) {
	t.Helper()
	agent := h.Client("agent")
	h.Must(agent.Consume(h.Ctx, r.Results["confirmed"].ID, pushTo("confirmed")))
	err := agent.Consume(h.Ctx, r.Results["consumed"].ID, pushTo("consumed"))
	if p, ok := errors.AsType[*client.Problem](err); !ok || p.Code != "already_consumed" {
		t.Errorf("a second use gave %v", err)
	}
	if got := h.Result(askToPush(h, "granting")).Outcome; got != client.Confirmed {
		t.Errorf("what the grant covers is %s", got)
	}
}

func approveFromChat(t *testing.T, h *servertest.Host) {
	t.Helper()
	reviewer := identity.Account{Channel: "telegram", ID: "1002", Person: "reviewer"}
	cards, err := h.Approvals.People.Waiting(h.Ctx, reviewer)
	if err != nil || len(cards) != 1 {
		t.Fatalf("the reviewer has %d cards waiting, %v", len(cards), err)
	}
	_, err = h.Approvals.People.Answer(h.Ctx, rules.Answer{Token: cards[0].Token, From: reviewer, Chat: reviewer.ID, Approve: true})
	h.Must(err)
}
