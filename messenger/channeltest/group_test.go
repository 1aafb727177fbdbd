package channeltest

import (
	"strings"
	"testing"

	"assent/approval/client"
)

func TestGroupCardCountsOnlyEntitledPresses(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		id, group := w.ask("release"), w.group()
		card := w.seeButton(group, "Approve")
		for _, outsider := range []string{"stranger", "developer"} {
			w.tap(w.person(outsider), card, "Approve", "did not count")
			w.tap(w.person(outsider), card, "Deny", "did not count")
		}
		w.tap(w.person("reviewer"), card, "Approve", "Approved.")
		w.tap(w.person("reviewer"), card, "Approve", "already")
		w.seeText(group, "Approved so far: reviewer")
		w.wantPending(id)
		w.tap(w.person("manager"), card, "Approve", "Approved.")
		w.WantOutcome(id, client.Confirmed, "")
		w.seeClosed(group, card, "Approved by reviewer, manager")
		if shared, direct := group.messages(), w.person("reviewer").messages(); len(shared) != 1 || len(direct) != 0 {
			t.Errorf("want only the group's card; the group has %v, and the reviewer %v", shared, direct)
		}
	})
}

func TestNoteForAGroupCardIsAskedForInPrivate(t *testing.T) {
	inEveryChannel(t, func(_ *testing.T, w world) {
		id, reviewer := w.ask("release"), w.person("reviewer")
		card := w.seeButton(w.group(), "Approve")
		w.tap(reviewer, card, "Deny with a note", "")
		reviewer.reply(w.seeText(reviewer, "your note"), "Not today")
		w.WantOutcome(id, client.Declined, client.Denied)
		w.seeClosed(w.group(), card, "Not today")
	})
}

func TestGroupThatShutsTheBotOutFallsBackOnDirectCards(t *testing.T) {
	inEveryChannel(t, func(_ *testing.T, w world) {
		w.group().shut()
		id := w.ask("release")
		w.approve(w.person("reviewer"))
		w.wantOnce(id, "delivery_failed")
	})
}

func TestOutsidersDenyWithANoteIsLogged(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		id := w.ask("release")
		card := w.seeButton(w.group(), "Approve")
		w.tap(w.person("stranger"), card, "Deny with a note", "did not count")
		w.tap(w.person("stranger"), card, "Deny with a note", "did not count")
		w.wantPending(id)
		w.WantEvents(id, "created", "step_started", "delivered", "refused")
		if e := w.Entries(id)[3]; e.Answer != "deny" || e.Reason != "wrong_account" {
			t.Errorf("the press is logged as %+v", e)
		}
	})
}

func TestPendingListsWhatWasPostedOnlyToAGroup(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		id, reviewer, manager := w.ask("release"), w.person("reviewer"), w.person("manager")
		shared := w.seeButton(w.group(), "Approve")
		reviewer.command("pending")
		list := w.seeButton(reviewer, "Show 1")

		developer := w.person("developer") // whom the step does not name
		developer.command("pending")
		if toast := developer.press(w.seeText(developer, "Nothing waits"), list.buttons["Show 1"])(); !strings.Contains(toast, "does not work") {
			t.Errorf("somebody else's Show brought the toast %q", toast)
		}

		reviewer.press(list, list.buttons["Show 1"])
		direct := w.approve(reviewer)
		reviewer.command("pending")
		w.seeText(reviewer, "Nothing waits")
		w.tap(manager, shared, "Approve", "Approved.")
		w.WantOutcome(id, client.Confirmed, "")
		w.seeClosed(reviewer, direct, "Approved by reviewer, manager")
		w.seeClosed(w.group(), shared, "Approved by reviewer, manager")
	})
}
