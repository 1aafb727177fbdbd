package messenger_test

import (
	"strings"
	"testing"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"assent/approval"
	"assent/approval/client"
	"assent/server/servertest"
)

func TestReminderQuotesTheCard(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, withStep("remind_every: 1s"))
	h.Ask(client.Request{ActionType: "deploy"})
	for name, want := range map[string]string{"reviewer": "still waits", "translator": "всё ещё ждёт"} {
		card := h.Phone(name).NextCard()
		if m := h.Phone(name).WaitForText(want); m.ReplyTo != card.ID || len(m.Buttons) > 0 {
			t.Errorf("the reminder quotes %d, not %d, or has buttons:%s", m.ReplyTo, card.ID, h.Phone(name))
		}
	}
}

func TestLateReminderIsNotSent(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.AskToPush("main")
	card := h.Phone("developer").NextCard()
	card.Tap("Approve")
	jobs, err := river.NewClient(riverpgxv5.New(h.DB), &river.Config{})
	h.Must(err)
	_, token, _ := strings.Cut(card.Buttons[0][0].Data, ":")
	_, err = jobs.Insert(h.Ctx, approval.RemindCard{Token: token}, nil)
	h.Must(err)
	finishJobs(h)
	if phone := h.Phone("developer"); len(phone.Messages()) != 1 {
		t.Errorf("the chat holds%s", phone)
	}
}

func TestCardSaysThatItsStepHasEscalated(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(strings.Replace(servertest.Policy,
		"approvers: [manager]}", "approvers: [manager], escalate: {after: 1s, to: [translator]}}", 1)))
	id := h.Ask(client.Request{ActionType: "lenient"}).TransactionID
	wantText(t, h.Phone("manager").WaitForText("Escalated").Text, "For: Engineering manager, translator")
	card := h.Phone("translator").NextCard()
	wantText(t, card.Text, "Эскалация")
	card.Tap("Одобрить")
	h.WantOutcome(id, client.Confirmed, "")
}
