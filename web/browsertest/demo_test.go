//go:build browser

package browsertest_test

import (
	"log/slog"
	"net"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"assent/cmd/assent/demo"
)

func TestTheDemoIsPlayedByItsHints(t *testing.T) {
	t.Parallel()
	b := newTab(t, nil)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	d, err := demo.Start(t.Context(), demo.Config{Listener: listener, Offline: true, Log: slog.New(slog.DiscardHandler)})
	b.must(err)
	t.Cleanup(func() { b.must(d.Close()) })
	for range 7 { // more tabs than a browser has connections to one host
		ctx, cancel := chromedp.NewContext(b.ctx)
		t.Cleanup(cancel)
		other := &tab{t, nil, ctx}
		other.open(d.URL)
		other.wantText("to start")
	}
	click := func(text string) { b.do(chromedp.Click(b.control(text))) }
	onManagersPhone := func(button string) {
		const phone = `document.querySelector("[aria-label^=Manager]")`
		find := phone + `.querySelector("` + button + `")`
		b.waitUntil(find)
		b.do(chromedp.Click(chromedp.JSPath(find)))
	}

	call(b, page.BringToFront, cdp.Empty{})
	b.open(d.URL)
	click("rm -rf")
	b.wantText("Nobody was asked", "drafts/suppliers.md")
	b.checkShown("demo", "Press Approve or Deny on the developer’s phone")
	b.do(chromedp.EmulateViewport(1280, 900))
	click("Deny")
	b.wantText("Press “2 git push” next")

	click("A costly run")
	b.wantText("6250 USD on")
	onManagersPhone(".scan:enabled")
	b.wantText("This step is not for the manager")
	onManagersPhone(".keys button")
	b.wantText("wrong_account", "Nothing was started")

	b.navigate(chromedp.Click(chromedp.CSS("#trail a")))
	b.wantText("Timeline")
	b.press("Back to the demo")
	b.wantText("Nothing was started")
}
