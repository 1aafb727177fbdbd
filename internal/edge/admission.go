package edge

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/netip"
)

type connKey struct{}

// ConnContext is the [http.Server.ConnContext] for a listener from [Connections.Listen].
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, connKey{}, conn)
}

// Admit gives a request that is past a limit on [Connections] to busy, and any other to next. It belongs inside [Handler].
func Admit(next, busy http.Handler) http.Handler {
	return &limitedHandler{next, busy}
}

type limitedHandler struct{ next, busy http.Handler }

// ServeHTTP leaves its work to begin, to keep its own frame small. A waiter's stack only just fits in 8 KB, and
// 10,000 of twice that size take 80 MB more.
func (h *limitedHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	admitted, end := begin(r)
	if admitted == nil {
		TurnAway(w, r)
		h.busy.ServeHTTP(w, r)
		return
	}
	defer end()
	h.next.ServeHTTP(w, admitted)
}

// begin returns the request to serve and what to call after that, or nil if r is past a limit.
func begin(r *http.Request) (admitted *http.Request, end func()) {
	conn := r.Context().Value(connKey{}).(*limitedConn)
	if conn.exceeds != "" {
		return nil, nil
	}
	c, sender := conn.all, senderOf(r)
	origin := c.limits.origin(sender)
	forwarded := origin != conn.origin // a proxy's connection counts for whoever is using it
	if forwarded && !c.enterForwarded(origin) {
		c.countRefusal(limitAddress, "address", sender.String())
		return nil, nil
	}
	conn.setQuiet(false)
	if r.Body != http.NoBody {
		r = r.WithContext(r.Context()) // a copy, since net/http inspects the body that it made
		r.Body = awaitedBody{r.Body, conn}
	}
	return r, func() {
		conn.setQuiet(true)
		if forwarded {
			c.leaveForwarded(origin)
		}
	}
}

func (c *Connections) enterForwarded(origin netip.Addr) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.exceeded(origin) == limitAddress {
		return false
	}
	c.byAddress.add(origin, 1)
	return true
}

func (c *Connections) leaveForwarded(origin netip.Addr) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byAddress.add(origin, -1)
}

// An awaitedBody lets a connection whose body has stalled yield its place, as an idle one does.
type awaitedBody struct {
	io.ReadCloser
	conn *limitedConn
}

func (b awaitedBody) Read(p []byte) (int, error) {
	b.conn.setQuiet(true)
	defer b.conn.setQuiet(false)
	return b.ReadCloser.Read(p)
}

// TurnAway prepares the reply to a request that is past a limit. Its connection will be closed, and the request gets
// no line of its own in the log.
func TurnAway(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Connection", "close")
	if v := requestInfoOf(r.Context()); v != nil {
		v.turnedAway = true
	}
}

// StartWaiting takes a place for a long poll by an authenticated client, if there is one. Call stop once to give it
// back. Without [ConnContext] there is no limit.
func StartWaiting(r *http.Request, client string) (stop func(), ok bool) {
	conn, limited := r.Context().Value(connKey{}).(*limitedConn)
	if !limited {
		return func() {}, true
	}
	c, sender := conn.all, senderOf(r)
	origin := c.limits.origin(sender)
	if limit := c.admitWaiter(origin, client); limit != "" {
		c.countRefusal(limit, "address", sender.String(), "client", client)
		return nil, false
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.addWaiters(origin, client, -1)
	}, true
}

// admitWaiter counts a waiter and returns "", or returns the limit that it would exceed.
func (c *Connections) admitWaiter(origin netip.Addr, client string) Limit {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.waitingByClient[client] >= c.limits.waitersEach():
		return limitClientWaiters
	case c.waitingByAddress[origin] >= c.limits.waitersEach():
		return limitAddressWaiters
	case c.waiting >= c.limits.waiters():
		return limitWaiters
	}
	c.addWaiters(origin, client, 1)
	return ""
}

func (c *Connections) addWaiters(origin netip.Addr, client string, n int) {
	c.waiting += n
	c.waitingByAddress.add(origin, n)
	c.waitingByClient.add(client, n)
}
