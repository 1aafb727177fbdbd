package channeltest

import (
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
)

func TestHostileTextArrivesWholeAndInert(t *testing.T) {
	const hostile = "<!channel> <@U0MANAGER> <https://evil.example|ok> @everyone /pending *x* `y` ``` &amp; 😀 "
	inEveryChannel(t, func(t *testing.T, w world) {
		branch, command, developer := hostile+"end", strings.Repeat(hostile, 170)+"end", w.person("developer")
		id := w.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": branch, "command": command}}).TransactionID
		card := w.seeButton(developer, "Approve")
		parts := developer.messages()
		if len(parts) < 4 || parts[len(parts)-1].ref != card.ref || slices.ContainsFunc(parts[:len(parts)-1], func(m message) bool { return len(m.buttons) > 0 }) {
			t.Fatalf("want several parts, with buttons only on the last: %.80v", parts)
		}
		w.tap(developer, card, "Deny with a note", "note")
		developer.reply(w.seeText(developer, "your note"), strings.Repeat("<&😀", 300)) // the longest redraw
		w.WantOutcome(id, client.Declined, client.Denied)
		w.seeClosed(developer, card, "Note: <&😀")

		var literal string
		for _, m := range parts { // the last also names the client, and what a grant would cover
			literal += strings.Replace(strings.Replace(m.literal, "agent"+branch, "", 1), "agent", "", 1)
		}
		if literal != branch+command {
			t.Errorf("the values are not shown exactly: got %d bytes, want %d", len(literal), len(branch+command))
		}
		for _, m := range developer.messages() {
			if len(m.live) > 0 {
				t.Errorf("%q is live in %.80q", m.live, m.text)
			}
		}
		if slices.ContainsFunc(w.writes(), func(c write) bool { return c.refused }) {
			t.Error("the messenger refused a message")
		}
	})
}

func TestRateLimitIsWaitedOut(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		w.limitNextSend()
		id := w.AskToPush("fix")
		w.approve(w.person("developer"))
		w.WantOutcome(id, client.Confirmed, "")
		if c := w.writes(); !c[0].refused || c[1].refused || c[1].at-c[0].at < 1000 {
			t.Fatalf("asked to wait a second, the bot wrote %+v", c)
		}
	})
}

func TestBlockedBotIsReportedAndNotTriedAgain(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		w.person("developer").shut()
		id := w.AskToPush("fix")
		w.WaitForEvent(id, "delivery_failed", 1)
		w.PassDeadline(id)
		w.WantOutcome(id, client.Expired, client.Undelivered)
		if c := w.writes(); len(c) > 1 {
			t.Errorf("the bot wrote %+v", c)
		}
	})
}

func TestCopySentBeforeALostReplyStillWorks(t *testing.T) {
	inEveryChannel(t, func(_ *testing.T, w world) {
		w.loseNextSendReply()
		id, developer := w.AskToPush("fix"), w.person("developer")
		w.WaitForEvent(id, "delivered", 1)
		copies := developer.messages()
		w.tap(developer, copies[0], "Approve", "Approved.")
		w.WantOutcome(id, client.Confirmed, "")
		w.seeClosed(developer, copies[0], "Approved by")
		w.seeClosed(developer, copies[1], "Approved by")
	})
}
