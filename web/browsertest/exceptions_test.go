//go:build browser

package browsertest_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"assent/approval/client"
	"assent/server/servertest"
)

func TestAnAmountIsLoweredAndTheGlassBrokenInABrowser(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	id, manager := h.AskToRun("6250"), signIn(t, h, "manager")
	manager.open("/web/inbox")
	manager.do(chromedp.SendKeys(chromedp.CSS("input[name=amount]"), kb.End+kb.Backspace))
	manager.check("inbox-amount", "/web/inbox", "you can lower it") // what was typed outlasts the reload
	manager.press("Approve")
	manager.wantText("You approved", "625, not 6250")

	manager.open("/web/people")
	manager.do(chromedp.SendKeys(chromedp.CSS("input[name=for]"), "3d"))
	manager.press("I am away")
	manager.checkShown("people-away", "You are away until")

	onCall := signIn(t, h, "on-call")
	onCall.open("/web/inbox")
	onCall.press("Emergency")
	onCall.checkShown("glass", "Lowered by Engineering manager")
	onCall.do(chromedp.SendKeys(chromedp.CSS("textarea"), "The shop is down, and this run rebuilds its index."))
	onCall.press("Break the glass")
	if got := h.WantOutcome(id, client.Confirmed, "").Changes["cost_usd"].Approved; got != "625" {
		t.Errorf("%q was approved", got)
	}

	auditor := signIn(t, h, "auditor")
	auditor.check("overview-glass", "/web/overview", "nobody has reviewed it")
	auditor.check("log-glass", "/web/log", "glass broken")
	auditor.check("transaction-glass", "/web/transactions/"+id, "on-call broke the glass")
	auditor.press("Mark as reviewed")
	auditor.wantText("Reviewed by auditor")
}
