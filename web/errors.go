package web

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"assent/approval/identity"
	"assent/approval/passkey"
	"assent/audit"
	"assent/internal/postgres"
)

// An errorPage is an error whose text is written for the visitor.
type errorPage struct {
	status        int
	Title, Advice string
}

func (r *errorPage) Error() string { return r.Title }

func refuse(status int, title, advice string) error { return &errorPage{status, title, advice} }

// viewerKey is where signedIn leaves the viewer, so that an error's page keeps its navigation.
const viewerKey = "viewer"

// fail is the one place where an error becomes a page.
func (s *site) fail(err error, c echo.Context) {
	r := s.explain(err, c)
	if c.Response().Committed {
		panic(http.ErrAbortHandler) // half a download must not look like a whole one
	}
	c.Response().Header().Del(echo.HeaderContentDisposition)
	c.Response().Header().Del(echo.HeaderContentType)
	v, _ := c.Get(viewerKey).(viewer)
	_ = s.render(c, r.status, "error.html", v, r)
}

// refusals are the errors of other packages that are the visitor's to mend.
var refusals = map[error]errorPage{
	audit.ErrCursor:       {http.StatusBadRequest, "That is not a page of the log", "Start again from the newest."},
	identity.ErrNoSession: {http.StatusForbidden, "You are signed out", "Nothing was done. Sign in, then do it again."},
	passkey.ErrRefused: {http.StatusForbidden, "That needs your passkey",
		"Nothing was done. Go back, and try again. If you have lost it, whoever runs Assent can remove it: see Devices."},
	identity.ErrSessionTooOld: {http.StatusForbidden, "Sign in again first",
		"A first passkey can be made only in the " + exactly(identity.FirstPasskeyWithin) + " after signing in, so that a stolen cookie is not enough."},
	identity.ErrTooManyDevices: {http.StatusConflict, "You have too many devices", "Remove one that you no longer use, and try again."},
}

func (s *site) explain(err error, c echo.Context) *errorPage {
	if c.Request().Context().Err() != nil { // the visitor stalled or left, which is not worth logging
		return &errorPage{http.StatusRequestTimeout, "The request was interrupted", "Go back, and try again."}
	}
	if r, ok := errors.AsType[*errorPage](err); ok {
		return r
	}
	for cause, page := range refusals {
		if errors.Is(err, cause) {
			return &page
		}
	}
	if e, ok := errors.AsType[*echo.HTTPError](err); ok {
		return &errorPage{e.Code, http.StatusText(e.Code), "Check the address, or start again."}
	}
	s.Log.ErrorContext(c.Request().Context(), "page failed", "route", c.Path(), "error", err)
	if postgres.Unavailable(err) {
		return &errorPage{http.StatusServiceUnavailable, "The database is unavailable", postgres.WhyUnavailable(err) + " Try again in a moment."}
	}
	if errors.Is(err, audit.ErrSearchBehind) {
		return &errorPage{http.StatusServiceUnavailable, "The log cannot be searched now",
			"The host cannot seal its newest entries, so this page could be incomplete. The host's log has the cause."}
	}
	return &errorPage{http.StatusInternalServerError, "The host failed", "Its log has the cause."}
}
