package web

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/rules"
)

type grantsPage struct {
	Grants []rules.Grant
	// Revoked says that the viewer has just ended one.
	Revoked bool
}

func (s *site) showGrants(c echo.Context, v viewer) error {
	grants, err := s.Approvals.People.Grants(c.Request().Context(), v.Person)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, "grants.html", v, grantsPage{grants, c.QueryParams().Has("revoked")})
}

func (s *site) revokeGrant(c echo.Context, v viewer) error {
	by := identity.Account{Channel: rules.Web, ID: v.Person, Person: v.Person}
	switch err := s.Approvals.People.RevokeGrant(c.Request().Context(), c.FormValue("grant"), by); {
	case errors.Is(err, approval.ErrNoGrant):
		return refuse(http.StatusNotFound, "No such grant", "It has already ended, or is not yours to revoke. The Grants page lists those in force.")
	case err != nil:
		return err
	}
	return c.Redirect(http.StatusSeeOther, "/web/grants?revoked")
}
