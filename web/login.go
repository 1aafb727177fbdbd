package web

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rules"
)

// loginPath is where a person confirms `assent login`. That gives a machine a credential for the
// API, and never a browser a session.
const loginPath = approval.LoginLinkPath + ":token"

type loginPage struct {
	identity.Login
	// Answer is "confirm" or "refuse" once it is given.
	Answer string
}

func (s *site) offerLogin(c echo.Context, v viewer) error {
	login, err := s.Identities.Login(c.Request().Context(), c.Param("token"), rules.WebAccount(v.Person))
	if err != nil {
		return explainLogin(err)
	}
	return s.render(c, http.StatusOK, "login.html", v, loginPage{Login: login})
}

func (s *site) answerLogin(c echo.Context, v viewer) error {
	answer := c.Request().PostFormValue("answer")
	if answer != "confirm" && answer != "refuse" {
		return refuse(http.StatusBadRequest, "The form contained no answer", "Go back, and press Confirm or Refuse.")
	}
	login, err := s.Identities.AnswerLogin(c.Request().Context(), c.Param("token"), rules.WebAccount(v.Person), answer == "confirm")
	if err != nil {
		return explainLogin(err)
	}
	return s.render(c, http.StatusOK, "login.html", v, loginPage{login, answer})
}

func explainLogin(err error) error {
	switch {
	case errors.Is(err, identity.ErrNoChallenge):
		return refuse(http.StatusGone, "This login has expired or was already answered", "Run assent login again for a new link.")
	case errors.Is(err, identity.ErrMayNotLogIn):
		return refuse(http.StatusForbidden, "You cannot log a machine in", "Ask whoever runs Assent to list you under login in the policy.")
	}
	return err
}
