package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"assent/approval"
	"assent/approval/rules"
)

const glassPath = "/web/inbox/glass"

var errNotBreakable = refuse(http.StatusForbidden, "Nothing was confirmed", "The policy does not let you break the glass for this request, or not in a browser.")

func (s *site) showBreakable(c echo.Context, v viewer) error {
	cards, err := s.Approvals.People.Breakable(c.Request().Context(), rules.WebAccount(v.Person))
	if err != nil {
		return err
	}
	return s.renderInbox(c, v, inboxPage{Inbox: approval.Inbox{Cards: cards}, Glass: true})
}

func readGlass(c echo.Context, v viewer) approval.WebGlass {
	return approval.WebGlass{
		By: v.Session, Transaction: c.FormValue("transaction"), Reason: strings.ReplaceAll(c.FormValue("reason"), "\r\n", "\n"), Assertion: c.FormValue("assertion"),
	}
}

func (s *site) breakGlass(c echo.Context, v viewer) error {
	answered, err := s.Approvals.People.BreakGlassOnWeb(c.Request().Context(), readGlass(c, v))
	switch status := answered.Status; {
	case errors.Is(err, approval.ErrNoCard), status == rules.WrongAccount:
		return errNotBreakable
	case err != nil:
		return err
	case status == rules.Ended:
		return refuse(http.StatusConflict, "Nothing changed", fmt.Sprintf("The request had already ended as %s.", answered.Card.Outcome))
	case status == rules.NoReason:
		return refuse(http.StatusBadRequest, "Nothing was confirmed", fmt.Sprintf("Go back, and write in up to %d characters why this cannot wait.", rules.MaxReason))
	case status == rules.Unsigned:
		return refuse(http.StatusForbidden, "Nothing was confirmed", "You need your passkey to break the glass.")
	}
	return c.Redirect(http.StatusSeeOther, approval.RecordPath+answered.Card.Transaction)
}

func (s *site) glassOptions(c echo.Context, v viewer) error {
	o, err := s.Approvals.People.GlassOptions(c.Request().Context(), readGlass(c, v))
	if errors.Is(err, approval.ErrNoCard) {
		return errNotBreakable
	}
	return sendOptions(c, o, err)
}

func (s *site) reviewGlass(c echo.Context, v viewer) error {
	note := c.FormValue("note")
	if utf8.RuneCountInString(note) > maxNote {
		return errLongNote
	}
	err := s.Approvals.People.ReviewGlass(c.Request().Context(), c.Param("id"), rules.WebAccount(v.Person), note)
	if errors.Is(err, approval.ErrNoCard) {
		return refuse(http.StatusForbidden, "This is not yours to review", "An auditor can, or someone who was told of it; but not the requester, nor whoever broke the glass.")
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, approval.RecordPath+url.PathEscape(c.Param("id")))
}
