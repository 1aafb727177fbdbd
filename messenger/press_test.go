package messenger_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/audit"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

func TestLateTapShowsExpired(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("fix")
	card := h.Phone("developer").NextCard()
	h.PassDeadline(id)
	wantText(t, card.Tap("Approve"), "did not count. ⌛ Expired")
	wantText(t, card.Tap("Deny with a note"), "Expired")
	wantText(t, card.Closed().Text, "Expired")
	if got := h.Result(id).Outcome; got != client.Expired {
		t.Errorf("outcome %s", got)
	}
}

func TestAnotherChatsButtonCountsForNothing(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("main")
	card := h.Phone("developer").NextCard()
	h.WaitForEvent(id, "delivered", 1)
	for _, name := range []string{"stranger", "reviewer"} { // the reviewer's turn has yet to come
		phone := h.Phone(name)
		phone.Start()
		own := phone.WaitForText("registered")
		data := []string{"", "a:", "a:\x00", "e:x", "x:y", "a:" + strings.Repeat("A", 26)}
		for _, b := range slices.Concat(card.Buttons...) {
			data = append(data, b.Data)
		}
		for _, d := range data {
			toast, err := phone.Press(own, d).Toast(h.Ctx)
			h.Must(err)
			wantText(t, toast, "/pending")
		}
	}
	wantPending(t, h, id)
	h.WantEvents(id, "created", "step_started", "delivered", "refused", "refused", "refused", "refused")
}

func TestWrongAccountSeesNoDetailsAndIsWarned(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	asked := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "fix", "command": "private words"}})
	card := h.Phone("stranger").Scan(asked.ChannelEntry.URL)
	wantText(t, card.Text, "For: developer")
	wantText(t, card.Text, "Any answer from here declines it")
	wantPending(t, h, asked.TransactionID)
	wantText(t, card.Tap("Approve"), "now declined")
	h.WantOutcome(asked.TransactionID, client.Declined, client.WrongAccount)
	if strings.Contains(card.Text+card.Closed().Text, "private words") {
		t.Error("the stranger saw the command")
	}
	h.Must(h.Phone("stranger").Open(asked.ChannelEntry.URL))
	h.Phone("stranger").WaitForText("This link has expired")

	lenient := h.Ask(client.Request{ActionType: "lenient"})
	wantText(t, h.Phone("stranger").Scan(lenient.ChannelEntry.URL).Tap("Approve"), "did not count")
	wantPending(t, h, lenient.TransactionID)
}

func TestBotSpeaksThePersonsLanguage(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Ask(client.Request{ActionType: "deploy"})
	translator := h.Phone("translator") // the phone is in English; the policy says Russian
	card := translator.NextCard()
	wantText(t, card.Text, "Развернуть релиз?")
	wantText(t, card.Tap("Одобрить"), "Одобрено")
	translator.Send("/pending")
	translator.WaitForText("ничего не ждёт")

	visitor := h.PhoneOf(telegramsim.User{ID: 77, Language: "ru"})
	visitor.Start()
	wantText(t, visitor.WaitForText("не зарегистрирован").Text, "77")
}

func TestPendingBringsACardBack(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	phone := h.Phone("developer")
	first := h.AskToPush("first")
	old := phone.NextCard()
	second := h.AskToPush("second")
	phone.Delete(phone.NextCard().Message)

	phone.Send("/pending")
	list := phone.NextCard()
	wantText(t, list.Text, "1. The agent wants to push first.")
	list.Tap("Show 1")
	phone.NextCard().Tap("Approve")
	h.WantOutcome(first, client.Confirmed, "")
	wantText(t, old.Closed().Text, "shown again below")
	wantText(t, list.Tap("Show 1"), "Approved by developer")

	list.Tap("Show 2")
	phone.NextCard().Tap("Deny")
	h.WantOutcome(second, client.Declined, client.Denied)
}

func invite(h *servertest.Host, person string) (link, token string) {
	token, err := h.Identities.Invite(h.Ctx, person, time.Hour)
	h.Must(err)
	return "https://t.me/assent_bot?start=" + token, token
}

func TestEnrolmentAsksFirstAndIsAnnounced(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.Ask(client.Request{ActionType: "lenient"}).TransactionID
	link, token := invite(h, "manager")
	phone := h.PhoneOf(telegramsim.User{ID: 77, Name: "https://example.com", Username: "second"})
	offer, rival := phone.Scan(link), h.Phone("stranger").Scan(link)
	wantText(t, offer.Text, "Register this account as Engineering manager?")
	wantText(t, h.Phone("developer").Scan(link).Tap("Confirm"), "belongs to another person")
	if slices.ContainsFunc(h.Entries(""), func(e audit.Entry) bool { return e.Event == "enrolled" && e.Reason == "link" }) {
		t.Fatal("somebody was enrolled without confirming")
	}

	offer.Tap("Confirm")
	wantText(t, offer.Closed().Text, "now registered as Engineering manager")
	wantText(t, rival.Tap("Confirm"), "already used")
	if news := h.Phone("manager").WaitForText("telegram:77"); news.Live() != nil {
		t.Errorf("the new account's name is live: %q", news.Live())
	}
	phone.NextCard().Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")

	var stored bool
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT EXISTS (SELECT FROM river_job WHERE strpos(args::text, $1) > 0)`, token).Scan(&stored))
	if stored {
		t.Error("the link's token is in the job queue")
	}
}

func TestEnrolmentThatCannotBeShownSaysSo(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	link, _ := invite(h, "newcomer")
	phone := h.Phone("newcomer")
	h.Telegram.Fail("sendMessage", 1, telegramsim.Fault{Status: 500})
	h.Must(phone.Open(link))
	phone.WaitForText("Open it again")
	wantText(t, phone.Scan(link).Tap("Confirm"), "now registered")
}
