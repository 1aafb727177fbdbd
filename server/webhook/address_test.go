package webhook_test

import (
	"net/http"
	"strings"
	"testing"

	"assent/server"
	"assent/server/servertest"
)

const hookByVariable = "  - {url_env: HOOK_URL, secret_env: HOOK_SECRET, events: [policy_loaded]}\n"

func withURL(value string) servertest.Option {
	return func(c *server.Config) {
		others := c.Secret
		c.Secret = func(variable string) (string, error) {
			if variable == "HOOK_URL" {
				return value, nil
			}
			return others(variable)
		}
	}
}

func TestAURLFromAVariableIsStoredNowhereAndMayChange(t *testing.T) {
	t.Parallel()
	old := newReceiver(t, func(_ int, w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.String(), http.StatusGone) })
	h := newHost(t, withHooks(hookByVariable), withURL(old.URL+"/"+urlToken+"?key="+urlToken))
	refused := old.await(h, 1)[0]
	until(h, func() bool { return strings.Contains(jobsText(h), "HTTP 410") })

	moved := newReceiver(t, nil)
	h.Restart(withURL(moved.URL + "/" + urlToken))
	if got := moved.await(h, 1)[0]; got.id != refused.id || !strings.Contains(string(got.Data), "HOOK_URL") {
		t.Errorf("after %s came %s with %s", refused.id, got.id, got.Data)
	}
	var entries string
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT string_agg(convert_from(body, 'UTF8'), '') FROM audit_entries`).Scan(&entries))
	if stored := entries + jobsText(h); strings.Contains(stored, urlToken) {
		t.Errorf("the URL is in %s", stored)
	}
}

func TestEventsWaitUntilTheURLIsRight(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ value, complaint string }{
		"unset":     {"", "HOOK_URL is not set"},
		"no scheme": {"127.0.0.1/" + urlToken, "HOOK_URL is not a web address"},
		"malformed": {"http://127.0.0.1:" + urlToken, "HOOK_URL is not a web address"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, withHooks(hookByVariable), withURL(c.value))
			until(h, func() bool {
				return strings.Contains(h.Log(), c.complaint) && strings.Contains(jobsText(h), c.complaint)
			})
			if jobs := jobsText(h); strings.Contains(jobs, urlToken) {
				t.Errorf("the jobs are %s", jobs)
			}
			rec := newReceiver(t, nil)
			h.Restart(withURL(rec.URL + "/" + urlToken))
			rec.await(h, 1)
		})
	}
}
