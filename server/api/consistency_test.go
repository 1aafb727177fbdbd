package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"assent/audit"
	"assent/server/servertest"
)

func TestConsistencyShowsNoEntryButARestore(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, servertest.Caller)
	h.Must(pgx.BeginFunc(h.Ctx, h.DB, func(tx pgx.Tx) error {
		return h.Audit.Append(h.Ctx, tx, audit.Entry{Event: "restored", Actor: audit.System}, audit.Entry{Event: "signed_in", Actor: "developer"})
	}))
	h.Must(h.Audit.Seal(h.Ctx))
	for query, restore := range map[string]bool{"": true, "size=1": true, "size=9223372036854775807": true, "since=2999-01-01T00:00:00.5Z": false} {
		if body := agent.get("/api/audit/consistency?" + query).want(http.StatusOK).body; strings.Contains(body, `"restore"`) != restore {
			t.Errorf("%s: got %s", query, body)
		}
	}
	for _, query := range []string{"size=-1", "size=x", "size=9223372036854775808", "since=monday"} {
		agent.get("/api/audit/consistency?"+query).wantError(400, "request_malformed")
	}

	_, err := h.DB.Exec(h.Ctx, `ALTER TABLE audit_entries DISABLE TRIGGER append_only; UPDATE audit_entries SET event = 'restored' WHERE event = 'signed_in'`)
	h.Must(err)
	agent.get("/api/audit/consistency").wantError(500, "internal_error")
}
