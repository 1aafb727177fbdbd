package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/audit"
	"assent/server/servertest"
)

func grantingHost(t *testing.T) *servertest.Host {
	t.Helper()
	t.Parallel()
	return servertest.New(t, servertest.WithInbox(), servertest.WithoutBot(), servertest.WithPushGrant())
}

// askUnforced asks for a push that a grant can cover.
func askUnforced(h *servertest.Host, branch string) string {
	return h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": branch, "force": "false"}}).TransactionID
}

func wantInPage(t *testing.T, b *servertest.Browser, page string, texts ...string) string {
	t.Helper()
	_, body := b.Get(page)
	for _, text := range texts {
		if !strings.Contains(body, text) {
			t.Fatalf("%s lacks %q:\n%s", page, text, body)
		}
	}
	return body
}

func TestAGrantIsGivenUsedAndRevokedInTheBrowser(t *testing.T) {
	h := grantingHost(t)
	const branch, shown = "<b>topic", "&lt;b&gt;topic"
	developer, reviewer := h.Browser("developer"), h.Browser("reviewer")
	wantInPage(t, developer, "/web/grants", "No grant is in force")
	first := askUnforced(h, branch)
	wantInPage(t, developer, "/web/inbox", ">Approve for 30 min<", "also covers")
	developer.Post("/web/inbox/answer", formOf(t, developer, "/web/inbox", "grant"))
	h.WantOutcome(first, client.Confirmed, "")

	second := askUnforced(h, branch)
	h.WantEvents(second, "created", "granted", "confirmed")
	wantInPage(t, developer, "/web/transactions/"+second, "Nobody was asked")

	page := wantInPage(t, developer, "/web/grants", "1 in force", shown, first)
	form := url.Values{"grant": {regexp.MustCompile(`name="grant" value="(\w+)"`).FindStringSubmatch(page)[1]}}
	wantInPage(t, reviewer, "/web/grants", "No grant is in force")
	if status, _ := reviewer.Post("/web/grants/revoke", form); status != http.StatusNotFound {
		t.Errorf("revoking someone else's grant gives %d", status)
	}
	if status, _ := developer.Post("/web/grants/revoke", url.Values{"grant": form["grant"], "csrf": {"stale"}}); status != http.StatusForbidden {
		t.Errorf("a stale form gives %d", status)
	}
	if status, _ := developer.Post("/web/grants/revoke", url.Values{"grant": {"\x00\xff"}}); status != http.StatusNotFound {
		t.Errorf("a spoilt id gives %d", status)
	}
	if _, body := developer.Post("/web/grants/revoke", form); !strings.Contains(body, "is revoked") || strings.Contains(body, shown) {
		t.Fatalf("revoking gives:\n%s", body)
	}
	sees(t, http.StatusOK, "is revoked")(developer.Post("/web/grants/revoke", form)) // a double tap
	wantInPage(t, developer, "/web/transactions/"+first, "was ended by developer")
	h.WantEvents(askUnforced(h, branch), "created", "step_started")
}

func TestRevokingAGrantEndsAllThatCoverTheSameRequests(t *testing.T) {
	h := grantingHost(t)
	developer := h.Browser("developer")
	for _, branch := range []string{"topic", "topic", "other"} {
		askUnforced(h, branch)
	}
	for range 3 {
		answer(developer, formOf(t, developer, "/web/inbox", "grant"))
	}
	page := wantInPage(t, developer, "/web/grants", "3 in force")
	form := url.Values{"grant": {regexp.MustCompile(`name="grant" value="(\w+)"`).FindStringSubmatch(page)[1]}}
	sees(t, http.StatusOK, "and so is another", "1 in force")(developer.Post("/web/grants/revoke", form))
	h.WantEvents(askUnforced(h, "topic"), "created", "step_started")
	h.WantEvents(askUnforced(h, "other"), "created", "granted", "confirmed")
}

func TestAGrantIsNoAnswerOfNoTime(t *testing.T) {
	h := grantingHost(t)
	developer := h.Browser("developer")
	askUnforced(h, "topic")
	answer(developer, formOf(t, developer, "/web/inbox", "grant"))
	askUnforced(h, "topic")
	askUnforced(h, "topic")
	if o, err := h.Audit.Overview(h.Ctx, audit.Filter{}); err != nil || o.Waits[0] != 1 || o.MedianWait == 0 {
		t.Errorf("the waits are %v, with the median %s: %v", o.Waits, o.MedianWait, err)
	}
}

func TestAPlainApprovalGrantsNothing(t *testing.T) {
	h := grantingHost(t)
	developer := h.Browser("developer")
	id := askUnforced(h, "topic")
	developer.Post("/web/inbox/answer", formOf(t, developer, "/web/inbox", "approve"))
	h.WantOutcome(id, client.Confirmed, "")
	wantInPage(t, developer, "/web/grants", "No grant is in force")

	h.Ask(client.Request{ActionType: "spend", SlotValues: client.Slots{"cost_usd": "1"}})
	if page := wantInPage(t, developer, "/web/inbox", "1 waiting"); strings.Contains(page, "Approve for") {
		t.Errorf("an action with no grant offers one:\n%s", page)
	}
}
