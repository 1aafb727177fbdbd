package channeltest

import (
	"testing"

	"assent/approval/client"
	"assent/internal/postgres/pgtest"
	"assent/server/servertest"
)

func (w world) settle() { w.Must(w.wait(w.Ctx, func() bool { return w.unacknowledged() == 0 })) }

func TestCrashBetweenCommitAndAcknowledgementCountsOnce(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		id, reviewer := w.ask("deploy"), w.person("reviewer")
		card := w.seeButton(reviewer, "Approve")
		w.loseAcknowledgements(true)
		w.tap(reviewer, card, "Approve", "Approved.")
		w.Must(w.Close())
		if w.unacknowledged() == 0 {
			t.Fatal("the press was acknowledged, so this proves nothing")
		}
		w.loseAcknowledgements(false)
		w.Start()
		w.settle()
		w.wantPending(id)
		w.wantOnce(id, "approved")
		w.approve(w.person("manager"))
		w.WantOutcome(id, client.Confirmed, "")
	})
}

func TestPressIsNotAcknowledgedBeforeItsCommit(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		link := pgtest.Proxy(t, w.Config.DatabaseURL)
		w.Restart(servertest.WithDatabase(link.URL()))
		id, developer := w.AskToPush("fix"), w.person("developer")
		w.WaitForEvent(id, "delivered", 1)
		link.LoseNextCommit()
		w.approve(developer)
		if link.Armed() {
			t.Fatal("no commit was lost, so this proves nothing")
		}
		w.WantOutcome(id, client.Confirmed, "")
		w.wantOnce(id, "approved")
	})
}
