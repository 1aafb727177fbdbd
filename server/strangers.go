package server

import (
	"hash/crc32"
	"math"
	"net/netip"
	"strconv"

	"github.com/labstack/echo/v4"
)

// addressBuckets bounds the memory that strangers can take. Addresses that collide share a limit.
const addressBuckets = 4096

// limitStrangers limits a route that needs no credential, to so many calls a minute on this replica.
// An address that is over its own limit spends nothing of the common one.
func limitStrangers(perAddress, inAll int) echo.MiddlewareFunc {
	each, all := newLimiter(perAddress), newLimiter(inAll)
	addressOf := echo.ExtractIPFromXFFHeader() // believes only proxies on loopback and private networks
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			wait := each.take(bucketOf(addressOf(c.Request())))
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

// bucketOf counts an IPv6 network as one address, since each subscriber is given a whole one.
func bucketOf(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Unmap().Is6() {
		address = netip.PrefixFrom(ip, 64).Masked().String()
	}
	return strconv.Itoa(int(crc32.ChecksumIEEE([]byte(address)) % addressBuckets))
}
