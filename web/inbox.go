package web

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rules"
)

const maxNote = 1000 // characters

type inboxPage struct {
	approval.Inbox
	// Previous and Next are the pages around this one, from 1, or 0 if there is none.
	Previous, Next int
	// Linked is set on the page of a step's link, which has that one card.
	Linked bool
	// InUse says that some action can be answered here.
	InUse bool
	// Answered is the answer that the viewer has just given, if any.
	Answered string
	MaxNote  int
}

func (s *site) inbox(c echo.Context, v viewer) error {
	ctx := c.Request().Context()
	page, _ := strconv.Atoi(c.QueryParam("page"))
	page = min(max(page, 1), math.MaxInt32)
	inbox, err := s.Approvals.People.Inbox(ctx, v.Person, page-1)
	if err != nil {
		return err
	}
	if len(inbox.Cards) == 0 && page > 1 {
		return c.Redirect(http.StatusSeeOther, "/web/inbox")
	}
	p, err := s.Approvals.Policies.InForce(ctx)
	if err != nil {
		return err
	}
	shown := inboxPage{Inbox: inbox, Previous: page - 1, InUse: p.Uses(rules.Web), Answered: c.QueryParam("answered"), MaxNote: maxNote}
	if page*approval.InboxPageSize < inbox.Total {
		shown.Next = page + 1
	}
	return s.render(c, http.StatusOK, "inbox.html", v, shown)
}

func (s *site) linkedCard(c echo.Context, v viewer) error {
	card, err := s.Approvals.People.LinkedCard(c.Request().Context(), c.Param("token"), v.Person)
	if errors.Is(err, approval.ErrNoLink) {
		return refuse(http.StatusNotFound, "This link has ended", "A link lasts only as long as its step. Whatever waits for you now is in your inbox.")
	} else if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, "inbox.html", v, inboxPage{Inbox: approval.Inbox{Cards: []approval.Card{card}}, Linked: true, MaxNote: maxNote})
}

func (s *site) answer(c echo.Context, v viewer) error {
	answer, err := readAnswer(c, v)
	if err != nil {
		return err
	}
	answered, err := s.Approvals.People.Answer(c.Request().Context(), answer)
	switch status := answered.Status; {
	case errors.Is(err, approval.ErrNoCard):
		return notCounted(rules.WrongCard)
	case err != nil:
		return err
	case status != rules.Counted && status != rules.Repeated:
		return notCounted(status)
	}
	return c.Redirect(http.StatusSeeOther, "/web/inbox?answered="+c.FormValue("answer"))
}

func readAnswer(c echo.Context, v viewer) (rules.Answer, error) {
	choice := c.FormValue("answer")
	a := rules.Answer{
		Token: c.FormValue("card"), From: identity.Account{Channel: rules.Web, ID: v.Person}, Chat: v.Person,
		Approve: choice != "deny", Grant: choice == "grant", Note: strings.ReplaceAll(c.FormValue("note"), "\r\n", "\n"),
	}
	switch {
	case choice != "approve" && choice != "grant" && choice != "deny":
		return a, refuse(http.StatusBadRequest, "No answer was given", "Go back, and press Approve or Deny.")
	case utf8.RuneCountInString(a.Note) > maxNote:
		return a, refuse(http.StatusBadRequest, "The note is too long", fmt.Sprintf("Go back, cut it to %d characters, and answer again.", maxNote))
	}
	return a, nil
}

func notCounted(why rules.AnswerStatus) error {
	const title = "Your answer did not count"
	switch why {
	case rules.Ended:
		return refuse(http.StatusConflict, title, "The request had already ended. The log shows how.")
	case rules.StepOver:
		return refuse(http.StatusConflict, title, "That step was already over. If a later one is yours, it is in your inbox.")
	case rules.WrongAccount:
		return refuse(http.StatusForbidden, title, "This step is not yours to answer.")
	}
	return refuse(http.StatusConflict, title, "That page was out of date, or drawn for someone else. Open your inbox, and answer there.")
}
