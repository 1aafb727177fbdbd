package demo

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/messenger/telegram/telegramsim"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) *Demo {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	d, err := Start(t.Context(), Config{Listener: listener, Offline: true, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

func TestPlayChecksEveryOutcome(t *testing.T) {
	t.Parallel()
	d := start(t)
	var out strings.Builder
	must(t, d.Play(t.Context(), &out))
	for _, want := range []string{"6250 USD", "Nobody was asked", "main -> main", "The cycle has started", "The run has started", "wrong_account", "unanswered", "person:manager"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &out)
		}
	}

	if log, _ := d.agent.shop.remoteLog(t.Context()); strings.Contains(log, "to 11") || !strings.Contains(log, "to 12") {
		t.Errorf("after a denied push and an approved one, the remote has:\n%s", log)
	}
	if chat := d.developer.String(); !strings.Contains(chat, "drafts/suppliers.md") || strings.Contains(chat, "dist") {
		t.Errorf("the developer was shown:\n%s", chat)
	}

	planted := scenes[2]
	planted.outcome, planted.reason = client.Confirmed, ""
	if err := d.play(t.Context(), io.Discard, []scene{planted}); err == nil || !strings.Contains(err.Error(), "ended as declined") {
		t.Errorf("a denial that should have been a confirmation gave %v", err)
	}
}

func post(t *testing.T, d *Demo, path string, form url.Values, edit func(*http.Request)) int {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, d.URL+"/demo/"+path, strings.NewReader(form.Encode()))
	must(t, err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if edit != nil {
		edit(r)
	}
	reply, err := http.DefaultClient.Do(r)
	must(t, err)
	must(t, reply.Body.Close())
	return reply.StatusCode
}

// get returns a page, after any redirects.
func get(t *testing.T, browser *http.Client, address string) string {
	t.Helper()
	reply, err := browser.Get(address)
	must(t, err)
	defer reply.Body.Close()
	page, err := io.ReadAll(reply.Body)
	if must(t, err); reply.StatusCode != http.StatusOK {
		t.Fatalf("%s gives %d:\n%s", address, reply.StatusCode, page)
	}
	return string(page)
}

// await reads the page's state until it meets a condition.
func await(t *testing.T, d *Demo, done func(pageState) bool) (s pageState) {
	t.Helper()
	for {
		_, changed := d.agent.snapshot()
		if must(t, json.Unmarshal([]byte(get(t, http.DefaultClient, d.URL+"/demo/state")), &s)); done(s) {
			return s
		}
		select {
		case <-changed:
		case <-time.After(time.Minute):
			t.Fatalf("the agent stays at %+v", s.Agent)
		}
	}
}

func TestPageDeniesAPushWithANote(t *testing.T) {
	t.Parallel()
	d := start(t)
	if status := post(t, d, "tasks/push", nil, func(r *http.Request) { r.Header.Set("Origin", "https://example.com") }); status != http.StatusForbidden {
		t.Errorf("another site's form got %d", status)
	}
	if status := post(t, d, "tasks/push", nil, func(r *http.Request) { r.Host = "example.com" }); status != http.StatusForbidden {
		t.Errorf("another site's name got %d", status)
	}

	post(t, d, "tasks/push", nil, nil)
	card, err := d.developer.Wait(t.Context(), hasButtons)
	must(t, err)
	post(t, d, "phones/developer/tap", url.Values{"message": {strconv.Itoa(card.ID)}, "button": {"Deny with a note"}}, nil)
	_, err = d.developer.Wait(t.Context(), wantsReply)
	must(t, err)
	post(t, d, "phones/developer/send", url.Values{"text": {"Not on a Friday"}}, nil)

	end := await(t, d, func(s pageState) bool { return !s.Agent.Busy })
	pushed, err := d.agent.shop.pushed(t.Context())
	must(t, err)
	if pushed || !slices.ContainsFunc(end.Agent.Lines, func(l terminalLine) bool { return strings.Contains(l.Text, "Not on a Friday") }) {
		t.Errorf("pushed: %v, and the agent said %v", pushed, end.Agent.Lines)
	}
}

func hasButtons(m telegramsim.Message) bool { return len(m.Buttons) > 0 }
func wantsReply(m telegramsim.Message) bool { return m.WantsReply }

func TestImpatientClicksLeaveGitWorking(t *testing.T) {
	t.Parallel()
	d := start(t)
	for range 20 {
		post(t, d, "tasks/push", nil, nil)
	}
	must(t, d.agent.stop())
	must(t, d.play(t.Context(), io.Discard, scenes[3:4]))
}

func TestThePrintedRequestArrivesDuringAPush(t *testing.T) {
	t.Parallel()
	d := start(t)
	post(t, d, "tasks/push", nil, nil)
	await(t, d, func(s pageState) bool { return s.Agent.Link != "" })
	c, err := client.New(client.Config{URL: d.URL, ID: ClientID, Secret: d.Secret})
	must(t, err)
	_, err = c.Create(t.Context(), client.Request{ActionType: "agent-command-start", SlotValues: client.Slots{"command": "/cycle", "started_by": "person"}})
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err = d.developer.Wait(ctx, func(m telegramsim.Message) bool { return hasButtons(m) && strings.Contains(m.Text, "/cycle") })
	must(t, err)
}

func TestTheTrailsLinksOpenWhoeverSignsInOrOut(t *testing.T) {
	t.Parallel()
	d := start(t)
	must(t, d.play(t.Context(), io.Discard, scenes[4:5]))
	link := d.URL + "/web/transactions/" + await(t, d, func(pageState) bool { return true }).Trail[0].Transaction
	jar, err := cookiejar.New(nil)
	must(t, err)
	browser := &http.Client{Jar: jar}
	opensAs := func(name string) (csrf string) {
		t.Helper()
		page := get(t, browser, link)
		for _, want := range []string{"long cycle /cycle", "Back to the demo", `class="who">` + name} {
			if !strings.Contains(page, want) {
				t.Fatalf("%q is missing from:\n%s", want, page)
			}
		}
		return regexp.MustCompile(`name="csrf" value="([^"]+)"`).FindStringSubmatch(page)[1]
	}
	send := func(path string, form url.Values) {
		reply, err := browser.PostForm(d.URL+path, form)
		must(t, err)
		must(t, reply.Body.Close())
	}
	send("/web/signout", url.Values{"csrf": {opensAs("Manager")}})
	opensAs("Manager")

	d.developer.Send("/web")
	message, err := d.developer.Wait(t.Context(), func(m telegramsim.Message) bool { return strings.Contains(m.Text, "token=") })
	must(t, err)
	send("/web/signin/link", url.Values{"token": {regexp.MustCompile(`token=(\w+)`).FindStringSubmatch(message.Text)[1]}})
	send("/web/signout", url.Values{"csrf": {opensAs("Developer")}})
	opensAs("Manager")
}
