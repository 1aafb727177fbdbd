package web

import (
	"errors"
	"math"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"assent/approval"
	"assent/approval/rules"
)

const inboxPath = "/web/inbox"

type inboxPage struct {
	approval.Inbox
	// Previous and Next are the pages around this one, from 1, or 0 if there is none.
	Previous, Next int
	// Single is set on the page of one card.
	Single bool
	// Glass is set on the page of the requests whose glass the viewer can break, and MayBreakGlass if they ever can.
	Glass, MayBreakGlass bool
	// InUse says that some action can be answered here.
	InUse      bool
	HasPasskey bool
	// Answered is what became of the answer that the viewer has just given, if any.
	Answered           *answerReport
	MaxNote, MaxReason int
}

func (s *site) inbox(c echo.Context, v viewer) error {
	page, _ := strconv.Atoi(c.QueryParam("page"))
	page = min(max(page, 1), math.MaxInt32)
	inbox, err := s.Approvals.People.Inbox(c.Request().Context(), v.Person, page-1)
	if err != nil {
		return err
	}
	if len(inbox.Cards) == 0 && page > 1 {
		return c.Redirect(http.StatusSeeOther, inboxPath)
	}
	p := inboxPage{Inbox: inbox, Previous: page - 1, InUse: v.policy.Uses(rules.Web)}
	if inbox.More {
		p.Next = page + 1
	}
	if p.Answered, err = s.reportAnswer(c, v); err != nil {
		return err
	}
	return s.renderInbox(c, v, p)
}

func (s *site) linkedCard(c echo.Context, v viewer) error {
	card, err := s.Approvals.People.LinkedCard(c.Request().Context(), c.Param("token"), v.Person)
	if errors.Is(err, approval.ErrNoLink) {
		return refuse(http.StatusNotFound, "This link has ended", "A link lasts only as long as its step. Whatever waits for you now is in your inbox.")
	} else if err != nil {
		return err
	}
	return s.renderCard(c, v, card)
}

// inboxCard is where a notification leads. If the request no longer waits for the viewer, its own page says why.
func (s *site) inboxCard(c echo.Context, v viewer) error {
	card, err := s.Approvals.People.InboxCard(c.Request().Context(), c.Param("id"), v.Person)
	if errors.Is(err, approval.ErrNoCard) {
		return c.Redirect(http.StatusSeeOther, approval.RecordPath+url.PathEscape(c.Param("id")))
	} else if err != nil {
		return err
	}
	return s.renderCard(c, v, card)
}

func (s *site) renderCard(c echo.Context, v viewer, card approval.Card) error {
	return s.renderInbox(c, v, inboxPage{Inbox: approval.Inbox{Cards: []approval.Card{card}}, Single: true})
}

func (s *site) renderInbox(c echo.Context, v viewer, p inboxPage) error {
	ring, err := s.Identities.Keyring(c.Request().Context(), v.Person)
	if err != nil {
		return err
	}
	p.HasPasskey, p.MayBreakGlass, p.MaxNote, p.MaxReason = ring.Has, v.policy.MayBreakGlass(v.Person), maxNote, rules.MaxReason
	return s.render(c, http.StatusOK, "inbox.html", v, p)
}
