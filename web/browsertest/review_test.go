//go:build browser

package browsertest_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"assent/approval/client"
	"assent/server/servertest"
)

func TestAnAuditorFiltersOpensAndExports(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	approved := h.AskToPush("invoices")
	h.Phone("developer").NextCard().Tap("Approve")
	h.WantOutcome(approved, client.Confirmed, "")
	other := h.AskToPush("coupons")

	b := signIn(t, h, "manager")
	b.wantText("push invoices", "push coupons")
	b.do(chromedp.SendKeys(chromedp.CSS("input[type=search]"), "invoices"))
	b.navigate(chromedp.KeyEvent(kb.Enter))
	b.wantNoText("coupons")
	if address := run(b, chromedp.Location()); !strings.Contains(address, "q=invoices") {
		t.Errorf("the filter is not in the address %s", address)
	}
	for _, format := range []string{"Export CSV", "Export JSON Lines"} {
		if file := b.download(format); !strings.Contains(file, approved) || strings.Contains(file, other) {
			t.Errorf("%s does not follow the filter:\n%s", format, file)
		}
	}

	b.press("push invoices")
	b.wantText(approved, "confirmed", "Timeline", "were just checked")
	if file := b.download("Download evidence"); !strings.Contains(file, approved) {
		t.Errorf("the evidence is:\n%s", file)
	}
	b.press("Sign out")
	b.open("/web/transactions/" + approved)
	b.wantText("Sign in")
	b.wantNoText("invoices")
}

func TestOthersCannotReachATransaction(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	theirs := h.AskToPush("invoices")
	h.Ask(client.Request{ActionType: "deploy"})

	b := signIn(t, h, "translator")
	b.wantText("Deploy the release?")
	b.wantNoText("invoices")
	if file := b.download("Export CSV"); strings.Contains(file, theirs) || !strings.Contains(file, "Deploy") {
		t.Errorf("the export is:\n%s", file)
	}
	for _, page := range []string{"/web/transactions/" + theirs, "/web/transactions/" + theirs + "/evidence.jsonl"} {
		if status := b.open(page); status != http.StatusNotFound {
			t.Errorf("%s gives %d", page, status)
		}
		b.wantNoText("invoices")
	}
}

func TestTheLogUpdatesLive(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	b := signIn(t, h, "manager")
	h.AskToPush("invoices")
	b.wantText("push invoices")
	h.Phone("developer").NextCard().Tap("Approve")
	b.do(chromedp.WaitVisible(chromedp.CSS("#rows .confirmed")))
}

func TestAChainIsAnsweredInTheInbox(t *testing.T) {
	t.Parallel()
	h := newHost(t, servertest.WithoutBot())
	developer := signIn(t, h, "developer")
	developer.press("Inbox")
	developer.wantText("Nothing waits for you")
	id := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{
		"branch": "main", "command": "git push <script>alert(1)</script> \u202Eniam",
	}}).TransactionID
	developer.wantText("wants to push main", `git push <script>alert(1)</script> \u202Eniam`, "Step 1 of 2")
	developer.press("Approve")
	developer.wantText("Your approval is recorded", "Nothing waits for you")

	reviewer := signIn(t, h, "reviewer")
	reviewer.open(h.Result(id).Step.URL)
	reviewer.wantText("Step 2 of 2", "Approved so far by")
	reviewer.do(chromedp.SendKeys(chromedp.CSS("textarea"), "Not on a Friday."+kb.Enter+"Ask on Monday."))
	reviewer.press("Deny")
	if note := h.WantOutcome(id, client.Declined, client.Denied).Note; note == nil || *note != "Not on a Friday.\nAsk on Monday." {
		t.Errorf("the note did not arrive as typed: %+v", h.Entries(id))
	}
}
