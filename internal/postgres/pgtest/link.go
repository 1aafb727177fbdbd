package pgtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// A Link is a proxy for a database's connections, which a test can break.
type Link struct {
	url              string
	network, address string // the server's
	sessions         sync.WaitGroup

	mu    sync.Mutex
	up    context.Context // cancelled while the link is cut
	cut   context.CancelFunc
	armed fault
}

type fault int

const (
	noFault fault = iota
	loseCommit
	loseReply
)

// Proxy opens a link to the database at url until the test ends.
func Proxy(t testing.TB, url string) *Link {
	t.Helper()
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	dir, listener := listen(t)
	l := &Link{url: fmt.Sprintf("postgres://%s@/%s?host=%s&port=5432&sslmode=disable", config.User, config.Database, dir)}
	l.network, l.address = pgconn.NetworkAddress(config.Host, config.Port)
	l.Restore()
	l.sessions.Go(func() { l.accept(listener) })
	t.Cleanup(func() {
		_ = listener.Close()
		l.Cut()
		l.sessions.Wait()
	})
	return l
}

// listen uses a socket in a private folder, because the database behind it asks for no password.
func listen(t testing.TB) (dir string, listener net.Listener) {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "pglink-") //nolint:usetesting // t.TempDir can be too long for a socket
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if listener, err = net.Listen("unix", filepath.Join(dir, ".s.PGSQL.5432")); err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	return dir, listener
}

// URL reaches the database through the link.
func (l *Link) URL() string { return l.url }

// Cut drops every connection, and each new one until Restore. Nothing sent afterwards arrives.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut()
}

// Restore lets new connections through again.
func (l *Link) Restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.up == nil || l.up.Err() != nil {
		l.up, l.cut = context.WithCancel(context.Background())
	}
}

// LoseNextCommit drops the connection of the next transaction that has written to audit_entries,
// just before its COMMIT reaches the server: the write is lost.
func (l *Link) LoseNextCommit() { l.swap(loseCommit) }

// LoseNextCommitReply drops that connection just after the server has committed: the write is
// saved, but reported lost.
func (l *Link) LoseNextCommitReply() { l.swap(loseReply) }

// Armed reports whether a loss is still waiting for its commit, so that a test can check that it happened.
func (l *Link) Armed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.armed != noFault
}

func (l *Link) swap(next fault) (previous fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	previous, l.armed = l.armed, next
	return previous
}

func (l *Link) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		l.mu.Lock()
		up := l.up
		l.mu.Unlock()
		l.sessions.Go(func() { l.carry(up, client) })
	}
}
