// Package edge is the HTTP middleware that the API and the pages share: client addresses behind proxies, limits on
// connections and on unauthenticated callers, and request logging.
package edge

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Proxies are the networks whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// ParseProxies reads networks such as 10.0.0.0/8, and single addresses.
func ParseProxies(list []string) (proxies Proxies, err error) {
	for _, text := range strings.Fields(strings.Join(list, " ")) {
		network, err := netip.ParsePrefix(text)
		if ip, ipErr := netip.ParseAddr(text); ipErr == nil {
			network, err = ip.Prefix(ip.BitLen())
		}
		if err != nil || network.Addr().Is4In6() {
			return nil, fmt.Errorf("%q should be an address or a network, as in 127.0.0.1 or 10.0.0.0/8", text)
		}
		proxies = append(proxies, network)
	}
	return proxies, nil
}

func (p Proxies) trust(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address) })
}

// sender returns the client's address. It follows X-Forwarded-For back from the connection's peer for as long as a
// trusted proxy wrote it, since the client can forge anything further left.
func (p Proxies) sender(r *http.Request) netip.Addr {
	address := parseAddress(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		next := parseAddress(strings.TrimSpace(hop))
		if !next.IsValid() || !p.trust(address) {
			break
		}
		address = next
	}
	return address
}

// parseAddress allows a port, which some proxies add.
func parseAddress(text string) netip.Addr {
	ip, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		ip = withPort.Addr()
	}
	return ip.Unmap().WithZone("")
}

// buckets limits the memory that unauthenticated callers can use. Addresses that collide share a rate limit.
const buckets = 4096

// Bucket puts a request's sender in one of a fixed number of groups.
func Bucket(r *http.Request) int {
	return int(crc32.ChecksumIEEE(subscriber(senderOf(r)).AsSlice()) % buckets)
}

// senderOf trusts no proxy outside a [Handler].
func senderOf(r *http.Request) netip.Addr {
	if v := requestInfoOf(r.Context()); v != nil {
		return v.sender
	}
	return parseAddress(r.RemoteAddr)
}

// subscriber counts an IPv6 network as one address, since each subscriber is given a whole one.
func subscriber(address netip.Addr) netip.Addr {
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().Addr()
	}
	return address
}
