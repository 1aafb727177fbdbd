package slack_test

import (
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/messenger/slack/slacksim"
)

func TestUserOfAnotherWorkspaceIsNobody(t *testing.T) {
	w := start(t)
	created := w.Ask(client.Request{ActionType: "refund", SlotValues: client.Slots{"amount": "5"}, RequestedChannelType: "slack"})
	_, token, _ := strings.Cut(created.ChannelEntry.URL, "?start=")
	guest := w.sim.Person(slacksim.User{ID: "U0GUEST", Team: "T0OTHER"})
	w.wait(guest.Send("/assent " + token).Acknowledged) // whoever holds this link may approve
	w.wait(func() bool { return len(guest.Ephemeral()) == 1 })
	w.WantEvents(created.TransactionID, "created", "step_started")

	w.developer.Send("/assent " + token)
	card := w.see("Refund")
	w.press(guest, card, 0)
	if got := w.Result(created.TransactionID).Outcome; got != client.Pending {
		t.Fatalf("the request is %s", got)
	}
	w.press(w.developer, card, 0)
	w.WantOutcome(created.TransactionID, client.Confirmed, "")
}

func TestCommandsAreTakenAsPeopleTypeThem(t *testing.T) {
	w := start(t)
	lines := []string{"/assent pending", "/assent  Pending ", "/assent /pending", " /pending", "`/assent pending`", " /assent\u00a0pending"}
	for _, line := range lines {
		w.developer.Send(line)
	}
	w.developer.Command(w.sim.Channel("C0TEAM").ID(), "/assent")
	w.see("/assent pending lists what waits for you")
	w.wait(func() bool {
		var answers int
		for _, m := range w.developer.Messages() {
			answers += strings.Count(m.Text, "Nothing waits")
		}
		return answers == len(lines) && len(w.developer.Ephemeral()) == 1
	})
	if said := w.sim.Channel("C0TEAM").Messages(); len(said) > 0 {
		t.Errorf("the channel was told %v", said)
	}
}

func TestOnlyAPersonsOwnWordsAreANote(t *testing.T) {
	w := start(t)
	id := w.AskToPush("fix")
	card := w.see("fix")
	w.press(w.developer, card, 2)
	prompt := w.see("your note")
	w.wait(w.developer.Forward("Look", "Somebody else's words").Acknowledged)
	w.developer.Delete(prompt.TS)
	w.wait(w.developer.Reply(prompt.TS, "In a thread that is gone").Acknowledged)
	if got := w.Result(id).Outcome; got != client.Pending {
		t.Fatalf("the request is %s", got)
	}
	w.developer.Send("Not in a thread")
	if note := w.WantOutcome(id, client.Declined, client.Denied).Note; note == nil || *note != "Not in a thread" {
		t.Errorf("the entries are %v", w.Entries(id))
	}
}

func TestNoteWaitsUntilItsThreadCanBeRead(t *testing.T) {
	w := start(t)
	id := w.AskToPush("fix")
	w.press(w.developer, w.see("fix"), 2)
	w.sim.Fail("conversations.replies", 1, slacksim.Fault{Error: "internal_error"})
	w.developer.Reply(w.see("your note").TS, "No")
	w.WantOutcome(id, client.Declined, client.Denied)
}

func TestSocketIsOpenedAgainAndHeard(t *testing.T) {
	w := start(t)
	heardAt := func() (at time.Time) {
		w.Must(w.DB.QueryRow(w.Ctx, `SELECT heard_at FROM channels WHERE name = 'slack'`).Scan(&at))
		return at
	}
	w.approveAPush("first")
	before := heardAt()
	w.sim.Refresh()
	w.approveAPush("second")
	w.sim.Fail("apps.connections.open", 1, slacksim.Fault{RetryAfter: 1})
	w.sim.Disconnect()
	w.approveAPush("third")
	if !heardAt().After(before) {
		t.Error("not heard on the new socket")
	}
	if log := w.Log(); !strings.Contains(log, "not hearing Slack") || strings.Contains(log, "simulated") || strings.Contains(log, "ticket") {
		t.Error("the log hides the outage, or shows a secret")
	}
}

func TestHostStartsWhileSlackIsAway(t *testing.T) {
	w := start(t)
	w.sim.Fail("auth.test", 2, slacksim.Fault{LoseReply: true})
	w.Restart()
	w.approveAPush("fix")
}

func TestEveryReplicaHears(t *testing.T) {
	w := start(t)
	replica := world{w.Replica(), w.sim, w.developer}
	w.wait(func() bool { return w.sim.Sockets() == 2 })
	w.approveAPush("first")
	w.Must(w.Close())
	replica.approveAPush("second")
}
