package channeltest

import (
	"strings"
	"testing"

	"assent/approval/client"
)

func (w world) askToSpend(action, usd string) string {
	return w.Ask(client.Request{ActionType: action, SlotValues: client.Slots{"cost_usd": usd}, AcceptChanges: true}).TransactionID
}

func TestASmallRequestSendsNoCard(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		manager := w.person("manager")
		w.WantOutcome(w.askToSpend("spend", "30"), client.Confirmed, "")
		w.askToSpend("spend", "31")
		w.seeText(manager, "with this request: 61")
		if got := manager.messages(); len(got) != 1 {
			t.Errorf("the manager has %v", got)
		}
	})
}

func TestALowerAmountIsApprovedOnlyOnceItIsConfirmed(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		id, manager := w.askToSpend("spend", "6250"), w.person("manager")
		card := w.seeButton(manager, "Approve less")
		w.tap(manager, card, "Deny with a note", "note") // a slip, which the next press replaces
		w.seeText(manager, "your note")
		w.tap(manager, card, "Approve less", "amount")
		prompt := w.seeText(manager, "the amount that you allow")
		manager.reply(prompt, "7000")
		w.see(manager, "the limits", func(m message) bool { return strings.HasPrefix(m.text, "Cost in USD must be a number below 6250") })
		manager.reply(prompt, "200")
		w.seeButton(manager, "Approve 200")
		manager.reply(prompt, "$2,000")
		offer := w.seeButton(manager, "Approve 2000")
		w.wantPending(id)

		w.tap(manager, offer, "Approve 2000", "Approved, for 2000")
		if got := w.WantOutcome(id, client.Confirmed, "").Changes["cost_usd"]; got != (client.Change{Asked: "6250", Approved: "2000"}) {
			t.Errorf("the change is %+v", got)
		}
		w.seeClosed(manager, card, "Cost in USD: 2000, not 6250. Lowered by manager.")
		w.seeClosed(manager, offer, "Approved, for 2000")
		w.tap(manager, offer, "Approve 2000", "already")
	})
}

func TestAGroupsCardIsLoweredInPrivateAndOnlyByItsApprovers(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		id, manager, developer := w.askToSpend("shared-spend", "900"), w.person("manager"), w.person("developer")
		card := w.seeButton(w.group(), "Approve less")
		w.tap(developer, card, "Approve less", "did not count")
		w.tap(manager, card, "Approve less", "")
		manager.reply(w.seeText(manager, "the amount that you allow"), "400")
		offer := w.seeButton(manager, "Approve 400")

		developer.command("help")
		if toast := developer.press(w.seeText(developer, "registered"), offer.buttons["Approve 400"])(); !strings.Contains(toast, "did not count") {
			t.Errorf("the requester's press brought %q", toast)
		}
		w.wantPending(id)
		w.tap(manager, offer, "Approve 400", "Approved, for 400")
		w.seeClosed(w.group(), card, "400, not 900")
	})
}

func TestAwayLetsTheStandInAnswerUntilBack(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		manager, reviewer := w.person("manager"), w.person("reviewer")
		manager.command("away 31d")
		w.seeText(manager, "allows up to 30d")
		manager.command("away 3d")
		w.seeText(manager, "You are away until")

		id := w.askToSpend("spend", "100")
		if card := w.seeButton(reviewer, "Approve"); !strings.Contains(card.text, "manager is away until") {
			t.Errorf("the stand-in's card is %q", card.text)
		}
		manager.command("pending")
		w.see(manager, "a list", func(m message) bool {
			return strings.Contains(m.text, "You are away") && strings.Contains(m.text, "Waiting for your answer: 1")
		})
		manager.command("back")
		w.approve(manager)
		w.WantOutcome(id, client.Confirmed, "")
	})
}

func TestTheGlassIsBrokenWithAReasonAndReviewed(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		const reason = "*Down* since 03:00, see https://example.com/?a=1&b=2"
		id, developer, reviewer, manager := w.askToSpend("spend", "100"), w.person("developer"), w.person("reviewer"), w.person("manager")
		skipped := w.seeButton(manager, "Approve")
		developer.command("breakglass")
		w.seeText(developer, "No waiting request")

		reviewer.command("breakglass")
		list := w.seeButton(reviewer, "Show 1")
		reviewer.press(list, list.buttons["Show 1"])
		card := w.seeButton(reviewer, "Break the glass")
		w.tap(reviewer, card, "Break the glass", "reason")
		reviewer.reply(w.seeText(reviewer, "why this cannot wait"), reason)
		offer := w.seeButton(reviewer, "Confirm it now")
		if toast := manager.press(skipped, offer.buttons["Confirm it now"])(); !strings.Contains(toast, "does not work") {
			t.Errorf("another's press brought %q", toast)
		}
		w.wantPending(id)

		w.tap(reviewer, offer, "Confirm it now", "is confirmed")
		if got := w.WantOutcome(id, client.Confirmed, "").BreakGlass; got == nil || got.Reason != reason {
			t.Fatalf("the result has %+v", got)
		}
		w.seeClosed(reviewer, card, "Confirmed by reviewer, who broke the glass")
		w.seeClosed(manager, skipped, "Confirmed by reviewer, who broke the glass")
		notice := w.seeButton(manager, "Mark as reviewed")
		if !strings.Contains(notice.literal, reason) || len(notice.live) != 1 || !strings.HasSuffix(notice.live[0], id) {
			t.Errorf("the notice is %+v", notice)
		}
		w.tap(manager, notice, "Mark as reviewed", "marked as reviewed")
		w.seeClosed(manager, notice, "Reviewed by manager")
		w.wantOnce(id, "glass_reviewed")
	})
}
