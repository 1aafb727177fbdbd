package proxy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"assent/gate"
	"assent/gate/agents"
)

// continueWithin is how long a client has to answer the server's request for input to an approved call.
const continueWithin = 15 * time.Minute

// A session is what the proxy knows of one client's conversation with the server.
type session struct {
	*Guard
	address string
	tools   catalog

	mu sync.Mutex
	// client is the name that the client gave in initialize.
	client string
	// open has the calls that can still be kept from the server.
	open []*call
	// continuations has the time of each request for input to an approved call.
	continuations map[[sha256.Size]byte]time.Time
}

func (g *Guard) newSession(address string) *session {
	return &session{Guard: g, address: address, continuations: map[[sha256.Size]byte]time.Time{}}
}

// receive applies a packet's cancellations, and opens its calls. Call finish once it is sent or answered.
func (s *session) receive(ctx context.Context, p *packet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range p.messages {
		switch m.method {
		case methodInitialize:
			s.client = m.client
		case methodCancelled:
			for _, c := range s.open {
				if c.key == m.cancels {
					c.cancel(errCancelled)
				}
			}
		case methodCall:
			c := s.newCall(ctx, m)
			p.calls, s.open = append(p.calls, c), append(s.open, c)
		}
	}
}

func (s *session) newCall(ctx context.Context, m message) *call {
	if m.client == "" {
		m.client = s.client
	}
	tool := &gate.ProxiedTool{Server: CleanName(s.Name), Name: m.tool, Address: s.address}
	c := &call{message: m, judged: gate.Call{
		Agent: agentTitle(m.client), Dir: s.Dir, Tool: tool.FullName(), Input: m.arguments, Proxied: tool, WaitUntil: time.Now().Add(s.Wait),
	}}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	return c
}

// agentTitle returns what a card calls a client.
func agentTitle(client string) string {
	for _, a := range agents.All() {
		if a.MCPClient != "" && strings.HasPrefix(client, a.MCPClient) {
			return a.Title
		}
	}
	return fmt.Sprintf("%.40s", strings.Join(strings.Fields(client), " "))
}

func (s *session) finish(p *packet) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range p.calls {
		c.cancel(nil)
	}
	s.open = slices.DeleteFunc(s.open, func(c *call) bool { return c.ctx.Err() != nil })
}

func (s *session) isIdle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.open) == 0
}

// noteAnswer reads the server's answer to an approved call. Since revision 2026-07-28 a server may answer that
// it needs input first, and the client then repeats the call with that input. That one repeat is the same call.
func (s *session) noteAnswer(c *call, answer serverMessage) {
	if answer.Result.ResultType != "input_required" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.continuations, func(_ [sha256.Size]byte, at time.Time) bool { return time.Since(at) > continueWithin })
	s.continuations[c.continuation(answer.Result.RequestState)] = time.Now()
}

func (s *session) takeContinuation(c *call) bool {
	key := c.continuation(c.requestState)
	s.mu.Lock()
	defer s.mu.Unlock()
	at, found := s.continuations[key]
	delete(s.continuations, key)
	return found && time.Since(at) <= continueWithin
}

func (c *call) continuation(state string) [sha256.Size]byte {
	arguments := jsontext.Value(slices.Clone(c.arguments))
	_ = arguments.Format(jsontext.ReorderRawObjects(true)) // failing that, they are compared as they are written
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", c.judged.Proxied.Address, c.tool, state, arguments))
}
