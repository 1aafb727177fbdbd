package messenger_test

import (
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/server/servertest"
)

func TestGrantIsOfferedListedAndRevoked(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPushGrant())
	developer := h.Phone("developer")
	h.AskToPush("fix")
	card := developer.NextCard()
	wantText(t, card.Text, "and with:\nBranch: fix\nOther values may differ. It holds only if every approver chooses it.")
	wantText(t, card.Tap("Approve for 30 min"), "holds for 30 min")
	wantText(t, card.Closed().Text, "The grant holds until 20")
	h.WantOutcome(h.AskToPush("fix"), client.Confirmed, "")

	h.Phone("translator").Send("/grants")
	nothing := h.Phone("translator").WaitForText("нет действующих разрешений")
	developer.Send("/grants")
	list := developer.NextCard()
	wantText(t, list.Text, "1. push\nBranch: fix\nRequested by developer through agent\nGranted by developer until")
	toast, err := h.Phone("translator").Press(nothing, list.Buttons[0][0].Data).Toast(h.Ctx)
	h.Must(err)
	wantText(t, toast, "не к вам")

	wantText(t, list.Tap("Revoke 1"), "Revoked")
	wantText(t, list.Closed().Text, "no live grants")
	wantText(t, list.Tap("Revoke 1"), "Revoked")
	wantPending(t, h, h.AskToPush("fix"))
	if menu := h.Telegram.Commands("ru"); !slices.Contains(menu, "grants") {
		t.Errorf("the menu holds %q", menu)
	}
}

func TestGrantNeedsEveryApprover(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPushGrant())
	id := h.AskToPush("main")
	first := h.Phone("developer").NextCard()
	wantText(t, first.Tap("Approve for 30 min"), "starts only if every approver")
	second := h.Phone("reviewer").NextCard()
	second.Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	if closed := second.Closed().Text; strings.Contains(closed, "grant") {
		t.Errorf("the card speaks of a grant:\n%s", closed)
	}
	wantPending(t, h, h.AskToPush("main"))
}

func TestGrantThatWasNotOfferedDoesNotStart(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.AskToPush("fix")
	card := h.Phone("developer").NextCard()
	toast, err := h.Phone("developer").Press(card.Message, "g"+card.Buttons[0][0].Data[1:]).Toast(h.Ctx)
	h.Must(err)
	wantText(t, toast, "no grant has started")
	wantPending(t, h, h.AskToPush("fix"))
}
