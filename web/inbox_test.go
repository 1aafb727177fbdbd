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

	if _, body := developer.Post("/web/inbox/answer", form); !strings.Contains(body, "Your approval is recorded") {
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
	if status, body := developer.Post("/web/inbox/answer", form); status != http.StatusConflict || !strings.Contains(body, "already ended") {
		t.Errorf("a late answer gives %d:\n%s", status, body)
	}
	if status, _ := developer.Get(link); status != http.StatusNotFound {
		t.Errorf("an ended link gives %d", status)
	}
}

func TestALinkHidesItsDetailsFromTheWrongPerson(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	created := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "topic", "command": "git push --quiet"}})
	reviewer, link := h.Browser("reviewer"), created.ChannelEntry.URL
	if _, body := reviewer.Get(link); !strings.Contains(body, "it is for developer") || strings.Contains(body, "--quiet") || strings.Contains(body, "Approve") {
		t.Fatalf("the wrong person is shown:\n%s", body)
	}
	if status, _ := reviewer.Post("/web/inbox/answer", formOf(t, reviewer, link, "approve")); status != http.StatusForbidden {
		t.Errorf("the wrong person's answer gives %d", status)
	}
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
