package messenger_test

import (
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/audit"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

const groupID = -1001234567890

// A team is a host whose deployments, which need two of three, are posted to a group.
type team struct {
	*servertest.Host
	group *telegramsim.Group
}

func withStep(keys string) servertest.Option {
	return servertest.WithPolicy(strings.Replace(servertest.Policy, "quorum: 2}", "quorum: 2, "+keys+"}", 1))
}

func newTeam(t *testing.T, only string) team {
	h := servertest.New(t, withStep("post_to: {telegram: -1001234567890, only: "+only+"}"))
	return team{h, h.Telegram.Group(groupID)}
}

// deploy asks, and waits until the group's card is delivered.
func (h team) deploy() (string, telegramsim.Message) {
	before := len(h.group.Messages())
	id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	card, err := h.group.Wait(h.Ctx, func(m telegramsim.Message) bool { return m.ID > before })
	h.Must(err)
	h.WaitForEvent(id, "delivered", 1)
	return id, card
}

func (h team) tap(name string, card telegramsim.Message, label string) string {
	toast, err := h.group.Tap(h.Ctx, h.Phone(name).Phone, card, label)
	h.Must(err)
	return toast
}

// shows waits until a card holds text, and returns it as it then looks.
func (h team) shows(card telegramsim.Message, text string) telegramsim.Message {
	m, err := h.group.Wait(h.Ctx, func(m telegramsim.Message) bool { return m.ID == card.ID && strings.Contains(m.Text, text) })
	h.Must(err)
	return m
}

// finishJobs waits until the bot has written all that it has queued.
func finishJobs(h *servertest.Host) {
	h.Must(h.Telegram.Settle(h.Ctx))
	for busy := true; busy; {
		h.Must(h.DB.QueryRow(h.Ctx, `SELECT EXISTS (SELECT FROM river_job WHERE finalized_at IS NULL
			AND kind IN ('show_card', 'remind_card', 'reply', 'announce_account')) FROM pg_sleep(0.01)`).Scan(&busy))
	}
}

func TestGroupSeesProgressAndEachPersonCountsOnce(t *testing.T) {
	t.Parallel()
	h := newTeam(t, "false")
	id, card := h.deploy()
	wantText(t, h.tap("reviewer", card, "Approve"), "Approved.")
	if m := h.shows(card, "Approved so far: reviewer"); len(m.Buttons) == 0 {
		t.Fatal("the card closed after one approval of two")
	}
	wantText(t, h.tap("reviewer", card, "Approve"), "already")
	wantPending(t, h.Host, id)
	wantText(t, h.tap("translator", card, "Approve"), "Одобрено.")
	h.WantOutcome(id, client.Confirmed, "")
	if m := h.shows(card, "✅ Approved by reviewer, translator"); len(m.Buttons) > 0 {
		t.Errorf("the closed card has %q", m.Labels())
	}
}

func TestNotEveryMembersTapCounts(t *testing.T) {
	t.Parallel()
	h := newTeam(t, "true")
	id, card := h.deploy()
	for _, name := range []string{"stranger", "developer"} { // in no policy, and the requester
		for _, label := range card.Labels() {
			wantText(t, h.tap(name, card, label), "did not count")
		}
	}
	finishJobs(h.Host)
	wantPending(t, h.Host, id)
	h.WantEvents(id, "created", "step_started", "delivered", "refused", "refused", "refused", "refused") // both ways to deny are one answer
	if all := h.group.Messages(); len(all) != 1 || all[0].Edits > 0 || len(h.Phone("developer").Messages()) > 0 {
		t.Fatalf("wrong presses left a trace:%s%s", h.group, h.Phone("developer"))
	}
	h.tap("reviewer", card, "Approve")
	h.tap("manager", card, "Approve")
	h.WantOutcome(id, client.Confirmed, "")
}

func TestOutsiderCannotSpoilAnotherCard(t *testing.T) {
	t.Parallel()
	h := newTeam(t, "true")
	_, closed := h.deploy()
	h.tap("reviewer", closed, "Deny")
	_, first := h.deploy()
	_, second := h.deploy()
	data := []string{"e:x", "l:x", "v:x", "s:" + first.Buttons[0][0].Data[2:]}
	for _, b := range slices.Concat(append(first.Buttons, closed.Buttons...)...) {
		data = append(data, b.Data)
	}
	for _, d := range data {
		_, err := h.group.Press(h.Phone("developer").Phone, second, d).Toast(h.Ctx)
		h.Must(err)
	}
	finishJobs(h.Host)
	if all := h.group.Messages(); len(all) != 3 || all[1].Edits+all[2].Edits > 0 || len(h.Phone("developer").Messages()) > 0 {
		t.Errorf("the presses left a trace:%s%s", h.group, h.Phone("developer"))
	}
}

func TestGroupsButtonsWorkNowhereElse(t *testing.T) {
	t.Parallel()
	h := newTeam(t, "true")
	id, card := h.deploy()
	reviewer := h.Phone("reviewer").Phone
	for _, b := range slices.Concat(card.Buttons...) {
		for _, press := range []*telegramsim.Press{h.Telegram.Group(-5).Press(reviewer, card, b.Data), reviewer.Press(card, b.Data)} {
			toast, err := press.Toast(h.Ctx)
			h.Must(err)
			wantText(t, toast, "does not work here")
		}
	}
	wantPending(t, h.Host, id)
}

func TestNoteForAGroupCardIsTakenInPrivate(t *testing.T) {
	t.Parallel()
	h := newTeam(t, "true")
	id, card := h.deploy()
	reviewer := h.Phone("reviewer")
	wantText(t, h.tap("reviewer", card, "Deny with a note"), "direct chat")
	prompt := reviewer.WaitForText("The group will see your note")
	h.group.Reply(reviewer.Phone, card, "only chatting")
	h.Must(h.Telegram.Settle(h.Ctx))
	wantPending(t, h.Host, id)
	reviewer.Reply(prompt, "Not on a Friday")
	h.WantOutcome(id, client.Declined, client.Denied)
	h.shows(card, "Denied by reviewer\nNote: Not on a Friday")
}

func TestNoteThatCannotBeAskedForDeniesNothing(t *testing.T) {
	t.Parallel()
	h := newTeam(t, "true")
	id, card := h.deploy()
	reviewer := h.Phone("reviewer")
	reviewer.Block()
	wantText(t, h.tap("reviewer", card, "Deny with a note"), "cannot write to you")
	reviewer.Send("hello")
	reviewer.WaitForText("is registered as")
	wantPending(t, h.Host, id)

	h.Telegram.Fail("sendMessage", 1, telegramsim.Fault{Status: 502, Chat: reviewer.User().ID})
	h.tap("reviewer", card, "Deny with a note")
	reviewer.WaitForText("with your note")
	reviewer.Send("No")
	h.WantOutcome(id, client.Declined, client.Denied)
}

func TestApprovingInTheGroupDropsTheNote(t *testing.T) {
	t.Parallel()
	h := newTeam(t, "true")
	id, card := h.deploy()
	h.tap("reviewer", card, "Deny with a note")
	h.tap("reviewer", card, "Approve")
	h.Phone("reviewer").Send("thanks")
	h.Phone("reviewer").WaitForText("is registered as")
	wantPending(t, h.Host, id)
}

func TestGroupThatShutsTheBotOutIsNotRetried(t *testing.T) {
	t.Parallel()
	for cause, shut := range map[string]func(*telegramsim.Server){
		"chat not found":         func(*telegramsim.Server) {},
		"kicked":                 func(s *telegramsim.Server) { s.Group(groupID).RemoveBot() },
		"not enough rights":      func(s *telegramsim.Server) { s.Group(groupID).MuteBot() },
		"put -100777 in post_to": func(s *telegramsim.Server) { s.Group(groupID).Upgrade(-100777) },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			h := servertest.New(t, withStep("post_to: {telegram: -1001234567890}"))
			shut(h.Telegram)
			id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
			finishJobs(h)
			wantText(t, h.Log(), cause)
			failed := slices.DeleteFunc(h.Entries(id), func(e audit.Entry) bool { return e.Event != "delivery_failed" })
			if tries := refused(h.Telegram.Calls("sendMessage")); len(tries) != 1 || len(failed) != 1 {
				t.Fatalf("tries: %v; events: %v", tries, h.Events(id))
			}
			h.Phone("reviewer").NextCard().Tap("Approve")
			h.Phone("manager").NextCard().Tap("Approve")
			h.WantOutcome(id, client.Confirmed, "")
		})
	}
}

func TestLimitedGroupIsLeftAloneUntilItsTime(t *testing.T) {
	t.Parallel()
	h := newTeam(t, "true")
	h.Telegram.Fail("sendMessage", 1, telegramsim.Fault{RetryAfter: 1, Chat: groupID})
	for range 3 {
		h.Ask(client.Request{ActionType: "deploy"})
	}
	h.Must(h.Telegram.Wait(h.Ctx, func() bool { return len(h.group.Messages()) == 3 }))
	if tries := refused(h.Telegram.Calls("sendMessage")); len(tries) != 1 {
		t.Errorf("refused calls: %v", tries)
	}
}
