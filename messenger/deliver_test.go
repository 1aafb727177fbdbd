package messenger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

var longCommand = strings.Repeat("echo '<&>' 🚀 >> a_b\n", 700) + "rm -rf /srv"

func TestMarkupInACommandStaysText(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	const command = "cat a_b_c [x](https://example.com) `id` *y* <b> > out && ping @someone /pending"
	id := askToRun(h, command)
	card := h.Phone("developer").NextCard()
	card.Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	closed := card.Closed()
	wantText(t, closed.Text, "Approved by developer")
	for _, m := range []telegramsim.Message{card.Message, closed} {
		if !slices.Equal(m.Styled("pre"), []string{command}) || m.Live() != nil || m.Previews {
			t.Errorf("block %q, live %q, previews %t", m.Styled("pre"), m.Live(), m.Previews)
		}
	}
}

func TestCardsAroundTheLimitArriveAndClose(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	phone, sent := h.Phone("developer"), ""
	for _, units := range []int{2940, 2960, 4000, 4096, 4100} {
		command := strings.Repeat("&<🚀", units/4)
		askToRun(h, command)
		card := phone.NextCard()
		if sent += command; blocks(phone) != sent {
			t.Fatalf("%d units: the buttons came before the whole command", units)
		}
		card.Tap("Deny")
		card.Closed()
	}
	for _, c := range refused(h.Telegram.Calls("")) {
		wantText(t, c.Error, "not modified")
	}
}

func TestLongCardResumesWhereItStopped(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Telegram.Fail("sendMessage", 1<<30, telegramsim.Fault{Status: 500, After: 2})
	id := askToRun(h, longCommand)
	h.Must(h.Telegram.Wait(h.Ctx, func() bool { return len(refused(h.Telegram.Calls("sendMessage"))) > 0 }))
	h.WantEvents(id, "created", "step_started")
	h.Restart()
	h.Telegram.Heal()

	phone := h.Phone("developer")
	phone.NextCard()
	parts := phone.Messages()
	for i, m := range parts {
		wantText(t, m.Text, fmt.Sprintf("part %d of %d", i+1, len(parts)))
		if (m.Buttons != nil) != (i == len(parts)-1) {
			t.Errorf("part %d has the buttons %q", i+1, m.Labels())
		}
	}
	if blocks(phone) != longCommand {
		t.Error("the parts do not add up to the command")
	}
}

func TestHalfSentCardClosesWithoutTheRest(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Telegram.Fail("sendMessage", 1<<30, telegramsim.Fault{Status: 500, After: 1})
	id := askToRun(h, longCommand)
	phone := h.Phone("developer")
	phone.WaitForText("part 1 of")
	h.PassDeadline(id)
	h.WantOutcome(id, client.Expired, client.Undelivered)
	if m := phone.WaitForText("Expired"); m.ID != 1 || m.Buttons != nil {
		t.Errorf("the chat holds%s", phone)
	}
}

func TestRetryAfterHoldsBackOnlyThatChat(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Telegram.Fail("sendMessage", 1, telegramsim.Fault{RetryAfter: 3600, Chat: 1001})
	var id string
	for range 20 { // more than there are workers
		id = h.AskToPush("fix")
	}
	h.Ask(client.Request{ActionType: "lenient"})
	h.Phone("manager").NextCard()
	h.PassDeadline(id)
	h.WantOutcome(id, client.Expired, client.Undelivered)
	if got := refused(h.Telegram.Calls("sendMessage")); len(got) != 1 {
		t.Errorf("want one call to the limited chat, got %v", got)
	}
}

func TestCardArrivesAfterRetryAfter(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Telegram.Fail("sendMessage", 1, telegramsim.Fault{RetryAfter: 1})
	id := h.AskToPush("fix")
	h.WaitForEvent(id, "delivered", 1)
	if calls := h.Telegram.Calls("sendMessage"); len(calls) != 2 || calls[1].At.Sub(calls[0].At) < time.Second {
		t.Errorf("want a second call a second after the first, got %v", calls)
	}
	h.PassDeadline(id)
	h.WantOutcome(id, client.Expired, client.Unanswered)
}

func TestBlockedApproverIsReportedAndNotRetried(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	reviewer := h.Phone("reviewer")
	reviewer.Block()
	id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	got := h.WaitForEvent(id, "delivery_failed", 1).Step.Unreachable
	if !slices.Equal(got, []client.Unreachable{{Person: "reviewer", Cause: "blocked"}}) {
		t.Errorf("unreachable: %v", got)
	}
	card := h.Phone("manager").NextCard()
	card.Tap("Approve")
	card.Closed()

	reviewer.Start()
	reviewer.NextCard().Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	forbidden := slices.DeleteFunc(h.Telegram.Calls(""), func(c telegramsim.Call) bool { return c.Status != 403 })
	if len(forbidden) != 1 {
		t.Errorf("want one refused call, got %v", forbidden)
	}
}

func TestRejectedCardAllowsNothing(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Telegram.Fail("sendMessage", 1, telegramsim.Fault{Status: 400, Description: "message is too long"})
	id := h.AskToPush("fix")
	if got := h.WaitForEvent(id, "delivery_failed", 1); got.Outcome != client.Pending || got.Step.Unreachable[0].Cause != "rejected" {
		t.Errorf("outcome %s, step %+v", got.Outcome, got.Step)
	}
	h.PassDeadline(id)
	h.WantOutcome(id, client.Expired, client.Undelivered)
}

func TestRejectedRedrawStillRemovesTheButtons(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.AskToPush("fix")
	card := h.Phone("developer").NextCard()
	h.Telegram.Fail("editMessageText", 1, telegramsim.Fault{Status: 400})
	card.Tap("Deny")
	wantText(t, card.Closed().Text, "Denied by developer")
}

func TestCopySentTwiceWorksAndIsRepaired(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Telegram.Fail("sendMessage", 1, telegramsim.Fault{LoseReply: true})
	id := h.AskToPush("fix")
	h.WaitForEvent(id, "delivered", 1)
	phone := h.Phone("developer")
	known, stray := phone.NextCard(), phone.NextCard()
	stray.Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	wantText(t, stray.Closed().Text, "Approved by")
	wantText(t, known.Closed().Text, "Approved by")
}

func TestCopyTappedBeforeTheEndShowsNoStatusThatGoesStale(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Telegram.Fail("sendMessage", 1, telegramsim.Fault{LoseReply: true})
	id := h.AskToPush("main")
	h.WaitForEvent(id, "delivered", 1)
	phone := h.Phone("developer")
	_, stray := phone.NextCard(), phone.NextCard()
	stray.Tap("Approve")
	wantText(t, stray.Closed().Text, "shown again below")
	h.Phone("reviewer").NextCard().Tap("Approve")
	phone.WaitForText("Approved by developer, reviewer")
}

func TestTapProvesDeliveryWhenTheSendNeverReplied(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Telegram.Fail("sendMessage", 1, telegramsim.Fault{LoseReply: true})
	h.Telegram.Fail("sendMessage", 1<<30, telegramsim.Fault{Status: 500, Chat: 1001})
	id := h.AskToPush("main")
	card := h.Phone("developer").NextCard()
	card.Tap("Approve")
	wantText(t, card.Closed().Text, "Waiting for others (step 2 of 2)")
	h.Phone("reviewer").NextCard().Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	h.Phone("developer").WaitForText("Approved by developer, reviewer")
}

func TestEveryEndingClosesEveryCopy(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	for want, end := range map[string]func(string, servertest.Card){
		"Denied by reviewer": func(_ string, c servertest.Card) { c.Tap("Deny") },
		"Expired":            func(id string, _ servertest.Card) { h.PassDeadline(id) },
		"the caller cancelled it": func(id string, _ servertest.Card) {
			_, err := h.Client(servertest.Caller).Cancel(h.Ctx, id)
			h.Must(err)
		},
	} {
		asked := h.Ask(client.Request{ActionType: "deploy"})
		manager := h.Phone("manager")
		cards := []servertest.Card{h.Phone("reviewer").NextCard(), manager.NextCard(), manager.Scan(asked.ChannelEntry.URL)}
		end(asked.TransactionID, cards[0])
		for _, card := range cards {
			wantText(t, card.Closed().Text, want)
		}
	}
}

func TestReplicasSendEachCardOnce(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	replica := h.Replica()
	const n = 10
	for i := range n {
		id := []*servertest.Host{h, replica}[i%2].AskToPush("fix")
		h.Phone("developer").NextCard()
		_, err := h.Client(servertest.Caller).Cancel(h.Ctx, id)
		h.Must(err)
	}
	phone := h.Phone("developer")
	h.Must(h.Telegram.Wait(h.Ctx, func() bool { return strings.Count(phone.String(), "cancelled") == n }))
	if len(phone.Messages()) != n {
		t.Errorf("the chat holds%s", phone)
	}
}
