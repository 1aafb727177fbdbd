package migrations_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"assent/approval"
	"assent/approval/client"
	"assent/audit"
	"assent/internal/postgres"
	"assent/internal/postgres/pgtest"
	"assent/messenger/telegram/telegramsim"
	"assent/server"
	"assent/server/servertest"
)

const (
	firstRelease = "testdata/release1"
	urlToken     = "T0KEN-IN-THE-URL"
)

// A release is a recording made by the first release's own code, with its backup in place of a dump.
type release struct {
	recording
	// Webhook is where the policy's webhook was. It was down, so events wait for it.
	Webhook string
	// Card is the reviewer's, for the pending transaction.
	Card telegramsim.Message

	folder string
	events chan string // the bodies that the webhook gets now
}

// newRelease makes a data folder that has only the key file.
func newRelease(t *testing.T) *release {
	t.Helper()
	r := &release{folder: t.TempDir(), events: make(chan string, 100)}
	must(t, json.Unmarshal(read(t, firstRelease, "recorded.json"), r))
	must(t, os.Chmod(filepath.Dir(r.folder), 0o755)) // under root, Postgres runs as another user
	must(t, os.WriteFile(filepath.Join(r.folder, "keys.json"), read(t, firstRelease, "keys.json"), 0o600))
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.events <- string(body)
	}))
	t.Cleanup(hook.Close)
	r.Policy = strings.Replace(r.Policy, r.Webhook, hook.URL, 1)
	return r
}

// load fills a database as the release had it. A cluster's files would open only in one version of Postgres.
func (r *release) load(t *testing.T, url string) {
	t.Helper()
	backup, err := os.Open(filepath.Join(firstRelease, "assent.backup"))
	must(t, err)
	must(t, errors.Join(postgres.Load(t.Context(), url, backup), backup.Close()))
	for _, change := range asIfJustMade {
		execute(t, url, `UPDATE `+change[0]+` SET `+change[1])
	}
}

func (r *release) serve(t *testing.T, databaseURL string) *servertest.Host {
	t.Helper()
	h := servertest.New(t)
	h.Restart(servertest.WithPolicy(r.Policy), servertest.WithDatabase(databaseURL), func(c *server.Config) {
		c.Data, c.Throwaway, c.Offline = r.folder, true, true
		c.Secret = func(variable string) (string, error) {
			if variable == "HOOK_SECRET" {
				return "whsec_YSB0ZXN0J3Mga2V5LCB0aGlydHktdHdvIGJ5dGVzLiE=", nil
			}
			return servertest.Secret, nil
		}
	})
	return h
}

// wantEvent waits for the webhook to hear of text, and checks that nothing before it has the old token.
func (r *release) wantEvent(t *testing.T, h *servertest.Host, text string) {
	t.Helper()
	for body := ""; !strings.Contains(body, text); {
		select {
		case body = <-r.events:
			if strings.Contains(body, urlToken) {
				t.Errorf("an event has the token: %s", body)
			}
		case <-h.Ctx.Done():
			t.Fatalf("the webhook never heard of %s", text)
		}
	}
}

func TestTheFirstReleasesDataFolderOpensWhole(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	cluster, err := postgres.Start(t.Context(), postgres.Config{Dir: r.folder, Throwaway: true, Offline: true})
	must(t, err)
	r.load(t, cluster.URL())
	must(t, cluster.Close())

	h := r.serve(t, "")
	r.wantResults(t, h)
	if review, err := h.Approvals.Operator.Review(h.Ctx, r.Results["declined"].ID); err != nil || review.Fault != "" || review.Row.Logged != len(review.Entries) {
		t.Errorf("a transaction should count its entries, and is %+v: %v", review, err)
	}
	r.workGoesOn(t, h)
	_, err = h.Phone("reviewer").Tap(h.Ctx, r.Card, "Approve")
	h.Must(err)
	h.WantOutcome(r.Results["main"].ID, client.Confirmed, "")
	r.wantEvent(t, h, r.Results["main"].ID)
	r.wantAccess(h)
	r.wantLog(t, h)
	var leaks int
	if h.Must(h.DB.QueryRow(h.Ctx, `SELECT count(*) FROM policies WHERE position($1 IN text) > 0`, []byte(urlToken)).Scan(&leaks)); leaks > 0 {
		t.Errorf("%d stored policies still have the webhook's token", leaks)
	}
}

func TestTheFirstReleasesBackupRestores(t *testing.T) {
	t.Parallel()
	r, url := newRelease(t), pgtest.URL(t)
	recovered, err := server.Restore(t.Context(), server.Config{Data: r.folder, DatabaseURL: url}, filepath.Join(firstRelease, "assent.backup"))
	must(t, err)
	h := r.serve(t, url)
	if confirmed, err := h.Identities.Confirm(h.Ctx); err != nil || len(confirmed) != 7 || len(recovered.Unconfirmed) != 7 {
		t.Fatalf("four accounts and three secrets should have waited; confirmed %v of %v: %v", confirmed, recovered.Unconfirmed, err)
	}
	_, err = h.Identities.Authenticate(h.Ctx, r.LoginClient, r.LoginSecret)
	h.Must(err)
	h.WantOutcome(r.Results["declined"].ID, client.Declined, client.Denied)

	_, err = h.Phone("reviewer").Tap(h.Ctx, r.Card, "Approve")
	h.Must(err)
	if got := h.Result(r.Results["main"].ID).Outcome; got != client.Failed && got != client.Expired { // by the backup's age
		t.Errorf("what was pending is %s", got)
	}
	id := askToPush(h, "granting")
	h.Phone("developer").NextCard().Tap("Approve")
	r.wantEvent(t, h, id)
	r.wantLog(t, h)
}

func TestNoUpgradeRunsBesideTheOlderRelease(t *testing.T) {
	t.Parallel()
	r, url := newRelease(t), pgtest.URL(t)
	r.load(t, url)
	older, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer older.Close(t.Context())
	_, err = older.Exec(t.Context(), `SELECT pg_advisory_lock_shared(hashtextextended('assent restore', 0))`) // as each of its connections does
	must(t, err)
	if _, err := server.Open(t.Context(), server.Config{Data: r.folder, DatabaseURL: url}); err == nil || !strings.Contains(err.Error(), "stop every replica") {
		t.Fatalf("opening gave %v", err)
	}
	var schema int
	if must(t, older.QueryRow(t.Context(), `SELECT max(version_id) FROM goose_db_version`).Scan(&schema)); schema != 6 {
		t.Errorf("the schema is now %d", schema)
	}
}

func TestRowsAreSignedOnlyOnce(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	for _, want := range []string{"", "signed them before"} {
		url := pgtest.URL(t)
		r.load(t, url)
		store, err := server.Open(t.Context(), server.Config{Data: r.folder, DatabaseURL: url})
		if want == "" {
			must(t, err)
			must(t, errors.Join(store.Close(), os.Remove(filepath.Join(r.folder, "position.json")))) // the key file alone must do
		} else if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("a database that went back to the older schema gave %v", err)
		}
	}
}

func TestTheFirstReleasesLogIsRedactedAndItsKeysRevoked(t *testing.T) {
	t.Parallel()
	r, url := newRelease(t), pgtest.URL(t)
	r.load(t, url)
	h := r.serve(t, url)
	exported := func() string {
		var export strings.Builder
		h.Must(h.Audit.ExportJSONL(h.Ctx, &export, audit.Filter{}))
		return export.String()
	}
	if !strings.Contains(exported(), urlToken) {
		t.Fatal("the release's log has no token to erase")
	}
	for _, redaction := range []server.Redaction{{Policies: true}, {Transaction: r.Results["declined"].ID}} {
		if done, err := h.Redact(h.Ctx, redaction); err != nil || done.Entries == 0 {
			t.Fatalf("%+v did %+v (error: %v)", redaction, done, err)
		}
	}
	h.Must(h.Close())
	_, err := server.Revoke(h.Ctx, h.Config)
	h.Must(err)
	h.Start()
	if strings.Contains(exported(), urlToken) {
		t.Error("the log still has the token")
	}
	_, err = h.Verify(h.Ctx, audit.VerifyConfig{Saved: strings.NewReader(r.Checkpoint)}, approval.NewLogCheck())
	h.Must(err)
}
