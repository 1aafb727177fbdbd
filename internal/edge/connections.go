package edge

import (
	"container/list"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"
)

// MaxRefusing is the most connections beyond the limit that are open at once, to be told that the host is busy.
const MaxRefusing = 256

// Limits are the settings of a listener's [Connections].
type Limits struct {
	// Max is how many connections are served at once. The other limits are shares of it.
	Max     int
	Proxies Proxies
	// YieldAfter is how long a connection may wait for its peer before it gives its place to a new one that needs it.
	YieldAfter time.Duration
	// RefuseWithin is how long a connection beyond the limit stays open.
	RefuseWithin time.Duration
	// WriteWithin is how long a peer may take to read each part of a reply.
	WriteWithin time.Duration
	Log         *slog.Logger
}

// Each share is under the one before it. So waiting callers leave room for pages, webhooks and health checks even at
// their own address, which an office or an unlisted proxy may share with them.
func (l Limits) perAddress() int  { return l.Max * 5 / 6 }
func (l Limits) waiters() int     { return l.Max * 3 / 4 }
func (l Limits) waitersEach() int { return l.Max * 2 / 3 }

// origin returns what address is counted as. It is the zero address, which has no limit of its own, for loopback and
// trusted proxies: they speak for many callers.
func (l Limits) origin(address netip.Addr) netip.Addr {
	if address.IsLoopback() || l.Proxies.trust(address) {
		return netip.Addr{}
	}
	return subscriber(address)
}

// Connections limits one listener's connections, and the callers that wait on them. It is for HTTP/1, where a
// connection carries one request at a time. Its zero value is ready for [Connections.Listen].
type Connections struct {
	mu             sync.Mutex
	limits         Limits
	open, refusing int
	byAddress      counts[netip.Addr]
	quiet          list.List // each *limitedConn that waits for its peer, the longest wait first

	waiting          int
	waitingByAddress counts[netip.Addr]
	waitingByClient  counts[string]

	refusals map[Limit]*refusalCount
}

// counts keeps only the keys whose count is above zero, so its size is bounded by the connections. The zero key is
// not counted.
type counts[K comparable] map[K]int

func (c counts[K]) add(key K, n int) {
	var zero K
	if c[key] += n; c[key] == 0 || key == zero {
		delete(c, key)
	}
}

// Listen applies limits to listener. Call it once, and put TLS around the result. The server needs [ConnContext] and
// [Admit] too.
func (c *Connections) Listen(listener net.Listener, limits Limits) net.Listener {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limits, c.refusals = limits, newRefusalCounts()
	c.byAddress, c.waitingByAddress, c.waitingByClient = counts[netip.Addr]{}, counts[netip.Addr]{}, counts[string]{}
	return limitedListener{listener, c}
}

type limitedListener struct {
	net.Listener
	all *Connections
}

// Accept never stops accepting at the limit, since callers would then hang in the kernel's queue.
func (l limitedListener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		peer := parseAddress(accepted.RemoteAddr().String())
		conn := &limitedConn{Conn: accepted, all: l.all, origin: l.all.limits.origin(peer)}
		if yielding := l.all.yielding(conn.origin); yielding != nil {
			_ = yielding.Close()
		}
		keep := l.all.admit(conn)
		if conn.exceeds != "" {
			l.all.countRefusal(conn.exceeds, "address", peer.String())
		}
		if keep {
			return conn, nil
		}
		_ = accepted.Close()
	}
}

// exceeded returns the limit that another connection from origin would exceed, or "". The caller holds the lock.
func (c *Connections) exceeded(origin netip.Addr) Limit {
	switch {
	case c.byAddress[origin] >= c.limits.perAddress():
		return limitAddress
	case c.open >= c.limits.Max:
		return limitConnections
	}
	return ""
}

// yielding returns the connection to close so that one from origin has a place, or nil if there is no need or none
// has waited long enough. An address that has its whole share can only replace its own.
func (c *Connections) yielding(origin netip.Addr) *limitedConn {
	c.mu.Lock()
	defer c.mu.Unlock()
	limit := c.exceeded(origin)
	if limit == "" {
		return nil
	}
	latest := time.Now().Add(-c.limits.YieldAfter)
	for e := c.quiet.Front(); e != nil; e = e.Next() {
		switch conn := e.Value.(*limitedConn); {
		case conn.quietSince.After(latest):
			return nil
		case limit == limitConnections || conn.origin == origin:
			return conn
		}
	}
	return nil
}

// admit gives conn a place in which to be served, or else one in which to be refused. It reports whether there was either.
func (c *Connections) admit(conn *limitedConn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch conn.exceeds = c.exceeded(conn.origin); {
	case conn.exceeds == "":
		c.open++
		c.byAddress.add(conn.origin, 1)
		conn.joinQuiet()
	case c.refusing < min(c.limits.Max, MaxRefusing):
		c.refusing++
		conn.cutOff = time.AfterFunc(c.limits.RefuseWithin, func() { _ = conn.Close() })
	default:
		return false
	}
	return true
}

// A limitedConn holds a place until it is closed.
type limitedConn struct {
	net.Conn
	all     *Connections
	origin  netip.Addr
	exceeds Limit // set if the connection is open only to be refused

	// These are guarded by all.mu.
	closed     bool
	cutOff     *time.Timer
	inQuiet    *list.Element
	quietSince time.Time
}

func (c *limitedConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.all.limits.WriteWithin)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// CloseWrite lets net/http end a reply to a request that it has not read whole. A reset could discard that reply.
func (c *limitedConn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

// Close frees the place first, so that a peer which sees the end can have it again. It may be repeated.
func (c *limitedConn) Close() error {
	c.release()
	return c.Conn.Close()
}

func (c *limitedConn) release() {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	switch {
	case c.closed:
	case c.exceeds != "":
		c.all.refusing--
		c.cutOff.Stop()
	default:
		c.all.open--
		c.all.byAddress.add(c.origin, -1)
		c.leaveQuiet()
	}
	c.closed = true
}

// setQuiet says whether the connection waits for its peer from now on, or the host is working for it.
func (c *limitedConn) setQuiet(quiet bool) {
	c.all.mu.Lock()
	defer c.all.mu.Unlock()
	c.leaveQuiet()
	if quiet && !c.closed {
		c.joinQuiet()
	}
}

func (c *limitedConn) joinQuiet() { c.inQuiet, c.quietSince = c.all.quiet.PushBack(c), time.Now() }

func (c *limitedConn) leaveQuiet() {
	if c.inQuiet != nil {
		c.all.quiet.Remove(c.inQuiet)
		c.inQuiet = nil
	}
}
