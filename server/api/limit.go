package api

import (
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/time/rate"

	"assent/internal/edge"
)

// A limiter allows each key a number of calls a minute, all of which may come in one burst. It counts on this replica
// only.
type limiter struct {
	perMinute int // 0 for no limit

	mu      sync.Mutex
	buckets map[string]*rate.Limiter // never emptied, so unauthenticated callers must not choose the keys
}

func newLimiter(perMinute int) *limiter {
	return &limiter{perMinute: perMinute, buckets: map[string]*rate.Limiter{}}
}

// take uses one call and returns 0, or uses none and returns how long until one is allowed.
func (l *limiter) take(credential string) time.Duration {
	if l.perMinute <= 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.buckets[credential]
	if bucket == nil {
		bucket = rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)
		l.buckets[credential] = bucket
	}
	now := time.Now()
	reservation := bucket.ReserveN(now, 1)
	delay := reservation.DelayFrom(now)
	if delay > 0 {
		reservation.CancelAt(now)
	}
	return delay
}

// limitUnauthenticated limits the calls a minute to a route that needs no credential, on this replica. Calls from an address
// that is over its own limit do not count toward the total.
func limitUnauthenticated(perAddress, inAll int) echo.MiddlewareFunc {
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
			retryAfter(c, wait)
			return refuse("rate_limited", "There have been too many logins. Try again in a minute.")
		}
	}
}

// Busy returns the handler for requests past a limit on connections. It uses no database. It still says that the host
// is alive, so that a full host is not restarted.
func Busy() http.Handler {
	e := echo.New()
	e.HTTPErrorHandler = func(_ error, c echo.Context) { // there is only one route, so every other request ends here
		c.Response().Header().Del(echo.HeaderAllow)
		writeProblem(c, *refuse("host_busy", "The host has too many connections, in all or from this address, and did nothing. Try again shortly."))
	}
	e.Use(commonHeaders)
	e.Match([]string{http.MethodGet, http.MethodHead}, "/health/live", live)
	return e
}

// retryAfter sets the Retry-After header, and returns its value: delay in whole seconds, rounded up.
func retryAfter(c echo.Context, delay time.Duration) (seconds int) {
	seconds = int(math.Ceil(delay.Seconds()))
	c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(seconds))
	return seconds
}
