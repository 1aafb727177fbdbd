//go:build teams

package teams_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"assent/approval/client"
	"assent/internal/wait"
	"assent/messenger/teams/teamssim"
)

// playgroundAddress is free, since the test has a network to itself.
const playgroundAddress = "127.0.0.1:56150"

// playgroundConfig has the five other users that the playground insists on. It opens a chat only by
// its own id for a user, so that is the object id here.
func playgroundConfig() []byte {
	user := func(id string) string {
		return fmt.Sprintf("{id: %[1]s, aadObjectId: %[1]s, name: user, givenName: user, surname: user, userPrincipleName: user, email: user}", id)
	}
	return fmt.Appendf(nil, `
version: 0.1.1
tenantId: %s
bot: {id: %s, name: Assent}
currentUser: %s
users: [%s, %s, %s, %s, %s]
personalChat: {id: personal-chat}
groupChat: {id: group-chat, name: Group}
team: {id: %q, name: Team, aadGroupId: team, channels: []}
`, teamssim.Tenant, teamssim.AppID, user(developerID), user("a"), user("b"), user("c"), user("d"), user("e"), channelID)
}

func TestAnswersInMicrosoftsPlayground(t *testing.T) {
	wantOnlyLoopback(t)
	o := newOffice(t)
	o.settings.ServiceURL = "http://" + playgroundAddress + "/_connector"
	o.start().startPlayground()
	page := o.openPlayground()
	page.see("Personal Chat")

	id := o.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "main", "command": strings.Join(hostile, "\n")}}).TransactionID
	page.see("Answer by")
	for _, text := range hostile {
		page.see(text)
	}
	page.until(`!document.querySelector(".ac-adaptiveCard a")`)
	// The playground's page wraps long words. The card's renderer does not, and other apps may not either.
	page.until(`[...document.querySelectorAll(".ac-richTextBlock")].every(e => {
		e.style.overflowWrap = e.style.wordBreak = "normal";
		return e.scrollWidth <= e.clientWidth;
	})`)
	page.photograph()
	page.press("Approve")
	o.WantOutcome(id, client.Confirmed, "")
	page.see("Approved by developer")

	id = o.AskToPush("fix")
	page.see("Push fix?")
	page.press("Deny with a note")
	page.see("your note")
	page.do(chromedp.SendKeys(chromedp.JSPath(`document.querySelector(".ac-adaptiveCard textarea")`), "Not today"))
	page.press("Send")
	o.wantNote(id, "Not today")
	page.see("Note: Not today")

	page.do(chromedp.Click(chromedp.JSPath(`[...document.querySelectorAll("*")].findLast(e => e.textContent === "General")`)))
	id = o.Ask(client.Request{ActionType: "release"}).TransactionID
	page.see("Release?")
	page.press("Approve")
	o.WantOutcome(id, client.Confirmed, "")
	page.see("Approved by developer")
	o.WantEvents(id, "created", "step_started", "delivered", "approved", "confirmed")
}

func wantOnlyLoopback(t *testing.T) {
	all, err := net.Interfaces()
	for _, i := range all {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			err = fmt.Errorf("%s is up", i.Name)
		}
	}
	if err != nil {
		t.Fatalf("the playground runs only with no network; use make test-teams-playground: %v", err)
	}
}

// sign passes on the playground's activities, which are unsigned, with the simulator's signature.
func (o *office) sign(w http.ResponseWriter, r *http.Request) {
	var activity teamssim.Object
	if json.NewDecoder(r.Body).Decode(&activity) != nil {
		return // it is asking whether the bot is up
	}
	status, body, err := o.sim.Post(activity, teamssim.Sign(o.sim.Token(fmt.Sprint(activity["serviceUrl"]))))
	if err != nil || status != http.StatusOK {
		o.t.Errorf("the host answered %d, %v to %v", status, err, activity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body)
}

func (o *office) startPlayground() {
	bridge := httptest.NewServer(http.HandlerFunc(o.sign))
	o.t.Cleanup(bridge.Close)
	_, port, _ := net.SplitHostPort(playgroundAddress)
	node := exec.CommandContext(o.Ctx, "node", filepath.Join(packages(o.t), "node_modules/@microsoft/m365agentsplayground/cli.js"),
		"--disable-telemetry", "--channel-id", "msteams", "--port", port, "--app-endpoint", bridge.URL, "--service-url", o.settings.ServiceURL)
	node.Dir, node.Env = o.t.TempDir(), append(os.Environ(), "TEAMSAPPTESTER_BROWSER=none")
	node.Stdout, node.Stderr = o.t.Output(), o.t.Output()
	o.Must(os.WriteFile(filepath.Join(node.Dir, ".m365agentsplayground.yml"), playgroundConfig(), 0o600))
	o.Must(node.Start())
	o.t.Cleanup(func() { _ = node.Wait() }) // the end of the test kills it
	o.Must(wait.Poll(o.Ctx, 100*time.Millisecond, func() (bool, error) {
		conn, err := net.Dial("tcp", playgroundAddress)
		return err == nil && conn.Close() == nil, nil
	}))
}

// A page is the playground in Chromium.
type page struct {
	t   *testing.T
	ctx context.Context
}

func (o *office) openPlayground() page {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WindowSize(1600, 1000))
	if path := os.Getenv("CHROMIUM"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	ctx, cancel := chromedp.NewExecAllocator(o.Ctx, options...)
	o.t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	o.t.Cleanup(cancel)
	p := page{o.t, ctx}
	p.do(chromedp.Navigate("http://" + playgroundAddress))
	return p
}

func (p page) do(action chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, action); err != nil {
		p.t.Fatal(err)
	}
}

func (p page) until(condition string) {
	p.t.Helper()
	err := wait.Poll(p.ctx, 100*time.Millisecond, func() (bool, error) {
		return chromedp.Run(p.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
	})
	if err != nil {
		p.t.Fatalf("waited in vain for %s: %v", condition, err)
	}
}

// see waits for text as it is drawn, with each special space read as what it stands for.
func (p page) see(text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`document.body.innerText.replaceAll("\u00A0", " ").replaceAll("\u2003".repeat(4), "\t").replaceAll("\u200B", "").includes(%q)`, text))
}

func (p page) press(title string) {
	p.t.Helper()
	button := fmt.Sprintf(`[...document.querySelectorAll(".ac-adaptiveCard button")].findLast(b => b.innerText === %q)`, title)
	p.until(button)
	p.do(chromedp.Click(chromedp.JSPath(button)))
}

// photograph saves a picture in the file that SCREENSHOT names, if it is set.
func (p page) photograph() {
	if file := os.Getenv("SCREENSHOT"); file != "" {
		picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		if err == nil {
			err = os.WriteFile(file, picture, 0o600)
		}
		if err != nil {
			p.t.Fatal(err)
		}
	}
}
