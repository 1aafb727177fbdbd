package channeltest

import (
	_ "embed"
	"os"
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/internal/postgres/pgtest"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

//go:embed testdata/policy.yaml
var policy string

func policyFor(channels string) servertest.Option {
	return servertest.WithPolicy(strings.ReplaceAll(policy, "CHANNELS", channels))
}

// A world is a host, seen through one channel.
type world struct {
	*servertest.Host
	driver
	t       *testing.T
	channel string
}

// inEveryChannel tells one story once for each channel, on a host of its own.
func inEveryChannel(t *testing.T, story func(*testing.T, world)) {
	t.Parallel()
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			h, d := k.start(t, policyFor(k.name))
			story(t, world{h, d, t, k.name})
		})
	}
}

func (w world) ask(action string) string {
	return w.Ask(client.Request{ActionType: action}).TransactionID
}

// see waits for a message that matches, and returns the newest.
func (w world) see(c chat, what string, match func(message) bool) (found message) {
	w.t.Helper()
	err := w.wait(w.Ctx, func() bool {
		for _, found = range slices.Backward(c.messages()) {
			if match(found) {
				return true
			}
		}
		return false
	})
	if err != nil {
		w.t.Fatalf("waited in vain for %s; the chat holds %.400v", what, c.messages())
	}
	return found
}

func (w world) seeText(c chat, text string) message {
	w.t.Helper()
	return w.see(c, text, func(m message) bool { return strings.Contains(m.text, text) })
}

func (w world) seeButton(c chat, label string) message {
	w.t.Helper()
	return w.see(c, label, func(m message) bool { return m.buttons[label] != "" })
}

// seeClosed waits for a card to be redrawn in place, with a status and no buttons.
func (w world) seeClosed(c chat, card message, status string) {
	w.t.Helper()
	w.see(c, status, func(m message) bool {
		return m.ref == card.ref && len(m.buttons) == 0 && strings.Contains(m.text, status)
	})
}

// tap presses a button of m as given, and checks the toast.
func (w world) tap(p person, m message, label, toast string) {
	w.t.Helper()
	if m.buttons[label] == "" {
		w.t.Fatalf("no button %q on %v", label, m)
	}
	if got := p.press(m, m.buttons[label])(); !strings.Contains(got, toast) {
		w.t.Fatalf("%s brought the toast %q, want %q", label, got, toast)
	}
}

func (w world) approve(p person) message {
	w.t.Helper()
	card := w.seeButton(p, "Approve")
	w.tap(p, card, "Approve", "Approved.")
	return card
}

func (w world) wantPending(id string) {
	w.t.Helper()
	if got := w.Result(id).Outcome; got != client.Pending {
		w.t.Fatalf("the request is %s; events: %v", got, w.Events(id))
	}
}

func (w world) wantOnce(id, event string) {
	w.t.Helper()
	if got := len(slices.DeleteFunc(w.Events(id), func(e string) bool { return e != event })); got != 1 {
		w.t.Fatalf("%d entries are %q, want one: %v", got, event, w.Events(id))
	}
}
