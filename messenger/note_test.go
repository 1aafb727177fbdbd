package messenger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

// startNote asks to push a branch, and presses "Deny with a note" on its card.
func startNote(h *servertest.Host, branch string) (id string, card servertest.Card, prompt telegramsim.Message) {
	id = h.AskToPush(branch)
	phone := h.Phone("developer")
	card = phone.NextCard()
	card.Tap("Deny with a note")
	return id, card, phone.WaitFor("a prompt", func(m telegramsim.Message) bool { return m.WantsReply && strings.Contains(m.Text, branch) })
}

func wantNote(t *testing.T, h *servertest.Host, id, want string) {
	t.Helper()
	if got := h.WantOutcome(id, client.Declined, client.Denied).Note; got == nil || *got != want {
		t.Fatalf("the note is not %q: %+v", want, h.Entries(id))
	}
}

func TestNotesLandOnTheirOwnRequestsAfterARestart(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	first, _, firstPrompt := startNote(h, "first")
	second, card, secondPrompt := startNote(h, "second")
	h.Replica()
	h.Restart()

	phone := h.Phone("developer")
	phone.Send("for one of them")
	phone.WaitForText("not clear which request")
	wantPending(t, h, first, second)

	phone.Reply(secondPrompt, "/tmp is wrong, see https://example.com")
	wantNote(t, h, second, "/tmp is wrong, see https://example.com")
	if m := card.Closed(); !strings.Contains(m.Text, "Note: /tmp is wrong") || m.Live() != nil {
		t.Errorf("the card reads %q, with %q live", m.Text, m.Live())
	}
	phone.Send("and another thing")
	phone.WaitForText("Answer with a card's buttons")
	wantPending(t, h, first)

	phone.Reply(firstPrompt, "rebase first")
	wantNote(t, h, first, "rebase first")
}

func TestOnlyNoteNeedsNoQuoteAndMayBeLong(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id, card, _ := startNote(h, "fix")
	note := strings.Repeat("🚀\u202E", 1365)
	h.Phone("developer").Send(note)
	wantNote(t, h, id, note)
	wantText(t, card.Closed().Text, "The agent wants to push fix.")
}

func TestWhatIsNotANoteDeniesNothing(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id, card, prompt := startNote(h, "fix")
	phone := h.Phone("developer")
	phone.Forward("somebody else's opinion")
	phone.Reply(prompt, "") // a picture
	phone.WaitForText("must be text")
	phone.Reply(card.Message, "a reply to something else")
	phone.Send("/cancel")
	phone.Send("never mind")
	h.Must(h.Telegram.Settle(h.Ctx))
	wantPending(t, h, id)
}

func TestChatAfterApprovingIsNotANote(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	phone := h.Phone("reviewer")
	card := phone.NextCard()
	card.Tap("Deny with a note")
	card.Tap("Approve")
	phone.Send("thanks")
	phone.WaitForText("Answer with a card's buttons")
	wantPending(t, h, id)
}

func TestReplyToAPromptThatWasNeverConfirmedSent(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	other, _, _ := startNote(h, "other")
	h.Telegram.Fail("sendMessage", 1<<30, telegramsim.Fault{LoseReply: true, After: 1})
	id, _, prompt := startNote(h, "fix")
	h.Phone("developer").Reply(prompt, "not yet")
	wantNote(t, h, id, "not yet")
	wantPending(t, h, other)
}

func TestNoteReportedTwiceDeniesOneRequest(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	first, _, _ := startNote(h, "first")
	phone := h.Phone("developer")
	phone.Send("not yet")
	wantNote(t, h, first, "not yet")
	messages := phone.Messages()
	note := messages[slices.IndexFunc(messages, func(m telegramsim.Message) bool { return !m.FromBot })]

	second, _, _ := startNote(h, "second")
	h.Must(h.Telegram.Inject(fmt.Sprintf(
		`{"message": {"message_id": %d, "from": {"id": 1001}, "chat": {"id": 1001, "type": "private"}, "text": "not yet"}}`, note.ID)))
	phone.WaitForText("already given this answer")
	wantPending(t, h, second)
}
