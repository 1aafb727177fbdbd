package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/audit"
	"assent/server/servertest"
)

func tamper(h *servertest.Host, sql string) {
	_, err := h.DB.Exec(h.Ctx, `SET LOCAL session_replication_role = replica; `+sql)
	h.Must(err)
}

func denied(h *servertest.Host) string {
	id := h.AskToPush("topic")
	h.WaitForEvent(id, "delivered", 1)
	h.Phone("developer").NextCard().Tap("Deny")
	h.Must(h.Audit.Seal(h.Ctx))
	return id
}

func TestAnyChangeToATransactionsEntriesIsSaidFirst(t *testing.T) {
	t.Parallel()
	h := reviewed(t)
	auditor, requester := h.Browser("manager"), h.Browser("developer")
	changes := map[string]string{} // by transaction
	for _, change := range []string{
		`DELETE FROM audit_entries`,
		`UPDATE audit_entries SET transaction_id = 'other'`,
		`UPDATE audit_entries SET id = DEFAULT`,
		`UPDATE audit_entries SET body = 'no\012JSON\377'`,
		`UPDATE audit_entries SET body = convert_to(replace(convert_from(body, 'UTF8'), 'developer', 'reviewer'), 'UTF8')`,
		`UPDATE audit_entries SET at = 'infinity'`,
	} {
		for _, event := range []string{"created", "step_started", "delivered", "denied", "declined"} {
			id := denied(h)
			changes[id] = change + ` WHERE transaction_id = '` + id + `' AND event = '` + event + `'`
		}
	}
	// A host that misses one of its newest entries concludes that the database went back in time.
	record(h, slices.Repeat([]audit.Entry{{Event: "later"}}, 40)...)
	h.Restart()

	for id, change := range changes {
		shows(t, auditor, "/web/transactions/"+id, http.StatusOK, ">sealed<", "!proof of this record fails")
		tamper(h, change)
		for _, b := range []*servertest.Browser{auditor, requester} {
			page := shows(t, b, "/web/transactions/"+id, http.StatusOK, "!>sealed<", "declined: denied", "wants to push topic")
			if before, _, _ := strings.Cut(page, "<h1>"); !strings.Contains(before, "proof of this record fails") {
				t.Errorf("after %s, the page begins:\n%s", change, before)
			}
		}
		h.WantOutcome(id, client.Declined, client.Denied)
	}
	shows(t, auditor, "/web/log?outcome=declined", http.StatusOK, "tag altered", "!tag pending")
	shows(t, auditor, "/web/log/export.csv", http.StatusOK, "entries are missing", "!,pending,")
}

func TestAnEntryThatIsNoLongerJSONIsMarkedAndNamed(t *testing.T) {
	t.Parallel()
	h := reviewed(t)
	id := denied(h)
	tamper(h, `UPDATE audit_entries SET body = 'no\012JSON' WHERE event IN ('denied', 'policy_loaded')`)
	auditor := h.Browser("manager")
	shows(t, auditor, "/web/transactions/"+id, http.StatusOK, "of the log is not as the host wrote it")
	if page := shows(t, auditor, "/web/log", http.StatusOK); strings.Count(page, "tag altered") != 2 {
		t.Errorf("two rows should be marked in:\n%s", page)
	}
	shows(t, auditor, "/web/log/export.csv", http.StatusOK, "of audit_entries is not as the host wrote it", "declined")
	for _, export := range []string{"/web/log/export.jsonl", "/web/transactions/" + id + "/evidence.jsonl"} {
		file := shows(t, auditor, export, http.StatusOK, `{"event":"altered","row":`)
		if _, err := audit.VerifyExport(strings.NewReader(file), h.Audit.PublicKey(), audit.VerifyConfig{}); err == nil || !strings.Contains(err.Error(), "was edited") {
			t.Errorf("verifying %s gives %v", export, err)
		}
	}
}

func TestAStoppedSealerIsWarnedOf(t *testing.T) {
	t.Parallel()
	h := reviewed(t)
	auditor, requester, id := h.Browser("manager"), h.Browser("developer"), denied(h)
	shows(t, auditor, "/web/log", http.StatusOK, "!has not been sealed")

	sealer, err := h.DB.Begin(h.Ctx)
	h.Must(err)
	defer func() { h.Must(sealer.Rollback(h.Ctx)) }()
	_, err = sealer.Exec(h.Ctx, `SELECT pg_advisory_xact_lock($1)`, 0x7365616c6572)
	h.Must(err)
	record(h, audit.Entry{Event: "refused", Transaction: id, Time: time.Now().Add(-time.Minute)})
	shows(t, auditor, "/web/log", http.StatusOK, "has not been sealed since")
	shows(t, requester, "/web/transactions/"+id, http.StatusOK, "the rest are overdue", "!within a second")
}
