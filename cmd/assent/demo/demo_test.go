package demo

import (
	"bufio"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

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
	for _, want := range []string{"6250 USD", "show_qr", "main -> main", "wrong_account", "unanswered", "person:manager"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &out)
		}
	}

	planted := scenes[1]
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

// await reads the page's stream until a state meets a condition.
func await(t *testing.T, d *Demo, done func(pageState) bool) pageState {
	t.Helper()
	reply, err := http.Get(d.URL + "/demo/events")
	must(t, err)
	defer reply.Body.Close()
	for lines := bufio.NewScanner(reply.Body); lines.Scan(); {
		var s pageState
		if text, ok := strings.CutPrefix(lines.Text(), "data: "); ok && json.Unmarshal([]byte(text), &s) == nil && done(s) {
			return s
		}
	}
	t.Fatal("the stream ended")
	return pageState{}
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
	await(t, d, func(s pageState) bool { return s.Agent.Link != "" })
	post(t, d, "phones/developer/scan", nil, nil)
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

func TestAuditPagesOpenSignedIn(t *testing.T) {
	t.Parallel()
	d := start(t)
	must(t, d.play(t.Context(), io.Discard, scenes[3:4]))
	reply, err := http.Get(d.URL + "/web/log")
	must(t, err)
	defer reply.Body.Close()
	if page, _ := io.ReadAll(reply.Body); !strings.Contains(string(page), "long cycle /cycle") {
		t.Errorf("the log is:\n%s", page)
	}
}
