package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/server/servertest"
)

// formOf opens a page with a card, and returns what one of its buttons would send.
func formOf(t *testing.T, b *servertest.Browser, page, answer string) url.Values {
	t.Helper()
	_, body := b.Get(page)
	card := regexp.MustCompile(`name="card" value="([^"]+)"`).FindStringSubmatch(body)
	if card == nil {
		t.Fatalf("nothing can be answered in:\n%s", body)
	}
	return url.Values{"card": {card[1]}, "answer": {answer}}
}

func TestOnlyAWholeFormOfOnesOwnAnswers(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	id := h.AskToPush("topic")
	developer := h.Browser("developer")
	form := formOf(t, developer, "/web/inbox", "approve")

	for field, bad := range map[string]struct {
		value  string
		status int
	}{
		"csrf":   {"stale", http.StatusForbidden},
		"card":   {"\x00\xff", http.StatusConflict},
		"answer": {"", http.StatusBadRequest},
		"note":   {strings.Repeat("я", 1001), http.StatusBadRequest},
	} {
		spoilt := url.Values{"card": form["card"], "answer": form["answer"]}
		spoilt.Set(field, bad.value)
		if status, _ := developer.Post("/web/inbox/answer", spoilt); status != bad.status {
			t.Errorf("a bad %s gives %d, want %d", field, status, bad.status)
		}
	}
	if status, _ := h.Browser("reviewer").Post("/web/inbox/answer", form); status != http.StatusConflict {
		t.Errorf("another person's form gives %d", status)
	}
	developer.Get("/web/inbox/answer?" + form.Encode())
	developer.Get(h.Result(id).Step.URL)
	h.WantEvents(id, "created", "step_started")

	if _, body := developer.Post("/web/inbox/answer", form); !strings.Contains(body, "You approved") {
		t.Fatalf("approving gives:\n%s", body)
	}
	h.WantOutcome(id, client.Confirmed, "")
}

func TestALateAnswerIsToldThatItDidNotCount(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	id := h.AskToPush("topic")
	developer, link := h.Browser("developer"), h.Result(id).Step.URL
	form := formOf(t, developer, link, "approve")
	h.PassDeadline(id)
	sees(t, http.StatusOK, "Nothing changed: it was too late", "It ended as expired")(developer.Post("/web/inbox/answer", form))
	if status, _ := developer.Get(link); status != http.StatusNotFound {
		t.Errorf("an ended link gives %d", status)
	}
}

func TestALinkHidesItsDetailsFromTheWrongPerson(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	created := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "topic", "command": "git push --quiet"}})
	reviewer, link := h.Browser("reviewer"), created.ChannelEntry.URL
	if _, body := reviewer.Get(link); !strings.Contains(body, "it is for developer") || strings.Contains(body, "--quiet") || strings.Contains(body, ">Approve") {
		t.Fatalf("the wrong person is shown:\n%s", body)
	}
	sees(t, http.StatusOK, "You ended", "It ended as declined (wrong account)")(reviewer.Post("/web/inbox/answer", formOf(t, reviewer, link, "deny")))
	h.WantOutcome(created.TransactionID, client.Declined, client.WrongAccount)
}

func TestALongInboxComesInPages(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	for i := range 52 {
		h.AskToPush(fmt.Sprint("topic-", i))
	}
	b := h.Browser("developer")
	for page, want := range map[string]struct {
		cards      int
		has, lacks string
	}{"/web/inbox": {50, "/web/inbox?page=2", "topic-50"}, "/web/inbox?page=2": {2, "topic-51", "?page=3"}, "/web/inbox?page=9": {50, "topic-0", "topic-50"}} {
		_, body := b.Get(page)
		if strings.Count(body, "<article") != want.cards || !strings.Contains(body, "52 waiting") || !strings.Contains(body, want.has) || strings.Contains(body, want.lacks) {
			t.Errorf("%s has %d cards, want %+v", page, strings.Count(body, "<article"), want)
		}
	}
}

func answer(b *servertest.Browser, form url.Values) (int, string) {
	return b.Post("/web/inbox/answer", form)
}

func TestTheBannerNamesTheRequestAndWhatTheAnswerDid(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	h.AskToPush("first")
	h.AskToPush("second")
	b := h.Browser("developer")
	form := formOf(t, b, "/web/inbox", "approve")
	for _, want := range []string{"You approved", "Nothing changed: you had already approved"} {
		_, body := answer(b, form)
		banner, rest, _ := strings.Cut(body, "</section>")
		sees(t, 0, want, ">first<", "It is confirmed")(0, banner)
		sees(t, 0, ">second<")(0, rest)
	}
	unanswered := formOf(t, b, "/web/inbox", "")
	shows(t, b, "/web/inbox?status=counted&answered="+unanswered.Get("card"), http.StatusOK, "!You approved", "!You denied")
}

func TestAnApproverCanDenyUntilTheQuorumIsReached(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	id, b := h.Ask(client.Request{ActionType: "deploy"}).TransactionID, h.Browser("reviewer")
	answer(b, formOf(t, b, "/web/inbox", "approve"))
	shows(t, b, "/web/inbox", http.StatusOK, "you can still deny", ">Deny<", "!>Approve<", "!waiting for you")
	sees(t, http.StatusOK, "You denied")(answer(b, formOf(t, b, "/web/inbox", "deny")))
	h.WantOutcome(id, client.Declined, client.Denied)
}

func TestWhomALaterStepNeedsIsNotOfferedTheFirst(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(strings.Replace(servertest.Policy, "- {name: two of three, approvers: [everyone], quorum: 2}",
		"- {name: first, approvers: [everyone]}\n      - {name: second, approvers: [manager]}", 1)), servertest.WithInbox(), servertest.WithoutBot())
	created, manager, reviewer := h.Ask(client.Request{ActionType: "deploy"}), h.Browser("manager"), h.Browser("reviewer")
	shows(t, manager, "/web/inbox", http.StatusOK, "Nothing waits")
	shows(t, manager, created.ChannelEntry.URL, http.StatusOK, "left to the others", "!>Approve<")
	sees(t, http.StatusOK, "Nothing changed: a later step needs you")(answer(manager, formOf(t, manager, created.ChannelEntry.URL, "approve")))

	answer(reviewer, formOf(t, reviewer, "/web/inbox", "approve"))
	answer(manager, formOf(t, manager, "/web/inbox", "approve"))
	h.WantOutcome(created.TransactionID, client.Confirmed, "")
}

func TestSigningInLeadsToWhatWaits(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	if b := h.Browser("developer"); b.URL.Path != "/web/log" {
		t.Errorf("with nothing waiting, a link leads to %s", b.URL)
	}
	h.AskToPush("topic")
	b := h.Browser("developer")
	if b.URL.Path != "/web/inbox" {
		t.Errorf("with a request waiting, a link leads to %s", b.URL)
	}
	shows(t, b, "/web/people", http.StatusOK, `class="count">1<`)
	shows(t, h.Browser("newcomer"), "/web/people", http.StatusOK, "in the inbox", "!cannot be reached", `!class="count"`)
}
