package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/server/servertest"
)

const glassPage = "/web/inbox/glass"

func TestAPasskeySignsTheLowerAmountAndSpendCountsIt(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	id, manager := h.AskToRun("900"), h.Browser("manager")
	key := manager.AddPasskey(nil)
	forAmount := func(amount string) url.Values {
		form := formOf(t, manager, "/web/inbox", "approve")
		form.Set("shown_amount", "900")
		form.Set("amount", amount)
		return form
	}
	sees(t, http.StatusBadRequest, "No amount")(answer(manager, forAmount(" ")))
	sees(t, http.StatusOK, "must be a plain number")(answer(manager, manager.Sign(answerPage, forAmount("9,000"), key, nil)))
	for _, other := range []string{"900", "800"} {
		raised := manager.Sign(answerPage, forAmount("200"), key, nil)
		raised.Set("amount", other)
		sees(t, http.StatusOK, "you need your passkey")(answer(manager, raised))
	}
	sees(t, http.StatusOK, "You approved", "not 900")(answer(manager, manager.Sign(answerPage, forAmount("200"), key, nil)))
	h.WantOutcome(id, client.Confirmed, "")

	auditor := h.Browser("auditor")
	shows(t, auditor, "/web/transactions/"+id, http.StatusOK, "lowered from 900", "Engineering manager lowered cost_usd to 200")
	shows(t, auditor, "/web/log", http.StatusOK, "lowered to 200")
	shows(t, auditor, "/web/overview", http.StatusOK, "200.00")
	shows(t, auditor, "/web/log/export.csv", http.StatusOK, "Spend 900 USD?,,confirmed,200,")
	h.Must(checkEdited(h))
	if err := checkEdited(h, `"approved":"200"`, `"approved":"800"`); err == nil || !strings.Contains(err.Error(), "signed for less") {
		t.Errorf("a log with a higher amount gives %v", err)
	}
}

func TestTheRecordSaysThatThePolicyConfirmed(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	id, developer := h.AskToRun("5"), h.Browser("developer")
	shows(t, developer, "/web/inbox/request/"+id, http.StatusOK, "Nobody was asked: no step applied")
	shows(t, developer, "/web/log", http.StatusOK, "by the policy")
}

func TestAwayIsSetAndEndedOnThePeoplePage(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	manager := h.Browser("manager")
	for _, length := range []string{"", "soon", "31d"} {
		sees(t, http.StatusBadRequest, "up to 30d")(manager.Post("/web/people/away", url.Values{"for": {length}}))
	}
	sees(t, http.StatusOK, "You are away until")(manager.Post("/web/people/away", url.Values{"for": {"3 days"}}))
	h.AskToRun("100")
	shows(t, h.Browser("deputy"), "/web/inbox", http.StatusOK, "Spend", "Engineering manager, until")
	shows(t, h.Browser("auditor"), "/web/people", http.StatusOK, ">away<")
	if _, page := manager.Post("/web/people/away", url.Values{"back": {"now"}}); strings.Contains(page, "You are away until") {
		t.Errorf("after coming back the page is:\n%s", page)
	}
}

func TestBrokenGlassNeedsItsPasskeyAndStaysOnTheOverviewUntilReviewed(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	id, onCall, security := h.AskToRun("100"), h.Browser("on-call"), h.Browser("security")
	key := onCall.AddPasskey(nil)
	form := url.Values{"transaction": {id}, "reason": {"<b>Down</b>\r\nsince three"}}
	shows(t, security, glassPage, http.StatusOK, "No waiting request")
	shows(t, security, "/web/transactions/"+id, http.StatusNotFound)
	sees(t, http.StatusForbidden, "does not let you")(security.Post(glassPage, form))
	shows(t, onCall, glassPage, http.StatusOK, "Spend", id)
	sees(t, http.StatusBadRequest, "why this cannot wait")(onCall.Post(glassPage, url.Values{"transaction": {id}}))
	sees(t, http.StatusForbidden, "need your passkey")(onCall.Post(glassPage, form))
	reworded := onCall.Sign(glassPage, form, key, nil)
	reworded.Set("reason", "Other words")
	sees(t, http.StatusForbidden, "need your passkey")(onCall.Post(glassPage, reworded))
	sees(t, http.StatusOK, "on-call broke the glass", "waits for a review")(onCall.Post(glassPage, onCall.Sign(glassPage, form, key, nil)))
	h.WantOutcome(id, client.Confirmed, "")

	const unreviewed = "nobody has reviewed it"
	review := "/web/transactions/" + id + "/review"
	sees(t, http.StatusForbidden, "not yours to review")(onCall.Post(review, nil))
	shows(t, security, "/web/overview?days=7", http.StatusOK, unreviewed, "&lt;b&gt;Down")
	shows(t, security, "/web/log", http.StatusOK, "glass broken")
	sees(t, http.StatusOK, "Reviewed by security", "It was down")(security.Post(review, url.Values{"note": {"It was down"}}))
	if _, page := h.Browser("auditor").Get("/web/overview"); strings.Contains(page, unreviewed) {
		t.Error("it is still on the overview")
	}
	h.Must(checkEdited(h))
	if err := checkEdited(h, "since three", "since two"); err == nil || !strings.Contains(err.Error(), "not for that request") {
		t.Errorf("a log with another reason gives %v", err)
	}
}
