// Package harness translates between the gate and the programs that run agents: it reads what a
// harness is about to do, and answers in the one form that this harness obeys.
package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"assent/approval/client"
	"assent/gate"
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

// A Gate decides calls, several at a time.
type Gate interface {
	Decide(context.Context, gate.Call) gate.Verdict
	Rules(context.Context) (client.GateRules, error)
}

// A Hook answers for one harness.
type Hook struct {
	// Harness is claude, codex or gemini for a hook's payload; openai or anthropic for a model's reply.
	Harness string
	Getenv  func(string) string
	// Open is called only if there is something to decide.
	Open func() (Gate, error)
}

// Answer reads one payload and writes its answer. After any error but ErrRefused, a panic included,
// there is no answer, and the caller must print the error and exit 2: only that stops every harness.
func (h Hook) Answer(ctx context.Context, in io.Reader, out io.Writer) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New(crashed(cause))
		}
	}()
	d, known := dialectOf(h.Harness)
	if !known && h.Harness != "openai" && h.Harness != "anthropic" {
		return fmt.Errorf("unknown harness %q: use claude, codex, gemini, openai or anthropic", h.Harness)
	}
	payload, err := readPayload(in, maxPayload)
	if err != nil {
		return err
	}
	if known {
		return h.answerEvent(ctx, d, payload, out)
	}
	return h.answerReply(ctx, payload, out)
}

func (h Hook) answerEvent(ctx context.Context, d dialect, payload []byte, out io.Writer) error {
	e, err := d.read(payload, h.Getenv)
	if err != nil {
		return fmt.Errorf("cannot read the hook's payload from %s: %w", d.agent, err)
	}
	if e.name == "SessionStart" {
		h.refresh(ctx)
	}
	if e.call == nil {
		return nil
	}
	g, err := h.Open()
	if err != nil && e.call.Tool == "" && e.call.Slash == "" && len(e.call.Mentions) == 0 {
		return nil // an ordinary prompt runs nothing
	} else if err != nil {
		return err
	}
	e.call.Prelude = d.prelude(h, *e.call)
	verdict := explained(g.Decide(ctx, *e.call))
	answer := d.answer(e.name, verdict)
	if p := e.call.Prelude; p != nil && p.Code != "" && verdict.Decision != gate.Refused {
		if answer, err = d.rewritten(answer, *e.call); err != nil {
			return err
		}
	}
	if answer == nil {
		return nil
	}
	return json.NewEncoder(out).Encode(answer)
}

// refresh may fail in silence: the cached rules stay in force.
func (h Hook) refresh(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	if g, err := h.Open(); err == nil {
		_, _ = g.Rules(ctx)
	}
}

// explained makes anything but a pass or an approval a refusal with a reason, without which
// Codex would run the call.
func explained(v gate.Verdict) gate.Verdict {
	if v.Decision == gate.Passed || v.Decision == gate.Approved {
		return v
	}
	if v.Reason == "" {
		v.Reason = "Assent refused this call. Do not try another way: tell the user."
	}
	return gate.Verdict{Decision: gate.Refused, Reason: v.Reason}
}

func crashed(cause any) string {
	return fmt.Sprintf("the gate has a bug, please report it: %v", cause)
}
