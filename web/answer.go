package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/rules"
)

const maxNote = 1000 // characters

var errLongNote = refuse(http.StatusBadRequest, "The note is too long", fmt.Sprintf("Go back, cut it to %d characters, and answer again.", maxNote))

func (s *site) answer(c echo.Context, v viewer) error {
	a, err := readAnswer(c, v)
	if err != nil {
		return err
	}
	answered, err := s.Approvals.People.AnswerOnWeb(c.Request().Context(), a)
	if errors.Is(err, approval.ErrNoCard) || answered.Status == rules.WrongCard {
		return errStalePage
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, inboxPath+"?"+url.Values{"answered": {a.Token}, "status": {string(answered.Status)}}.Encode())
}

var errStalePage = refuse(http.StatusConflict, "Nothing changed", "That page was out of date, or drawn for someone else. Open your inbox, and answer there.")

func (s *site) answerOptions(c echo.Context, v viewer) error {
	a, err := readAnswer(c, v)
	if err != nil {
		return err
	}
	o, err := s.Approvals.People.ApprovalOptions(c.Request().Context(), a)
	if errors.Is(err, approval.ErrNoCard) {
		return errStalePage
	}
	return sendOptions(c, o, err)
}

func readAnswer(c echo.Context, v viewer) (approval.WebAnswer, error) {
	choice := c.FormValue("answer")
	a := approval.WebAnswer{
		Token: c.FormValue("card"), By: v.Session, Approve: choice != "deny", Grant: choice == "grant",
		Note: strings.ReplaceAll(c.FormValue("note"), "\r\n", "\n"), Assertion: c.FormValue("assertion"),
	}
	amount, shown := strings.TrimSpace(c.FormValue("amount")), c.FormValue("shown_amount")
	if a.Approve && amount != shown {
		a.LowerTo = amount
	}
	switch {
	case a.Approve && amount == "" && shown != "":
		return a, refuse(http.StatusBadRequest, "No amount was given", "Nothing was approved. Go back, and write the amount that you allow.")
	case choice != "approve" && choice != "grant" && choice != "deny":
		return a, refuse(http.StatusBadRequest, "No answer was given", "Go back, and press Approve or Deny.")
	case utf8.RuneCountInString(a.Note) > maxNote:
		return a, errLongNote
	}
	return a, nil
}

// An answerReport says what an answer did, and how its request stands now.
type answerReport struct {
	approval.Card
	Tone, Result string
}

// reportAnswer takes from the address only why an answer did nothing. That it counted is read from the transaction.
func (s *site) reportAnswer(c echo.Context, v viewer) (*answerReport, error) {
	card, err := s.Approvals.People.ShownCard(c.Request().Context(), c.QueryParam("answered"), v.Person)
	if errors.Is(err, approval.ErrNoCard) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	switch status := rules.AnswerStatus(c.QueryParam("status")); {
	case status == rules.Counted && card.Denied:
		return &answerReport{card, "bad", "You denied"}, nil
	case status == rules.Counted && card.Approved:
		return &answerReport{card, "good", "You approved"}, nil
	case status == rules.WrongAccount && card.Reason == client.WrongAccount:
		return &answerReport{card, "bad", "You ended"}, nil
	default:
		return &answerReport{card, "warn", "Nothing changed: " + whyNothingChanged(status, card)}, nil
	}
}

func whyNothingChanged(status rules.AnswerStatus, card approval.Card) string {
	switch {
	case status == rules.Repeated && card.Denied:
		return "you had already denied"
	case status == rules.Repeated && card.Approved:
		return "you had already approved"
	case status == rules.Ended:
		return "it was too late to answer"
	case status == rules.StepOver:
		return "your step was already over in"
	case status == rules.NeededLater:
		return "a later step needs you, so this one is left to the others, in"
	case status == rules.NotLower && card.Adjustable != nil:
		return fmt.Sprintf("the amount must be a plain number from %s to %s, in", cmp.Or(card.Adjustable.Min, "above 0"), card.Adjustable.Current)
	case status == rules.Unsigned:
		return "you need your passkey to approve"
	}
	return "it is not for you to answer"
}
