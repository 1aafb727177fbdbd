// Package proxy stands between an MCP client and its server. Every message passes byte for byte, except
// a tools/call that the gate holds or refuses, and a message that the server could read differently from the gate.
//
// It never sends a message twice. After a failure, only the client can repeat a call, and that is judged again.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"
	"unicode"

	"assent/gate"
)

// grace is how long past [Guard.Wait] a call may wait for a host or a server that does not answer.
const grace = 10 * time.Second

// A Guard applies the gate's rules to the calls to one server.
type Guard struct {
	// Name is the server's name for rules.
	Name string
	// Dir is the folder whose rules apply.
	Dir string
	// Wait is how long a call is held before the client is told to call again.
	Wait time.Duration
	// Open is called for each call, so that a new login needs no restart.
	Open func() (*gate.Gate, error)
	Log  *slog.Logger
}

// CleanName makes a server's name fit into mcp__SERVER__TOOL, where two underscores would end it.
func CleanName(name string) string {
	words := strings.FieldsFunc(name, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '-' })
	return cmp.Or(strings.Join(words, "_"), "server")
}

// A refusal is the gate's reason for not letting a call run, in its own words for the model.
type refusal string

func (r refusal) Error() string { return string(r) }

// errCancelled is why a call ends that the client has cancelled. Such a call gets no answer.
var errCancelled = errors.New("the client cancelled the call")

// A call is one tools/call, from its arrival until it is sent to the server or answered.
type call struct {
	message
	// ctx ends when the client cancels the call or leaves.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// judged is what the gate is asked. Its tool's hint is filled in by screen.
	judged gate.Call
	// approved is set once an approval has been consumed for it.
	approved bool
}

// screen reports whether a packet has to wait for approval, in which case it is a single call. It never
// waits for people. With neither that nor an error, the packet may go to the server.
func (s *session) screen(p *packet, ask askServer) (held *call, err error) {
	for _, c := range p.calls {
		passes, err := s.passes(c, ask)
		switch {
		case err != nil:
			return nil, err
		case !passes && p.isBatch:
			return nil, fmt.Errorf("the rules stop the call to %.80q, and a batch cannot wait for approval; send each call by itself", c.tool)
		case !passes:
			return c, nil
		}
	}
	return nil, nil
}

func (s *session) passes(c *call, ask askServer) (bool, error) {
	ctx, cancel := context.WithDeadline(c.ctx, c.judged.WaitUntil.Add(grace))
	defer cancel()
	tool, err := s.tools.find(ctx, c.message, ask)
	if err != nil {
		return false, fmt.Errorf("the server's list of tools, which says whether this one is destructive, cannot be read: %w", err)
	}
	c.judged.Proxied.Destructive = tool.Annotations.DestructiveHint
	g, err := s.Open()
	return err == nil && g.Passes(ctx, c.judged), err
}

// approve returns nil only if a call may go to the server now, once.
func (s *session) approve(c *call) error {
	switch {
	case c.unknownParam != "":
		return fmt.Errorf("the call has the parameter %.80q, which no approver would be shown", c.unknownParam)
	case s.takeContinuation(c):
		return nil
	case c.continues:
		return errors.New("the call answers a request for input that no approved call is waiting on; start the call again")
	}
	g, err := s.Open()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithDeadlineCause(c.ctx, c.judged.WaitUntil.Add(grace), gate.ErrCutOff)
	defer cancel()
	switch verdict := g.Decide(ctx, c.judged); {
	case verdict.Decision != gate.Refused:
		c.approved = verdict.Decision == gate.Approved
		return nil
	case errors.Is(context.Cause(ctx), gate.ErrCutOff):
		return errors.New("its host did not answer in time; repeat the same call once the host is back")
	default:
		return refusal(verdict.Reason)
	}
}
