package webhook_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"assent/audit"
	"assent/server/servertest"
)

func TestAURLInAnEntryOfAnEarlierReleaseAppearsOnlyInTheExportThatVerifies(t *testing.T) {
	t.Parallel()
	const oldToken = "s3cr3t"
	siem := newReceiver(t, nil)
	h := newHost(t, withHooks(siem.wants("policy_loaded"), "auditors: [reviewer]\n"))
	settle(h)
	h.Must(pgx.BeginFunc(h.Ctx, h.DB, func(tx pgx.Tx) error {
		text := strings.ReplaceAll(`webhooks: [{url: "https://me:T@example.com/T?key=T", secret_env: S}]`, "T", oldToken)
		return h.Audit.Append(h.Ctx, tx, audit.Entry{Event: "policy_loaded", Actor: audit.System, PolicyText: text})
	}))
	sent := siem.await(h, 2)[1]
	if want := `webhooks: [{url: "https://example.com", secret_env: S}]`; sent.entry.PolicyText != want || !sent.Redacted {
		t.Errorf("the webhook got %s, with redacted %v", sent.Data, sent.Redacted)
	}

	auditor := h.Browser("reviewer")
	for page, shows := range map[string]string{
		"/web/log?outcome=host": "came into force", "/web/log/export.csv": "https://example.com", "/web/overview": "Overview",
	} {
		if _, body := auditor.Get(page); !strings.Contains(body, shows) || strings.Contains(body, oldToken) {
			t.Errorf("%s is:\n%s", page, body)
		}
	}
	if found, err := h.Audit.List(h.Ctx, audit.Filter{Text: oldToken}, "", 1); err != nil || len(found) > 0 {
		t.Errorf("a search for the token found %+v, %v", found, err)
	}

	var export bytes.Buffer
	h.Must(h.Audit.ExportJSONL(h.Ctx, &export, audit.Filter{}))
	_, err := audit.VerifyExport(&export, h.Audit.PublicKey(), audit.VerifyConfig{})
	h.Must(err)
}

func TestNoReplyGetsTheURLIntoAStoredErrorOrTheLog(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]string{
		"an echo":        "POST %s HTTP/1.1\r\n\r\n",
		"a broken line":  "HTTP/1.1 200 OK\r\n %s\r\n\r\n",
		"two lengths":    "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: %s\r\n\r\n",
		"two encodings":  "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nTransfer-Encoding: %s\r\n\r\n",
		"a bad redirect": "HTTP/1.1 307 Moved\r\nLocation: %s%%zz\r\nContent-Length: 0\r\n\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rec := newReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) {
				if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
					fmt.Fprintf(conn, reply, r.URL)
					_ = conn.Close()
				}
			})
			line := strings.NewReplacer("//", "//me:"+urlToken+"@", urlToken, urlToken+"?key="+urlToken).Replace(rec.wants("created"))
			h := newHost(t, withHooks(line))
			h.AskToPush("topic")
			wantNoURLInJobs(t, h)
		})
	}
}

func wantNoURLInJobs(t *testing.T, h *servertest.Host) {
	t.Helper()
	until(h, func() (failed bool) {
		h.Must(h.DB.QueryRow(h.Ctx, `SELECT EXISTS (SELECT FROM river_job WHERE queue = 'webhooks' AND errors IS NOT NULL)`).Scan(&failed))
		return failed
	})
	if jobs := jobsText(h); strings.Contains(jobs, urlToken) {
		t.Errorf("the jobs are %s", jobs)
	}
}
