package approval_test

import (
	"errors"
	"path"
	"slices"
	"strings"
	"testing"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/rules"
	"assent/server/servertest"
)

func inbox(t *testing.T, h *servertest.Host, person string, want int) []approval.Card {
	t.Helper()
	page, err := h.Approvals.People.Inbox(h.Ctx, person, 0)
	cards := page.Cards
	if err != nil || len(cards) != want {
		t.Fatalf("%s has %d in their inbox, want %d (error: %v)", person, len(cards), want, err)
	}
	return cards
}

func linked(h *servertest.Host, url, person string) approval.Card {
	card, err := h.Approvals.People.LinkedCard(h.Ctx, path.Base(url), person)
	h.Must(err)
	return card
}

func approvalOnWeb(h *servertest.Host, token, person string) approval.WebAnswer {
	return approval.WebAnswer{Token: token, By: h.Session(person), Approve: true}
}

func approveOnWeb(t *testing.T, h *servertest.Host, card approval.Card, want rules.AnswerStatus) {
	t.Helper()
	if got, err := h.Approvals.People.AnswerOnWeb(h.Ctx, approvalOnWeb(h, card.Token, card.Chat)); got.Status != want {
		t.Fatalf("the answer of %s is %q, want %q (error: %v)", card.Chat, got.Status, want, err)
	}
}

func TestAChainIsAnsweredWithNoMessenger(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	created := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "main"}})
	id, entry := created.TransactionID, created.ChannelEntry
	if entry.Kind != "page_url" || entry.ChannelType != nil || entry.DisplayName != nil || !strings.HasPrefix(entry.URL, h.URL+"/web/") {
		t.Fatalf("the entry is %+v, want a page of the host", entry)
	}
	if step := h.Result(id).Step; step.Pushed || len(step.Unreachable) > 0 || step.URL != entry.URL {
		t.Fatalf("the step is %+v, want only its link", step)
	}
	inbox(t, h, "reviewer", 0)
	first := inbox(t, h, "developer", 1)[0]
	linked(h, entry.URL, "manager")
	h.WantEvents(id, "created", "step_started")

	approveOnWeb(t, h, first, rules.Counted)
	approveOnWeb(t, h, first, rules.Repeated)
	inbox(t, h, "developer", 0)
	if _, err := h.Approvals.People.LinkedCard(h.Ctx, path.Base(entry.URL), "reviewer"); !errors.Is(err, approval.ErrNoLink) {
		t.Fatalf("the first step's link gives %v in the second", err)
	}
	approveOnWeb(t, h, inbox(t, h, "reviewer", 1)[0], rules.Counted)
	h.WantEvents(id, "created", "step_started", "approved", "step_started", "approved", "confirmed")
}

func TestTheInboxIsOnlyForActionsThatListIt(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	link := h.Ask(client.Request{ActionType: "refund", SlotValues: client.Slots{"amount": "5"}}).ChannelEntry.URL
	h.AskToPush("topic")
	inbox(t, h, "developer", 0)
	_, token, _ := strings.Cut(link, "start=")
	if _, err := h.Approvals.People.LinkedCard(h.Ctx, token, "developer"); !errors.Is(err, approval.ErrNoLink) {
		t.Fatalf("a messenger's link gives %v on the web", err)
	}
}

func TestAStalePageCannotApproveALaterStep(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithoutBot(), servertest.WithPolicy(`
people: {first: {}, second: {}}
clients: {agent: {secret_env: SECRET, actions: [release]}}
actions:
  release:
    wordings: {en: ["Release?"]}
    channels: [web]
    steps: [{name: one, approvers: [first, second]}, {name: two, approvers: [first, second]}]
`))
	id := h.Ask(client.Request{ActionType: "release"}).TransactionID
	stale := inbox(t, h, "second", 1)[0]
	approveOnWeb(t, h, inbox(t, h, "first", 1)[0], rules.Counted)
	approveOnWeb(t, h, stale, rules.StepOver)

	for name, a := range map[string]approval.WebAnswer{
		"an edited ticket":   approvalOnWeb(h, strings.Replace(stale.Token, ".0.", ".1.", 1), "second"),
		"another's ticket":   approvalOnWeb(h, inbox(t, h, "second", 1)[0].Token, "first"),
		"the transaction id": approvalOnWeb(h, id, "second"),
	} {
		if _, err := h.Approvals.People.AnswerOnWeb(h.Ctx, a); !errors.Is(err, approval.ErrNoCard) {
			t.Errorf("%s gives %v, want no card", name, err)
		}
	}
	wantPending(t, h, id, "second")
	wantRefusal(t, h, id, "person:second", rules.StepOver)
}

func TestAPersonOnTwoChannelsCountsOnce(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox())
	created := h.Ask(client.Request{ActionType: "deploy", IncludeChannelEntries: true})
	if all := created.ChannelEntries; len(all) != 2 || all[0].Kind != "deep_link" || all[1].Kind != "page_url" {
		t.Fatalf("the entries are %+v, want the messenger's first", all)
	}
	card := h.Phone("reviewer").NextCard()
	tap := answerOf(t, h, "1002", "reviewer", true)
	approveOnWeb(t, h, inbox(t, h, "reviewer", 1)[0], rules.Counted)
	card.Closed()
	if got, err := h.Approvals.People.Answer(h.Ctx, tap); got.Status != rules.Repeated {
		t.Fatalf("the same approval by messenger is %q (error: %v)", got.Status, err)
	}
	wantPending(t, h, created.TransactionID, "manager", "translator")
}

func TestARequesterCannotApproveThroughTheNextStepsLink(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	id := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "main", "command": "git push"}}).TransactionID
	approveOnWeb(t, h, inbox(t, h, "developer", 1)[0], rules.Counted)
	card := linked(h, h.Result(id).Step.URL, "developer")
	if card.Entitled || !card.Declines || len(card.Question.Fields) > 0 {
		t.Fatalf("the requester is shown %+v", card)
	}
	approveOnWeb(t, h, card, rules.WrongAccount)
	h.WantOutcome(id, client.Declined, client.WrongAccount)
}

func TestAStepForAnyoneNeedsItsLink(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	created := h.Ask(client.Request{ActionType: "refund", SlotValues: client.Slots{"amount": "5"}})
	inbox(t, h, "manager", 0)
	approveOnWeb(t, h, linked(h, created.ChannelEntry.URL, "manager"), rules.Counted)
	h.WantOutcome(created.TransactionID, client.Confirmed, "")
}

func TestAnExpectedAccountShutsTheInbox(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox())
	ask := func(expected string) string {
		return h.Ask(client.Request{ActionType: "lenient", ExpectedIdentities: map[string]string{"channel_user_id": expected}}).TransactionID
	}
	ask("1003")
	inbox(t, h, "manager", 0)
	id := ask("manager")
	approveOnWeb(t, h, inbox(t, h, "manager", 1)[0], rules.Counted)
	if h.WantOutcome(id, client.Confirmed, "").MatchedType == nil {
		t.Fatal("the web account was not matched")
	}
}

func TestWhatWaitsInAnInboxExpiresAsUnanswered(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	id := h.AskToPush("topic")
	card := inbox(t, h, "developer", 1)[0]
	h.PassDeadline(id)
	approveOnWeb(t, h, card, rules.Ended)
	h.WantOutcome(id, client.Expired, client.Unanswered)
	if slices.Contains(h.Events(id), "delivery_failed") {
		t.Fatalf("events are %v", h.Events(id))
	}
}
