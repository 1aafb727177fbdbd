// Package harness runs the gate as a hook. A harness is the program that runs a model's tool calls:
// a coding agent, or a user's own loop. The hook reads what it is about to do, and answers in the form that it obeys.
package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/agent"
	"assent/gate/agents"
	"assent/gate/install"
)

const (
	// maxPayload leaves room for a tool that writes a very large file.
	maxPayload = 256 << 20
	// refreshTimeout is the longest that a silent host can delay the start of a session.
	refreshTimeout = 2 * time.Second
)

// ErrRefused means that Answer printed a verdict for every call of a model's reply, and that
// at least one of them must not run.
var ErrRefused = errors.New("a call was refused")

// A Decider decides calls, several at a time.
type Decider interface {
	Decide(context.Context, gate.Call) gate.Verdict
	Rules(context.Context) (client.GateRules, error)
	// Sign returns "" if it has no key.
	Sign(items ...string) string
}

// A Hook answers for one harness.
type Hook struct {
	// Harness is an agent's name for a hook's payload, and openai or anthropic for a model's reply.
	Harness string
	Getenv  func(string) string
	// Open is called only if there is something to decide.
	Open func() (Decider, error)
	// Timeout, if set, is how long the agent lets the hook run.
	Timeout time.Duration
	// SharedDir is where two hooks that get the same call pass on its verdict. If it is empty, each asks.
	SharedDir string

	started time.Time
}

// Answer reads one payload and writes its answer. After any error but ErrRefused, a panic included,
// there is no answer, and the caller must print the error and exit 2: only that stops every harness.
func (h Hook) Answer(ctx context.Context, in io.Reader, out io.Writer) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New(crashed(cause))
		}
	}()
	h.started = time.Now()
	a, known := agents.Installable().Named(h.Harness)
	if !known && h.Harness != "openai" && h.Harness != "anthropic" {
		return fmt.Errorf("unknown harness %q: use %s, openai or anthropic", h.Harness, strings.Join(agents.Installable().Names(), ", "))
	}
	payload, err := readPayload(in, maxPayload)
	if err != nil {
		return err
	}
	if known {
		return h.answerEvent(ctx, a, agent.ParseObject(payload), out)
	}
	return h.answerReply(ctx, payload, out)
}

func readPayload(in io.Reader, limit int64) ([]byte, error) {
	payload, err := io.ReadAll(io.LimitReader(in, limit+1))
	if err != nil {
		return nil, fmt.Errorf("read standard input: %w", err)
	}
	if int64(len(payload)) > limit {
		return nil, fmt.Errorf("the payload is over %d MiB: do the work in smaller calls", limit>>20)
	}
	return bytes.TrimPrefix(payload, []byte("\uFEFF")), nil // PowerShell's pipes add the mark
}

func (h Hook) answerEvent(ctx context.Context, a agent.Agent, payload agent.Object, out io.Writer) error {
	a = h.sender(a, payload)
	event, call := a.Protocol.Read(payload, h.Getenv)
	if call == nil && !agent.RunsNothing(event) {
		payload.Fail("the event %.80q is not one of its own: check --harness, or run `assent gate install` again", event)
	}
	verdict, newInput, err := h.handle(ctx, a, payload, event, call)
	if err != nil && !a.Protocol.HidesErrors {
		return err
	} else if err != nil {
		verdict = gate.Verdict{Decision: gate.Refused, Reason: "Assent refused this, so nothing ran: " + err.Error()}
	}
	if answer := a.Protocol.Answer(event, verdict, newInput); answer != nil {
		return json.NewEncoder(out).Encode(answer)
	}
	return nil
}

// sender returns the agent that runs the hook, which may have borrowed it from its owner.
func (h Hook) sender(owner agent.Agent, payload agent.Object) agent.Agent {
	for _, other := range agents.All() {
		if b := other.Protocol.Borrowing; b != nil && b.From == owner.Name && b.Sent(payload, h.Getenv) {
			other.Protocol.Answer = b.Answer
			return other
		}
	}
	return owner
}

// handle returns the verdict on an event and, if the call must run with another input, that input.
func (h Hook) handle(ctx context.Context, a agent.Agent, payload agent.Object, event string, call *gate.Call) (gate.Verdict, json.RawMessage, error) {
	passed := gate.Verdict{Decision: gate.Passed}
	if err := payload.Err(); err != nil {
		return gate.Verdict{}, nil, fmt.Errorf("cannot read the hook's payload from %s: %w", a.Title, err)
	}
	if event == install.SessionStart {
		h.refresh(ctx)
	}
	if call == nil {
		return passed, nil, nil
	}
	call.Agent, call.Project = a.Title, cmp.Or(call.Project, h.Getenv(a.ProjectVariable))
	plainPrompt := call.Tool == "" && call.Slash == "" && len(call.Mentions) == 0
	g, err := h.Open()
	switch {
	case plainPrompt && (err != nil || !call.Typed): // it runs nothing, and matters to the gate only if a person typed it
		return passed, nil, nil //nolint:nilerr // a broken gate must not keep the user from typing
	case err != nil:
		return gate.Verdict{}, nil, err
	}
	call.Prelude = h.prelude(a.Protocol.Rewriting, *call)
	s := newSchedule(h.started, cmp.Or(h.Timeout, a.Protocol.Timeout, gate.HookTimeout), call.Typed)
	call.WaitUntil = s.waitUntil
	decide := func(ctx context.Context) gate.Verdict { return s.explained(g.Decide(ctx, *call)) }
	if b := a.Protocol.Borrowing; b != nil && call.Tool != "" {
		decide = sharedCall{h.SharedDir, h.Harness, b.CallID(payload), g.Sign, call}.once(decide)
	}
	verdict, err := s.run(ctx, decide)
	if err != nil || verdict.Decision == gate.Refused || call.Prelude == nil || call.Prelude.Code == "" {
		return verdict, nil, err
	}
	input, err := rewritten(a.Protocol.Rewriting, *call)
	return verdict, input, err
}

// refresh ignores failure: the cached rules stay in force.
func (h Hook) refresh(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	if g, err := h.Open(); err == nil {
		_, _ = g.Rules(ctx)
	}
}

// explained makes anything but a pass or an approval a refusal with a reason, without which
// an agent may run the call. What only the policy confirmed is a pass: no person has seen the call, so the
// agent's own permissions must still apply.
func explained(v gate.Verdict) gate.Verdict {
	if v.Decision == gate.Approved && v.ByPolicy {
		return gate.Verdict{Decision: gate.Passed}
	}
	if v.Decision == gate.Passed || v.Decision == gate.Approved {
		return v
	}
	if v.Reason == "" {
		v.Reason = "Assent refused this call. Do not try another way: tell the user."
	}
	return gate.Verdict{Decision: gate.Refused, Reason: v.Reason, Away: v.Away}
}

func crashed(cause any) string {
	return fmt.Sprintf("the gate has a bug, please report it: %v", cause)
}

// prelude returns nil unless the call is known to run as the hook rewrites it.
func (h Hook) prelude(r *agent.Rewriting, call gate.Call) *gate.Prelude {
	if r == nil || call.Tool != r.Tool || runtime.GOOS == "windows" {
		return nil
	}
	return &gate.Prelude{MaxWait: r.MaxWait, OtherHook: func() string {
		if r.OtherHook == nil {
			return ""
		}
		return r.OtherHook(install.Machine{Getenv: h.Getenv}, call.Tool, cmp.Or(call.Project, call.Dir))
	}}
}

// rewritten returns the call's input with the prelude before its command.
func rewritten(r *agent.Rewriting, call gate.Call) (json.RawMessage, error) {
	var input map[string]json.RawMessage
	if err := json.Unmarshal(call.Input, &input); err != nil {
		return nil, err
	}
	input["command"], _ = json.Marshal(call.Prelude.Code + call.Script) // a string always encodes
	if r.Adjust != nil {
		r.Adjust(input)
	}
	return json.Marshal(input)
}
