package edge

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"assent/internal/wait"
)

// A site is a limited server on loopback whose callers seem to come from the addresses that a test names.
type site struct {
	net.Listener
	t           *testing.T
	ctx         context.Context
	connections Connections
	nextPeer    chan string
	working     chan struct{} // receives when /work or /upload has begun
}

// newSite makes every time that limits leaves out longer than a test.
func newSite(t *testing.T, limits Limits) *site {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	s := &site{t: t, ctx: ctx, nextPeer: make(chan string, 1), working: make(chan struct{}, 100)}
	var err error
	s.Listener, err = net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	for _, d := range []*time.Duration{&limits.YieldAfter, &limits.RefuseWithin, &limits.WriteWithin} {
		if *d == 0 {
			*d = time.Hour
		}
	}
	limits.Log = slog.New(slog.DiscardHandler)
	busy := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	server := &http.Server{ConnContext: ConnContext, Handler: Handler(Admit(s, busy), limits.Proxies, nil)}
	limited := s.connections.Listen(s, limits)
	go func() { _ = server.Serve(limited) }()
	t.Cleanup(func() { server.Close() })
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/work":
		s.working <- struct{}{}
		<-r.Context().Done()
	case "/upload":
		s.working <- struct{}{}
		_, _ = io.Copy(io.Discard, r.Body)
	case "/endless":
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	}
}

type connFrom struct {
	net.Conn
	peer netip.Addr
}

func (c connFrom) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(c.peer, 1))
}

func (s *site) Accept() (net.Conn, error) {
	conn, err := s.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return connFrom{conn, netip.MustParseAddr(<-s.nextPeer)}, nil
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func get(path string, headers ...string) string {
	return strings.Join(append([]string{"GET " + path + " HTTP/1.1", "Host: site"}, headers...), "\r\n") + "\r\n\r\n"
}

func (s *site) send(peer, text string) net.Conn {
	s.t.Helper()
	s.nextPeer <- peer
	conn, err := net.Dial("tcp", s.Addr().String())
	s.must(err)
	s.t.Cleanup(func() { conn.Close() })
	deadline, _ := s.ctx.Deadline()
	s.must(conn.SetDeadline(deadline))
	_, err = io.WriteString(conn, text)
	s.must(err)
	return conn
}

// occupy returns once n requests are being worked on. They last until their connections close.
func (s *site) occupy(n int, peer string, headers ...string) (last net.Conn) {
	s.t.Helper()
	for range n {
		last = s.send(peer, get("/work", headers...))
		select {
		case <-s.working:
		case <-s.ctx.Done():
			s.t.Fatalf("a request from %s was not served", peer)
		}
	}
	return last
}

func (s *site) want(status int, peer string, headers ...string) net.Conn {
	s.t.Helper()
	conn := s.send(peer, get("/", headers...))
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	s.must(err)
	defer reply.Body.Close()
	if reply.StatusCode != status {
		s.t.Fatalf("%s %q got %d, want %d", peer, headers, reply.StatusCode, status)
	}
	return conn
}

// wantClosed returns what was left to read.
func (s *site) wantClosed(conn net.Conn) string {
	s.t.Helper()
	rest, err := io.ReadAll(conn)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		s.t.Fatal("the connection was left open")
	}
	return string(rest)
}

func (s *site) until(done func(*Connections) bool) {
	s.t.Helper()
	s.must(wait.Poll(s.ctx, time.Millisecond, func() (bool, error) {
		s.connections.mu.Lock()
		defer s.connections.mu.Unlock()
		return done(&s.connections), nil
	}))
}

const loopback = "127.0.0.1"

func TestConnectionPastTheLimitIsRefusedUntilOneEnds(t *testing.T) {
	s := newSite(t, Limits{Max: 6})
	last := s.occupy(6, loopback)
	s.wantClosed(s.want(http.StatusServiceUnavailable, loopback))
	last.Close()
	s.until(func(c *Connections) bool { return c.open == 5 })
	s.want(http.StatusOK, loopback)
	if u := s.connections.Usage(); u.Open != 6 || u.Refused[limitConnections] != 1 {
		t.Errorf("got %+v, want 6 open and one refused", u)
	}
}

func TestOnlyAFewConnectionsAreKeptOpenToBeRefused(t *testing.T) {
	s := newSite(t, Limits{Max: 6})
	s.occupy(6, loopback)
	var silent net.Conn
	for range 6 {
		silent = s.send(loopback, "")
	}
	for range 60 {
		if reply := s.wantClosed(s.send(loopback, "")); reply != "" {
			t.Fatalf("got %q, want no reply", reply)
		}
	}
	silent.Close()
	s.until(func(c *Connections) bool { return c.refusing == 5 })
	s.want(http.StatusServiceUnavailable, loopback)
}

func TestSilentConnectionPastTheLimitIsCutOff(t *testing.T) {
	s := newSite(t, Limits{Max: 6, RefuseWithin: time.Millisecond})
	s.occupy(6, loopback)
	s.wantClosed(s.send(loopback, ""))
	s.until(func(c *Connections) bool { return c.refusing == 0 })
}

func TestConnectionThatWaitsForItsPeerYieldsItsPlace(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*site) net.Conn{
		"silent":       func(s *site) net.Conn { return s.send(loopback, "") },
		"slow headers": func(s *site) net.Conn { return s.send(loopback, "GET / HTTP/1.1\r\nHo") },
		"idle":         func(s *site) net.Conn { return s.want(http.StatusOK, loopback) },
		"slow body": func(s *site) net.Conn {
			defer func() { <-s.working }()
			return s.send(loopback, get("/upload", "Content-Length: 9"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, Limits{Max: 6, YieldAfter: time.Nanosecond})
			s.occupy(5, loopback)
			slow := open(s)
			s.until(func(c *Connections) bool { return c.quiet.Len() == 1 })
			s.occupy(1, loopback)
			s.wantClosed(slow)
			s.want(http.StatusServiceUnavailable, loopback) // those that are worked on do not yield
		})
	}
}

func TestNewConnectionHasTimeToSendItsRequest(t *testing.T) {
	s := newSite(t, Limits{Max: 6})
	s.occupy(5, loopback)
	s.send(loopback, "")
	s.want(http.StatusServiceUnavailable, loopback)
}

func TestPeerThatStopsReadingLosesItsPlace(t *testing.T) {
	s := newSite(t, Limits{Max: 6, WriteWithin: 200 * time.Millisecond})
	_, err := s.send(loopback, get("/endless")).Read(make([]byte, 1))
	s.must(err)
	s.until(func(c *Connections) bool { return c.open == 0 })
}

func TestOneAddressLeavesRoomForOthers(t *testing.T) {
	s := newSite(t, Limits{Max: 12, YieldAfter: time.Nanosecond})
	other := s.want(http.StatusOK, "192.0.2.1")
	for n := range 9 {
		s.occupy(1, fmt.Sprint("2001:db8::", n))
	}
	own := s.want(http.StatusOK, "2001:db8::a")
	s.until(func(c *Connections) bool { return c.quiet.Len() == 2 })
	s.occupy(1, "2001:db8::b")
	s.wantClosed(own)
	s.want(http.StatusServiceUnavailable, "2001:db8::c", "X-Forwarded-For: 192.0.2.9") // from no trusted proxy
	s.want(http.StatusOK, "2001:db8:0:1::")

	_, err := io.WriteString(other, get("/", "Connection: close"))
	s.must(err)
	if reply := s.wantClosed(other); !strings.HasPrefix(reply, "HTTP/1.1 200") {
		t.Errorf("the other address's idle connection got %q", reply)
	}
}

func TestTrustedProxyHasNoShareButEachOfItsCallersHas(t *testing.T) {
	const proxy, caller = "10.0.0.1", "X-Forwarded-For: 192.0.2.1"
	s := newSite(t, Limits{Max: 18, Proxies: Proxies{netip.MustParsePrefix("10.0.0.0/8")}})
	last := s.occupy(15, proxy, caller)
	s.wantClosed(s.want(http.StatusServiceUnavailable, proxy, caller))
	s.want(http.StatusOK, proxy, "X-Forwarded-For: 192.0.2.2")
	last.Close()
	s.until(func(c *Connections) bool { return c.open == 15 && len(c.byAddress) == 1 })
	s.want(http.StatusOK, proxy, caller)
}
