package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"assent/approval/client"
	"assent/gate/meter"
)

// An MCP server is not told which conversation calls it, but the hook of that call is. So the hook
// leaves a runNote, in a file that is named after the call's arguments.
type runNote struct {
	Session string   `json:"session"`
	Basis   RunBasis `json:"basis"`
}

// A RunBasis is a conversation's usage so far, which fills in what a run's estimate leaves out.
type RunBasis struct {
	Model string `json:"model"`
	// Input is all the tokens that models have read, and Cached those that they read again.
	Input  int64 `json:"input"`
	Cached int64 `json:"cached"`
}

func runFile(input json.RawMessage) string {
	var arguments any
	_ = json.Unmarshal(input, &arguments) // the server refuses input that is not JSON
	return "run-" + hash(fmt.Sprint(arguments))[:32] + ".json"
}

// noteRun keeps the basis of a run's first call, so that a repeat has the same price and can resume
// the same question.
func (g *Gate) noteRun(ctx context.Context, call Call) error {
	c, name := g.conversation(call.Agent, call.Session, call.Transcript), runFile(call.Input)
	basis, known := readJSON[RunBasis](c.file(name))
	if !known {
		reading, err := c.read(ctx)
		if err != nil {
			return err
		}
		basis = RunBasis{reading.Model, reading.Total().AllInput(), reading.Total()[meter.CacheRead]}
		if err := writeJSON(c.file(name), basis); err != nil {
			return err
		}
	}
	return writeJSON(filepath.Join(g.meterDir(), name), runNote{call.Session, basis})
}

// RunBasis returns the basis for a call of approve_run with this input. It is zero if no hook saw that call.
func (g *Gate) RunBasis(input json.RawMessage) RunBasis {
	note, _ := readJSON[runNote](filepath.Join(g.meterDir(), runFile(input)))
	return note.Basis
}

// ApproveRun is Approve for a call of approve_run with this input. If a hook saw that call, the
// approval raises the limit of its conversation, and lifts a stop.
func (g *Gate) ApproveRun(ctx context.Context, input json.RawMessage, ask Ask) Verdict {
	path := filepath.Join(g.meterDir(), runFile(input))
	note, seen := readJSON[runNote](path)
	if !seen || os.Remove(path) != nil {
		return g.Approve(ctx, ask)
	}
	c := g.conversation("", note.Session, "")
	ask.Session, ask.Binding = note.Session, client.SpendBinding(c.name, ask.Binding)
	verdict := g.Approve(ctx, ask)
	if verdict.Decision == Approved {
		_ = os.Remove(c.file(stoppedFile)) // there is seldom one
		_ = c.fetch(ctx)                   // failing that, it is fetched before anyone is asked
	}
	return verdict
}
