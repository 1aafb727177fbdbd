//go:build browser

package browsertest_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"assent/approval/client"
	"assent/server/servertest"
)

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
	developer.wantText("You approved", "Nothing waits for you")

	reviewer := signIn(t, h, "reviewer")
	reviewer.open(h.Result(id).Step.URL)
	reviewer.wantText("Step 2 of 2", "Approved so far by")
	reviewer.do(chromedp.SendKeys(chromedp.CSS("textarea"), "Not on a Friday."+kb.Enter+"Ask on Monday."))
	reviewer.press("Deny")
	if note := h.WantOutcome(id, client.Declined, client.Denied).Note; note == nil || *note != "Not on a Friday.\nAsk on Monday." {
		t.Errorf("the note did not arrive as typed: %+v", h.Entries(id))
	}
}

func TestAnEmptyInboxSaysWhenItCannotKnow(t *testing.T) {
	t.Parallel()
	h := newHost(t, servertest.WithoutBot())
	b := signIn(t, h, "developer")
	b.open("/web/inbox")
	h.Must(h.Close())
	b.wantText("The host cannot be reached", "cannot tell what waits")
	b.wantNoText("Nothing waits")

	h.Start()
	b.wantText("Nothing waits")
	b.wantNoText("cannot be reached")

	_, err := h.Approvals.Operator.Unenroll(h.Ctx, "developer", "")
	h.Must(err)
	b.wantText("You are signed out")
	b.wantNoText("Nothing waits")
}

func TestAnOpenInboxChangesAndMovesNothing(t *testing.T) {
	t.Parallel()
	h := newHost(t, servertest.WithoutBot())
	first := h.AskToPush("first")
	h.AskToPush("second")
	b := signIn(t, h, "developer")
	b.do(chromedp.EmulateViewport(375, 800))
	places := func() string {
		return run(b, chromedp.Evaluate[string](`[...document.querySelectorAll("a, button")].map((e) => JSON.stringify(e.getBoundingClientRect())).join()`))
	}
	before := places()

	h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "urgent"}, TTLSeconds: new(60)})
	_, err := h.Client(servertest.Caller).Cancel(h.Ctx, first)
	h.Must(err)
	for range 9 {
		h.AskToPush("more")
	}
	b.wantText("push urgent", "11 waiting")
	b.waitUntil(`document.querySelector("article").matches(".gone")`)
	if after := places(); !strings.HasPrefix(after, before) {
		t.Errorf("links and buttons moved from\n%s\nto\n%s", before, after)
	}
}

func TestANoteOutlastsAnAnswerToAnotherRequest(t *testing.T) {
	t.Parallel()
	h := newHost(t, servertest.WithoutBot())
	h.AskToPush("first")
	second := h.AskToPush("second")
	b := signIn(t, h, "developer")
	b.do(chromedp.SendKeys(chromedp.CSS("article:last-child textarea"), "Not this one."))
	b.press("Approve")
	b.press("Deny")
	if note := h.WantOutcome(second, client.Declined, client.Denied).Note; note == nil || *note != "Not this one." {
		t.Errorf("the note was lost: %+v", h.Entries(second))
	}
}

func TestADoubleClickCountsAsOne(t *testing.T) {
	t.Parallel()
	h := newHost(t, servertest.WithoutBot())
	first, second := h.AskToPush("first"), h.AskToPush("second")
	b := newTab(t, h)
	b.open(h.SignInLink("developer"))
	for _, button := range []string{"Sign in", "Approve"} {
		find := string(b.control(button))
		b.navigate(chromedp.Evaluate[chromedp.Void](find + ".click(); " + find + ".click()"))
	}
	b.wantText("You approved")
	h.WantOutcome(first, client.Confirmed, "")
	h.WantEvents(second, "created", "step_started")
}
