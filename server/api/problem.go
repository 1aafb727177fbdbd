package api

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/internal/postgres"
)

// statuses maps a problem's code to its status. Every other code is a 400.
var statuses = map[string]int{
	"unauthorized":           http.StatusUnauthorized,
	"invalid_client":         http.StatusUnauthorized,
	"transaction_not_found":  http.StatusNotFound,
	"route_not_found":        http.StatusNotFound,
	"method_not_allowed":     http.StatusMethodNotAllowed,
	"not_pending":            http.StatusConflict,
	"not_confirmed":          http.StatusConflict,
	"binding_mismatch":       http.StatusConflict,
	"already_consumed":       http.StatusConflict,
	"approval_stale":         http.StatusConflict,
	"request_too_large":      http.StatusRequestEntityTooLarge,
	"chain_unsatisfiable":    http.StatusUnprocessableEntity,
	"rate_limited":           http.StatusTooManyRequests,
	"internal_error":         http.StatusInternalServerError,
	"channel_display_failed": http.StatusServiceUnavailable,
	"host_busy":              http.StatusServiceUnavailable,
	"store_unavailable":      http.StatusServiceUnavailable,
}

// advice is the header that a code comes with, unless its handler has set a better value.
var advice = map[string]struct{ header, value string }{
	"unauthorized":           {echo.HeaderWWWAuthenticate, `Bearer realm="assent"`},
	"invalid_client":         {echo.HeaderWWWAuthenticate, `Basic realm="assent"`},
	"rate_limited":           {echo.HeaderRetryAfter, "10"},
	"channel_display_failed": {echo.HeaderRetryAfter, "10"},
	"host_busy":              {echo.HeaderRetryAfter, "2"},
	"store_unavailable":      {echo.HeaderRetryAfter, "1"},
}

// oauthCodes renames the problems for which OAuth has a word of its own.
var oauthCodes = map[string]string{"request_malformed": "invalid_request", "method_not_allowed": "invalid_request"}

const unconfirmedAdvice = "The host's database was restored, and this client's secret waits for the host's operator to run assent access confirm."

type oauthError struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func refuse(code, detail string) *client.Problem { return &client.Problem{Code: code, Detail: detail} }

func malformed(detail string) *client.Problem { return refuse("request_malformed", detail) }

// fail is the one place where an error becomes a reply.
func (a *api) fail(err error, c echo.Context) {
	if !c.Response().Committed {
		writeProblem(c, *a.explain(err, c))
	}
}

func writeProblem(c echo.Context, p client.Problem) {
	p.Status = cmp.Or(statuses[p.Code], http.StatusBadRequest)
	if hint, ok := advice[p.Code]; ok && c.Response().Header().Get(hint.header) == "" {
		c.Response().Header().Set(hint.header, hint.value)
	}
	// These writes fail only if the caller has gone.
	if path := c.Request().URL.Path; path == tokenPath || path == loginPath || path == loginPollPath {
		_ = reply(c, p.Status, oauthError{Code: cmp.Or(oauthCodes[p.Code], p.Code), Description: p.Detail})
		return
	}
	_ = writeJSON(c, p.Status, "application/problem+json", p)
}

// explain returns what the caller may know of err, and logs what it may not.
func (a *api) explain(err error, c echo.Context) *client.Problem {
	if p, ok := errors.AsType[*client.Problem](err); ok {
		return p
	}
	switch {
	case errors.Is(err, identity.ErrUnconfirmed):
		return refuse("unauthorized", unconfirmedAdvice)
	case errors.Is(err, identity.ErrUnauthorized):
		return refuse("unauthorized", "This client's secret was revoked or replaced. Get a new token with its current secret, or run assent login again.")
	case errors.Is(err, echo.ErrNotFound):
		return refuse("route_not_found", "There is no such route. /openapi.yaml lists them.")
	case errors.Is(err, echo.ErrMethodNotAllowed):
		return refuse("method_not_allowed", "This route takes another method. The Allow header names it.")
	case c.Request().Context().Err() != nil:
		return refuse("store_unavailable", "The request was interrupted. Try again.")
	case postgres.Unavailable(err):
		a.Log.WarnContext(c.Request().Context(), "the database is unavailable", "route", c.Path(), "error", err)
		return refuse("store_unavailable", postgres.WhyUnavailable(err)+" Try again shortly, with the same key if the call has one.")
	}
	a.Log.ErrorContext(c.Request().Context(), "request failed", "route", c.Path(), "error", err)
	return refuse("internal_error", "The host failed. Its log has the cause.")
}
