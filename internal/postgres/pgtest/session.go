package pgtest

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"regexp"
	"strings"
	"sync/atomic"
)

var (
	writesAudit = regexp.MustCompile(`(?i)\b(insert\s+into|copy|update|delete\s+from)\s+("?\w+"?\.)?"?audit_entries\b`)
	begins      = regexp.MustCompile(`(?i)^\s*(begin|start\s+transaction)\b`)
	rollsBack   = regexp.MustCompile(`(?i)^\s*rollback\s*$`)
	commits     = regexp.MustCompile(`(?i)^\s*commit\b`)
)

// A session is one client's connection through a link.
type session struct {
	link           *Link
	up             context.Context
	client, server net.Conn
	dropReply      atomic.Bool // the server's next reply ends the session instead of reaching the client

	prepared map[string]string // pgx sends a statement's text once, and only its name from then on
	begun    bool              // whether a transaction is open
	wrote    bool              // whether the open transaction has written to audit_entries
}

// carry returns when either end hangs up, a fault is injected, or up is cancelled.
func (l *Link) carry(up context.Context, client net.Conn) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(up, l.network, l.address)
	if err != nil {
		return
	}
	ctx, hangUp := context.WithCancel(up)
	defer hangUp()
	context.AfterFunc(ctx, func() {
		_ = client.Close()
		_ = server.Close()
	})
	s := &session{link: l, up: up, client: client, server: server, prepared: map[string]string{}}
	l.sessions.Go(func() {
		defer hangUp()
		s.relayReplies()
	})
	s.relayRequests()
}

func (s *session) relayReplies() {
	buffer := make([]byte, 32<<10)
	for {
		n, err := s.server.Read(buffer)
		if err != nil || s.dropReply.Load() {
			return
		}
		if _, err := s.client.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (s *session) relayRequests() {
	from := bufio.NewReader(s.client)
	message, err := readMessage(from, 0)
	for err == nil && s.up.Err() == nil {
		if _, err = s.server.Write(message); err != nil {
			return
		}
		if message, err = readMessage(from, 1); err != nil || !s.commitsAudit(message) {
			continue
		}
		switch s.link.swap(noFault) {
		case loseCommit:
			return
		case loseReply:
			s.dropReply.Store(true)
		case noFault:
		}
	}
}

// readMessage reads a type of typeSize bytes (the startup message has none), a length that counts
// itself, and a body.
func readMessage(from *bufio.Reader, typeSize int) ([]byte, error) {
	header, err := from.Peek(typeSize + 4)
	if err != nil {
		return nil, err
	}
	message := make([]byte, typeSize+int(binary.BigEndian.Uint32(header[typeSize:])))
	_, err = io.ReadFull(from, message)
	return message, err
}

// commitsAudit follows the client's transactions, and reports whether this message commits one
// that has written to audit_entries.
func (s *session) commitsAudit(message []byte) bool {
	first, rest, _ := strings.Cut(string(message[5:]), "\x00")
	second, _, _ := strings.Cut(rest, "\x00")
	var sql string
	switch message[0] {
	case 'P': // Parse: name, text
		s.prepared[first] = second
	case 'B': // Bind: portal, name
		sql = s.prepared[second]
	case 'Q': // Query: text
		sql = first
	}
	switch writes := writesAudit.MatchString(sql); {
	case begins.MatchString(sql):
		s.begun, s.wrote = true, false
	case commits.MatchString(sql), rollsBack.MatchString(sql):
		s.begun = false
		return s.wrote && commits.MatchString(sql)
	case writes:
		s.wrote = s.begun
		return !s.begun // a statement outside a transaction commits itself
	}
	return false
}
