package webhook_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"assent/server/servertest"
)

func refuseAll(_ int, w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusServiceUnavailable)
}

// hostWithBacklog has a `created` event that waits for a webhook that refuses it.
func hostWithBacklog(t *testing.T, hooks ...string) *servertest.Host {
	t.Helper()
	h := newHost(t, withHooks(hooks...))
	h.AskToPush("topic")
	until(h, func() bool { return strings.Contains(jobsText(h), "HTTP 503") })
	return h
}

func wantDropped(t *testing.T, h *servertest.Host, pattern string) {
	t.Helper()
	var records []string
	for _, e := range h.Entries("") {
		if e.Event == "webhook_dropped" {
			records = append(records, e.Reason+": "+e.Note)
		}
	}
	if got := strings.Join(records, "\n"); !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
		t.Errorf("the audit log records %q as dropped, want %q", got, pattern)
	}
}

func TestWaitingEventsFollowAWebhookToItsNewURL(t *testing.T) {
	t.Parallel()
	for _, byVariable := range []bool{false, true} {
		old, sibling, moved := newReceiver(t, refuseAll), newReceiver(t, nil), newReceiver(t, nil)
		h := hostWithBacklog(t, old.wants("created"), sibling.wants("created"))
		until(h, func() bool { return strings.Contains(jobsText(h), "completed") && len(sibling.got()) > 0 })
		line := moved.wants("created")
		if byVariable {
			line = strings.Replace(hookByVariable, "policy_loaded", "created", 1)
		}
		h.Restart(withHooks(sibling.wants("created"), line), withURL(moved.URL+"/"+urlToken))
		settle(h)
		if got := moved.got(); len(got) != 1 || got[0].id != old.got()[0].id || len(sibling.got()) != 1 {
			t.Errorf("the new address got %+v, and the other webhook %+v", got, sibling.got())
		}
		wantDropped(t, h, "")
	}
}

func TestWhatWaitedForAWebhookThatLeftThePolicyIsRecordedAsDropped(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]*strings.Replacer{
		"removed":                strings.NewReplacer("- ", "# "),
		"another URL and secret": strings.NewReplacer(urlToken, urlToken+"?v=2", "HOOK_SECRET", "OTHER_SECRET"),
		"another event":          strings.NewReplacer("created", "denied"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rec, sibling := newReceiver(t, refuseAll), newReceiver(t, nil)
			h := hostWithBacklog(t, rec.wants("created"), sibling.wants("created"))
			h.Restart(withHooks(edit.Replace(rec.wants("created")), sibling.wants("created")))
			before := len(rec.got())
			settle(h)
			if len(rec.got()) != before {
				t.Errorf("got %+v", rec.got()[before:])
			}
			wantDropped(t, h, `removed: created at position \d+, for the webhook with secret_env HOOK_SECRET`)
		})
	}
}

func TestGivingUpIsRecordedAndTheRecordsDoNotFeedThemselves(t *testing.T) {
	t.Parallel()
	h := newHost(t, withHooks(newReceiver(t, refuseAll).wants()))
	entries := len(h.Entries(""))
	until(h, func() (idle bool) { // makes each attempt the last, and due
		h.Must(h.DB.QueryRow(h.Ctx, `WITH hurried AS (UPDATE river_job SET max_attempts = attempt + 1, scheduled_at = now()
				WHERE queue = 'webhooks' AND state IN ('available', 'retryable', 'scheduled'))
			SELECT (SELECT position FROM webhook_cursor) = (SELECT count(*) FROM audit_entries)
				AND NOT EXISTS (SELECT FROM river_job WHERE queue = 'webhooks' AND finalized_at IS NULL)`).Scan(&idle))
		return idle
	})
	wantDropped(t, h, strings.Repeat(`unreachable: \w+ at position \d+, for the webhook with secret_env HOOK_SECRET\n?`, entries))
}
