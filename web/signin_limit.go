package web

import (
	"hash/maphash"
	"net/http"
	"net/netip"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/time/rate"
)

const (
	failuresPerMinute = 30
	// failureBuckets bounds the memory that strangers can take. Addresses that collide share a limit.
	failureBuckets = 4096
)

// limitFailures turns away an address whose sign-ins keep failing on this replica. Failures are not
// audited: strangers must not be able to fill a log that is never trimmed.
func limitFailures() echo.MiddlewareFunc {
	seed, buckets := maphash.MakeSeed(), make([]*rate.Limiter, failureBuckets)
	for i := range buckets {
		buckets[i] = rate.NewLimiter(rate.Every(time.Minute/failuresPerMinute), failuresPerMinute)
	}
	addressOf := echo.ExtractIPFromXFFHeader() // believes only proxies on loopback and private networks
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			bucket := buckets[maphash.String(seed, subscriber(addressOf(c.Request())))%failureBuckets]
			if bucket.Tokens() < 1 {
				c.Response().Header().Set(echo.HeaderRetryAfter, "60")
				return refuse(http.StatusTooManyRequests, "Too many sign-ins have failed", "Wait a minute, then try again. An unused link still works.")
			}
			err := next(c)
			if err != nil || c.Response().Status >= http.StatusBadRequest {
				bucket.Allow()
			}
			return err
		}
	}
}

// subscriber counts an IPv6 network as one address, since each subscriber is given a whole one.
func subscriber(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Unmap().Is6() {
		return netip.PrefixFrom(ip, 64).Masked().String()
	}
	return address
}
