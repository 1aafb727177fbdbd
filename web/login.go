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

func (s *site) showLogin(c echo.Context, v viewer) error {
	login, err := s.Identities.Login(c.Request().Context(), c.Param("token"), rules.WebAccount(v.Person))
	if err != nil {
		return explainLogin(err)
	}
	return s.render(c, http.StatusOK, "login.html", v, login)
}

func (s *site) loginOptions(c echo.Context, v viewer) error {
	o, err := s.Identities.ProofOptions(c.Request().Context(), v.Session, identity.ToConfirmLogin(c.Param("token")))
	return sendOptions(c, o, err)
}

func (s *site) answerLogin(c echo.Context, v viewer) error {
	ctx, token, answer := c.Request().Context(), c.Param("token"), c.Request().PostFormValue("answer")
	switch answer {
	case "confirm":
		if err := s.Identities.Prove(ctx, v.Session, identity.ToConfirmLogin(token), c.FormValue("assertion")); err != nil {
			return err
		}
	case "refuse":
	default:
		return refuse(http.StatusBadRequest, "The form contained no answer", "Go back, and press Confirm or Refuse.")
	}
	if _, err := s.Identities.AnswerLogin(ctx, token, rules.WebAccount(v.Person), answer == "confirm"); err != nil {
		return explainLogin(err)
	}
	return c.Redirect(http.StatusSeeOther, c.Request().URL.EscapedPath())
}

func explainLogin(err error) error {
	switch {
	case errors.Is(err, identity.ErrNoChallenge):
		return refuse(http.StatusGone, "This login has expired or was already answered", "Unless its terminal said so, the machine is not logged in. Run assent login again for a new link.")
	case errors.Is(err, identity.ErrMayNotLogIn):
		return refuse(http.StatusForbidden, "You cannot log a machine in", "Ask whoever runs Assent to list you under login in the policy.")
	}
	return err
}
