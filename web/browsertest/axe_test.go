//go:build browser

package browsertest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
	"assent/server/servertest"
)

// A look is one way in which people see a page.
type look struct {
	name, scheme string
	width        int64
}

var looks = []look{{"light", "light", 1280}, {"dark", "dark", 1280}, {"phone", "light", 375}, {"phone-dark", "dark", 375}}

// axe-core's preload would fetch the style sheets, and reads nothing in them that these rules need.
const findFaults = `axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) => violations
	.filter((v) => v.impact === "serious" || v.impact === "critical")
	.flatMap((v) => v.nodes.map((node) => v.id + " at " + node.target + ": " + node.failureSummary)))`

// faults returns what axe-core finds serious or critical in the page, and any need to scroll sideways.
func (b *tab) faults(l look) []string {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: l.scheme}},
	})
	b.must(err)
	b.do(chromedp.EmulateViewport(l.width, 800))
	faults := run(b, chromedp.Evaluate[[]string](findFaults, chromedp.EvalAwaitPromise))
	if run(b, chromedp.Evaluate[bool]("document.documentElement.scrollWidth > innerWidth")) {
		faults = append(faults, "the page is wider than the screen")
	}
	return faults
}

func (b *tab) loadAxe() {
	b.t.Helper()
	source, err := os.ReadFile(os.Getenv("AXE"))
	if err != nil {
		b.t.Fatalf("read axe-core: %v; run these tests with make test-browser", err)
	}
	b.do(chromedp.Evaluate[chromedp.Void](string(source)))
}

// check opens a page, makes sure by a text that it is the one meant, and checks it in every look.
func (b *tab) check(name, page, text string) {
	b.t.Helper()
	b.open(page)
	b.checkShown(name, text)
}

func (b *tab) checkShown(name, text string) {
	b.t.Helper()
	b.wantText(text)
	b.loadAxe()
	for _, l := range looks {
		for _, fault := range b.faults(l) {
			b.t.Errorf("%s, %s: %s", name, l.name, fault)
		}
		if folder := os.Getenv("SCREENSHOTS"); folder != "" {
			b.must(os.WriteFile(filepath.Join(folder, name+"-"+l.name+".png"), run(b, chromedp.FullScreenshot(100)), 0o644))
		}
	}
}

// fillLog leaves a transaction of each outcome, and returns the confirmed one.
func fillLog(h *servertest.Host) string {
	confirmed := h.Ask(client.Request{ActionType: "spend", SlotValues: client.Slots{"cost_usd": "42.50"}}).TransactionID
	h.Phone("developer").NextCard().Tap("Approve")
	h.WantOutcome(confirmed, client.Confirmed, "")
	declined := h.AskToPush("coupons")
	h.Phone("developer").NextCard().Tap("Deny")
	h.WantOutcome(declined, client.Declined, client.Denied)
	expired := h.AskToPush("receipts")
	h.PassDeadline(expired)
	h.WantOutcome(expired, client.Expired, client.Unanswered)
	_, err := h.Client(servertest.Caller).Cancel(h.Ctx, h.AskToPush("refunds"))
	h.Must(err)
	h.AskToPush(strings.Repeat("long", 60))
	return confirmed
}

func TestTheReviewPagesAreAccessible(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	id := fillLog(h)
	h.Must(pgx.BeginFunc(h.Ctx, h.DB, func(tx pgx.Tx) error {
		long := strings.Repeat("long", 16)
		return h.Audit.Append(h.Ctx, tx, audit.Entry{
			Event: "created", Transaction: "long", Question: "Long names?", Requester: long, Client: long, Action: long, ExpiresAt: time.Now().Add(time.Hour),
		})
	}))
	b := signIn(t, h, "manager")
	b.check("log", "/web/log", "coupons")
	b.check("log-empty", "/web/log?q=absent", "Nothing matches")
	b.check("transaction", "/web/transactions/"+id, "Timeline")
	b.check("overview", "/web/overview", "42.5")
	b.check("people", "/web/people", "newcomer")
	b.check("policy", "/web/policy", "secret_env")
	b.check("devices", "/web/devices", "Notifications")
	_, err := h.DB.Exec(h.Ctx, `SET LOCAL session_replication_role = replica; UPDATE audit_entries SET body = 'damaged' WHERE event = 'approved'`)
	h.Must(err)
	b.check("transaction-altered", "/web/transactions/"+id, "proof of this record fails")
	b.check("log-altered", "/web/log", "altered")
	b.check("error", "/web/nowhere", "Not Found")
}

func TestTheInboxAndSignInPagesAreAccessible(t *testing.T) {
	t.Parallel()
	h := newHost(t, servertest.WithoutBot())
	b := newTab(t, h)
	b.check("signin", "/web/inbox", "no passwords")
	b.check("signin-link", h.SignInLink("developer"), "Sign in as")
	b.press("Sign in")
	b.check("inbox-empty", "/web/inbox", "Nothing waits")

	h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{
		"branch": "main", "force": "true", "command": "git add -A &&\n\tgit push --force origin main # " + strings.Repeat("long", 60),
	}})
	h.Ask(client.Request{ActionType: "spend", SlotValues: client.Slots{"cost_usd": "42.50"}})
	b.check("inbox", "/web/inbox", "2 waiting")
	b.press("Approve")
	b.checkShown("inbox-answered", "Note to send")
	b.check("inbox-not-yours", h.Ask(client.Request{ActionType: "deploy"}).ChannelEntry.URL, "not yours")

	login, err := h.Approvals.Clients.StartLogin(h.Ctx, "laptop", identity.Credential{})
	h.Must(err)
	b.check("login", login.Link, login.UserCode)
	b.press("Confirm")
	b.checkShown("login-waiting", "Waiting for the machine")
	_, err = h.Identities.CollectLogin(h.Ctx, login.DeviceCode)
	h.Must(err)
	b.wantText("is logged in")
}

func TestTheGrantPagesAreAccessible(t *testing.T) {
	t.Parallel()
	h := newHost(t, servertest.WithoutBot(), servertest.WithPushGrant())
	b := signIn(t, h, "developer")
	b.check("grants-empty", "/web/grants", "No grant is in force")
	h.AskToPush("coupons")
	b.check("inbox-offer", "/web/inbox", "also covers")
	b.press("Approve for 30 min")
	b.check("transaction-granted", "/web/transactions/"+h.AskToPush("coupons"), "Nobody was asked")
	b.check("grants", "/web/grants", "coupons")
	b.press("Revoke")
	b.wantText("is revoked", "No grant is in force")
}

func TestPlantedFaultsAreFound(t *testing.T) {
	t.Parallel()
	b := startChromium(t, newHost(t))
	b.open("/web/log")
	b.loadAxe()
	b.do(chromedp.Evaluate[chromedp.Void](`document.querySelector("main").append(document.createElement("button"))`))
	if faults := b.faults(looks[0]); len(faults) != 1 || !strings.HasPrefix(faults[0], "button-name") {
		t.Fatalf("a button with no name gives %q", faults)
	}

	messages := chromedp.Console(b.ctx)
	b.do(chromedp.Evaluate[chromedp.Void](`document.body.setAttribute("style", "color: red")`))
	for m, err := range messages {
		b.must(err) // with no fault reported, the tab's time runs out
		if isFault(m) {
			break
		}
	}
}
