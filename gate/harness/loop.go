package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"assent/gate"
	"assent/gate/agent"
)

// A ruling is the verdict on one call of a reply, as a user's own loop reads it.
type ruling struct {
	ID string `json:"id"`
	// Decision is "pass" (it needs no approval), "allow" (approved) or "deny".
	Decision string `json:"decision"`
	Reason   string `json:"reason,omitempty"`
}

// answerReply asks about all calls at once, and prints a line for each in the reply's order.
func (h Hook) answerReply(ctx context.Context, payload []byte, out io.Writer) error {
	requests, err := readReply(payload)
	if err != nil {
		return fmt.Errorf("cannot read the model's reply: %w", err)
	}
	dir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("find the working folder: %w", err)
	}
	g, err := h.Open()
	if err != nil {
		return err
	}
	rulings := make([]ruling, len(requests))
	var all sync.WaitGroup
	for i, r := range requests {
		all.Go(func() { rulings[i] = rule(r.id, r.decide(ctx, g, dir)) })
	}
	all.Wait()
	for _, r := range rulings {
		if err := json.NewEncoder(out).Encode(r); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(rulings, func(r ruling) bool { return r.Decision == "deny" }) {
		return ErrRefused
	}
	return nil
}

func rule(id string, v gate.Verdict) ruling {
	switch v = explained(v); v.Decision {
	case gate.Passed:
		return ruling{id, "pass", ""}
	case gate.Approved:
		return ruling{id, "allow", v.Reason}
	default:
		return ruling{id, "deny", v.Reason}
	}
}

func (r toolRequest) decide(ctx context.Context, g Decider, dir string) (v gate.Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			v = gate.Verdict{Reason: crashed(cause)}
		}
	}()
	call, err := r.call(dir)
	if err != nil {
		return gate.Verdict{Reason: "Assent refused this call: " + err.Error() + ". Send it again as one well-formed call."}
	}
	return g.Decide(ctx, call)
}

// call treats an unknown tool as a shell, if that tool is given a command.
func (r toolRequest) call(dir string) (gate.Call, error) {
	if len(r.arguments) == 0 { // how some gateways write a call with no arguments
		r.arguments = []byte("{}")
	}
	if !json.Valid(r.arguments) {
		return gate.Call{}, fmt.Errorf("the arguments of %.80q are not one valid JSON value; a gateway may have glued two calls together, or cut one short", r.tool)
	}
	call, input := gate.Call{Dir: dir, Tool: r.tool, Input: r.arguments}, agent.ParseObject(r.arguments)
	if !agent.ReadTool(r.tool, input, &call) && !agent.ReadShell(input, &call) && takesScript(r.tool) {
		if call.Script = input.Text(input.OneOf("input", "script", "code")); call.Script == "" && !input.Has("restart") {
			input.Fail(`the shell tool has no "command"`)
		}
	}
	if input.Err() != nil {
		return gate.Call{}, fmt.Errorf("the arguments of %.80q cannot be read: %w", r.tool, input.Err())
	}
	return call, nil
}

// takesScript guesses from a tool's name that it is a shell, which may come without a command:
// with free text, or only to restart.
func takesScript(tool string) bool {
	words := strings.FieldsFunc(strings.ToLower(tool), func(r rune) bool { return r == '_' || r == '-' })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"bash", "sh", "zsh", "shell", "terminal"}, word)
	})
}
