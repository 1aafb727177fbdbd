//go:build browser

package browsertest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"

	"assent/internal/postgres/pgtest"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// newHost has an inbox, and the manager for its one auditor.
func newHost(t *testing.T, options ...servertest.Option) *servertest.Host {
	t.Helper()
	text := servertest.Policy + "\nauditors: [manager]\n"
	return servertest.New(t, append([]servertest.Option{servertest.WithPolicy(text), servertest.WithInbox()}, options...)...)
}

// A tab is a browser of its own. The test fails if a page breaks its content security policy or throws.
type tab struct {
	t   *testing.T
	h   *servertest.Host
	ctx context.Context
}

func newTab(t *testing.T, h *servertest.Host) *tab {
	t.Helper()
	b := startChromium(t, h)
	b.watchConsole()
	return b
}

func startChromium(t *testing.T, h *servertest.Host) *tab {
	t.Helper()
	// chromedp looks on PATH, and turns the sandbox off only for root.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	if path := os.Getenv("CHROMIUM"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium: %v; install it, or name it in CHROMIUM", err)
	}
	return &tab{t, h, ctx}
}

func (b *tab) watchConsole() {
	const last = "the test is over"
	messages := chromedp.Console(b.ctx)
	b.t.Cleanup(func() {
		b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("console.log(%q)", last)))
		for m, err := range messages {
			b.must(err)
			if m.Text == last {
				return
			}
			if isFault(m) {
				b.t.Errorf("%s: %s", m.URL, m.Text)
			}
		}
	})
}

func isFault(m chromedp.ConsoleMessage) bool {
	return m.IsException() || m.Source == "security" || strings.Contains(m.Text, "Content Security Policy")
}

func signIn(t *testing.T, h *servertest.Host, person string) *tab {
	t.Helper()
	b := newTab(t, h)
	b.open(h.SignInLink(person))
	b.press("Sign in")
	b.wantText("Sign out")
	return b
}

func (b *tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, action)
	b.must(err)
	return result
}

// navigate does something that leads to another page, and returns that page's status.
func (b *tab) navigate(step chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, step)
	b.must(err)
	return int(response.Status)
}

// open takes a path or a whole URL.
func (b *tab) open(page string) int {
	b.t.Helper()
	if strings.HasPrefix(page, "/") {
		page = b.h.URL + page
	}
	return b.navigate(chromedp.Navigate(page))
}

// control finds the first link or button that shows a text.
func (b *tab) control(text string) chromedp.JSPath {
	b.t.Helper()
	find := fmt.Sprintf(`[...document.querySelectorAll("a, button")].find((e) => e.innerText.includes(%q))`, text)
	b.waitUntil(find)
	return chromedp.JSPath(find)
}

func (b *tab) press(text string) {
	b.t.Helper()
	b.navigate(chromedp.Click(b.control(text)))
}

// download presses a link, and returns the file that the browser saves.
func (b *tab) download(text string) string {
	b.t.Helper()
	folder := b.t.TempDir()
	_, err := chromedp.Call(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllowAndName, DownloadPath: folder, EventsEnabled: new(true),
	})
	b.must(err)
	ended := func(e browser.EventDownloadProgress) bool { return e.State != browser.DownloadProgressStateInProgress }
	saved := run(b, chromedp.WaitEvent(browser.DownloadProgress, ended, chromedp.Click(b.control(text))))
	file, err := os.ReadFile(filepath.Join(folder, saved.GUID))
	b.must(err)
	return string(file)
}

func (b *tab) text() string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("document.body.innerText"))
}

// wantText waits for each text to show, without loading the page again.
func (b *tab) wantText(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.waitUntil(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

// waitUntil waits for an expression in the page to be true.
func (b *tab) waitUntil(condition string) {
	b.t.Helper()
	met := chromedp.PollFunction[bool]("async () => Boolean("+condition+")", chromedp.WithPollingInterval(50*time.Millisecond), chromedp.WithPollingTimeout(30*time.Second))
	if _, err := chromedp.Run(b.ctx, met); err != nil {
		b.t.Fatalf("%s never came true (%v) in:\n%s", condition, err, b.text())
	}
}

func call[P, R any](b *tab, command cdp.Command[P, R], params P) R {
	b.t.Helper()
	result, err := chromedp.Call(b.ctx, command, params)
	b.must(err)
	return result
}

func (b *tab) wantNoText(text string) {
	b.t.Helper()
	if page := b.text(); strings.Contains(page, text) {
		b.t.Fatalf("%q shows in:\n%s", text, page)
	}
}
