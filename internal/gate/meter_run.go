package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"assent/approval/client"
)

// An MCP server is not told which conversation calls it, but the hook of that call is. So the hook
// leaves a note of the session, under the call's arguments.
func (g *Gate) runNote(input json.RawMessage) string {
	var arguments any
	_ = json.Unmarshal(input, &arguments) // the server refuses input that is not JSON
	return filepath.Join(g.meterDir(), "run-"+hash(fmt.Sprint(arguments))[:32]+".json")
}

func (g *Gate) noteRun(call Call) error { return writeJSON(g.runNote(call.Input), call.Session) }

// ApproveRun is Approve for a call of approve_run with this input. If a hook saw that call, the
// approval raises the limit of its conversation, and lifts a stop.
func (g *Gate) ApproveRun(ctx context.Context, input json.RawMessage, ask Ask) Verdict {
	session, seen := readJSON[string](g.runNote(input))
	if !seen || os.Remove(g.runNote(input)) != nil {
		return g.Approve(ctx, ask)
	}
	c := g.conversation(session)
	ask.Session, ask.Binding = session, client.SpendBinding(c.name, ask.Binding)
	verdict := g.Approve(ctx, ask)
	if verdict.Decision == Approved {
		_ = os.Remove(c.file(stoppedFile)) // there is seldom one
	}
	return verdict
}
