package api

import (
	"math"
	"strconv"

	"github.com/labstack/echo/v4"

	"assent/internal/edge"
)

// limitStrangers limits a route that needs no credential, to so many calls a minute on this replica.
// An address that is over its own limit spends nothing of the common one.
func limitStrangers(perAddress, inAll int) echo.MiddlewareFunc {
	each, all := newLimiter(perAddress), newLimiter(inAll)
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			wait := each.take(strconv.Itoa(edge.Bucket(c.Request())))
			if wait == 0 {
				wait = all.take("")
			}
			if wait == 0 {
				return next(c)
			}
			c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(int(math.Ceil(wait.Seconds()))))
			return refuse("rate_limited", "There have been too many logins. Try again in a minute.")
		}
	}
}
