package channeltest

import (
	"fmt"
	"strings"
	"testing"

	"assent/approval/client"
)

func TestChainIsApprovedInOrderAndEveryCardRedrawn(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		id, developer, reviewer := w.AskToPush("main"), w.person("developer"), w.person("reviewer")
		w.seeButton(developer, "Approve")
		if early := reviewer.messages(); len(early) > 0 {
			t.Fatalf("the reviewer heard before their turn: %v", early)
		}
		first := w.approve(developer)
		w.seeClosed(developer, first, "Waiting for others")
		w.wantPending(id)
		second := w.approve(reviewer)
		w.WantOutcome(id, client.Confirmed, "")
		w.seeClosed(developer, first, "Approved by developer, reviewer")
		w.seeClosed(reviewer, second, "Approved by developer, reviewer")
	})
}

func TestDenialStandsAgainstALaterApproval(t *testing.T) {
	inEveryChannel(t, func(_ *testing.T, w world) {
		id, developer := w.AskToPush("fix"), w.person("developer")
		card := w.seeButton(developer, "Deny")
		w.tap(developer, card, "Deny", "Denied.")
		w.seeClosed(developer, card, "Denied by developer")
		w.tap(developer, card, "Approve", "did not count")
		w.WantOutcome(id, client.Declined, client.Denied)
	})
}

func TestNoteDeniesTheRequestThatItAnswers(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		const note = "Not if a < b && c: see https://example.com/?x=1&y=2"
		developer := w.person("developer")
		ask := func(branch string) (id string, prompt message) {
			id = w.AskToPush(branch)
			w.tap(developer, w.seeText(developer, branch), "Deny with a note", "note")
			return id, w.see(developer, "a prompt", func(m message) bool { return strings.Contains(m.text, branch) && len(m.buttons) == 0 })
		}
		first, prompt := ask("first-branch")
		second, _ := ask("second-branch")
		w.wantPending(first)
		developer.reply(prompt, note)
		if got := w.WantOutcome(first, client.Declined, client.Denied).Note; got == nil || *got != note {
			t.Fatalf("the note did not arrive as it was typed: %v", w.Entries(first))
		}
		w.wantPending(second)
	})
}

func TestLatePressDoesNotApprove(t *testing.T) {
	inEveryChannel(t, func(_ *testing.T, w world) {
		id, developer := w.AskToPush("fix"), w.person("developer")
		card := w.seeButton(developer, "Approve")
		w.WaitForEvent(id, "delivered", 1)
		w.PassDeadline(id)
		w.tap(developer, card, "Approve", "did not count")
		w.WantOutcome(id, client.Expired, client.Unanswered)
		w.seeClosed(developer, card, "Expired")
	})
}

func TestRepeatedPressCountsOnce(t *testing.T) {
	inEveryChannel(t, func(_ *testing.T, w world) {
		id, reviewer := w.ask("deploy"), w.person("reviewer")
		w.tap(reviewer, w.approve(reviewer), "Approve", "already")
		w.wantPending(id)
		w.wantOnce(id, "approved")
	})
}

func TestForgedPressesChangeNothing(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		id, developer := w.AskToPush("fix"), w.person("developer")
		card := w.seeButton(developer, "Approve")
		approve := card.buttons["Approve"]
		for _, data := range []string{"a:", "a:" + id, "a:" + strings.Repeat("A", 26), approve + "A", "x" + approve, "a:\x00'"} {
			if toast := developer.press(card, data)(); !strings.Contains(toast, "does not work") {
				t.Errorf("%q brought the toast %q", data, toast)
			}
		}
		for _, name := range []string{"reviewer", "stranger"} { // with the developer's buttons, in their own chats
			other := w.person(name)
			other.command("help")
			own := w.seeText(other, "registered")
			for _, data := range card.buttons {
				other.press(own, data)()
			}
		}
		w.wantPending(id)
		w.approve(developer)
		w.WantOutcome(id, client.Confirmed, "")
	})
}

func TestLateDenyWithANoteIsLogged(t *testing.T) {
	inEveryChannel(t, func(_ *testing.T, w world) {
		id, developer := w.AskToPush("fix"), w.person("developer")
		w.tap(developer, w.approve(developer), "Deny with a note", "did not count")
		w.wantOnce(id, "refused")
	})
}

func TestWrongAccountIsShownNoValue(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		created := w.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "private-branch", "command": "private-command"}})
		for _, name := range []string{"reviewer", "stranger"} {
			w.person(name).open(created.ChannelEntry.URL)
			w.seeText(w.person(name), "Push •••?")
		}
		developer := w.person("developer")
		w.tap(developer, w.seeText(developer, "Push private-branch?"), "Deny with a note", "note")
		developer.reply(w.seeText(developer, "your note"), "private-note")
		for _, name := range []string{"reviewer", "stranger"} {
			w.seeText(w.person(name), "Denied by developer")
			if shown := fmt.Sprint(w.person(name).messages()); strings.Contains(shown, "private") {
				t.Errorf("the %s is shown %s", name, shown)
			}
		}
	})
}
