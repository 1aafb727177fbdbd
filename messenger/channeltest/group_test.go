package channeltest

import (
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
