package web

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"assent/internal/edge"
)

// limitFailures refuses an address whose single sign-ons keep failing on this replica. Only the
// provider can check a sign-on, and strangers must not be able to flood it in the host's name.
func limitFailures() echo.MiddlewareFunc {
	failures := edge.NewFailures()
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if failures.TooMany(c.Request()) {
				return tooManyFailures(c, "Wait a minute, then try again. A sign-in link works at once.")
			}
			err := next(c)
			if err != nil || c.Response().Status >= http.StatusBadRequest {
				failures.Add(c.Request())
			}
			return err
		}
	}
}

func tooManyFailures(c echo.Context, advice string) error {
	c.Response().Header().Set(echo.HeaderRetryAfter, "60")
	return refuse(http.StatusTooManyRequests, "Too many sign-ins have failed", advice)
}
