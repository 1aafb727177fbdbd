package web

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"assent/approval"
	"assent/approval/rules"
)

type grantsPage struct {
	Grants []rules.Grant
	// Revoked says that the viewer has just ended one, and Others how many went with it.
	Revoked bool
	Others  int
}

func (s *site) showGrants(c echo.Context, v viewer) error {
	grants, err := s.Approvals.People.Grants(c.Request().Context(), v.Person)
	if err != nil {
		return err
	}
	ended, _ := strconv.Atoi(c.QueryParam("revoked"))
	return s.render(c, http.StatusOK, "grants.html", v, grantsPage{grants, c.QueryParams().Has("revoked"), max(ended-1, 0)})
}

func (s *site) revokeGrant(c echo.Context, v viewer) error {
	ended, err := s.Approvals.People.RevokeGrant(c.Request().Context(), c.FormValue("grant"), rules.WebAccount(v.Person))
	if errors.Is(err, approval.ErrNoGrant) {
		return refuse(http.StatusNotFound, "No such grant", "It is not yours to revoke. The Grants page lists those that are.")
	} else if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, "/web/grants?revoked="+strconv.Itoa(ended))
}
