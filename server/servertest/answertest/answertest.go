// Package answertest gives a test's host the answers that take more than one tap.
package answertest

import (
	"slices"
	"strconv"
	"time"

	"assent/approval/rules"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

// ApproveLess answers a phone's next card with a lower number.
func ApproveLess(h *servertest.Host, phone *servertest.Phone, number string) {
	card := phone.NextCard()
	for !slices.Contains(card.Labels(), "Approve less") {
		card = phone.NextCard()
	}
	card.Tap("Approve less")
	phone.Reply(phone.WaitFor("the prompt for a number", func(m telegramsim.Message) bool { return m.WantsReply && m.ID > card.ID }), number)
	offer := phone.WaitFor("the lower number", func(m telegramsim.Message) bool {
		return m.ID > card.ID && slices.Contains(m.Labels(), "Approve "+number)
	})
	_, err := phone.Tap(h.Ctx, offer, "Approve "+number)
	h.Must(err)
}

// BreakGlass confirms the latest transaction from a phone's account.
func BreakGlass(h *servertest.Host, phone *servertest.Phone, reason string) {
	card, err := h.Approvals.People.GlassCard(h.Ctx, Latest(h), account(phone))
	h.Must(err)
	_, err = h.Approvals.People.BreakGlass(h.Ctx, card.Token, account(phone), reason)
	h.Must(err)
}

// GoAway marks a phone's person as away for three days, and returns what requesters should be told.
func GoAway(h *servertest.Host, phone *servertest.Phone) (notice string) {
	until, err := h.Approvals.People.SetAway(h.Ctx, account(phone), 72*time.Hour)
	h.Must(err)
	return phone.User().Name + " is away until " + until.Local().Format("2 Jan 15:04 MST")
}

// Latest returns the id of the newest transaction.
func Latest(h *servertest.Host) (id string) {
	for _, e := range h.Entries("") {
		if e.Event == "created" {
			id = e.Transaction
		}
	}
	return id
}

func account(phone *servertest.Phone) rules.Account {
	return rules.Account{Channel: "telegram", ID: strconv.FormatInt(phone.User().ID, 10), Person: phone.User().Name}
}
