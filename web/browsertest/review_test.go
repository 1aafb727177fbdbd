//go:build browser

package browsertest_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"assent/approval/client"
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
	for _, format := range []string{"Export CSV", "Export JSON Lines"} {
		if file := b.download(format); !strings.Contains(file, approved) || strings.Contains(file, other) {
			t.Errorf("%s does not follow the form:\n%s", format, file)
		}
	}
	b.navigate(chromedp.SendKeys(chromedp.CSS("input[type=search]"), kb.Enter))
	b.wantNoText("coupons")
	if address := run(b, chromedp.Location()); !strings.Contains(address, "/web/log?q=invoices") {
		t.Errorf("the filter is not in the address %s", address)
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
	b.press("Log")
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

func TestTimesAreInTheBrowsersZone(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	b := newTab(t, h)
	call(b, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	b.open(h.SignInLink("manager"))
	b.press("Sign in")
	b.wantText("Asia/Tokyo", h.Entries("")[0].Time.Add(9*time.Hour).Format(time.DateTime))
}
