package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/url"
	"strings"
	"time"

	"assent/gate/agent"
)

// A rolloutLine is a line of a transcript.
type rolloutLine struct {
	Type      string
	Timestamp time.Time
	Payload   struct {
		Type, Cwd        string
		CallID           string `json:"call_id"`
		Name, Namespace  string
		Arguments, Input string
		Action           json.RawMessage
		Item             struct {
			Type, ID, Cwd, Source string
			Command               json.RawMessage
		}
	}
}

// readTranscript reads the calls that the model made, and also the commands that ran without one,
// as those do that the model starts from a script in Codex's code mode.
func readTranscript(ctx context.Context, _ string, in io.Reader, visit func([]agent.PastCall, error)) error {
	dir, called := "", map[string]bool{}
	return agent.EachLine(ctx, in, func(line []byte) {
		r, err := agent.Decode[rolloutLine](line)
		p := r.Payload
		call := agent.PastCall{ID: p.CallID, At: r.Timestamp, Dir: dir, Tool: p.Name}
		if strings.HasPrefix(p.Namespace, "mcp__") {
			call.Tool = strings.TrimSuffix(p.Namespace, "__") + "__" + p.Name
		}
		switch {
		case err != nil:
			visit(nil, err)
			return
		case r.Type == "session_meta", r.Type == "turn_context":
			dir = cmp.Or(p.Cwd, dir)
			return
		case p.Type == "function_call":
			call.Input = []byte(cmp.Or(p.Arguments, "{}"))
		case p.Type == "custom_tool_call":
			call.Input, err = json.Marshal(map[string]string{"input": p.Input})
		case p.Type == "local_shell_call":
			call.Tool, call.Input = "local_shell", p.Action
		case p.Item.Type == "CommandExecution" && p.Item.Source == "unified_exec_startup" && !called[p.Item.ID]:
			if place, err := url.Parse(p.Item.Cwd); err == nil && place.Scheme == "file" {
				call.Dir = place.Path
			}
			call.ID, call.Tool = p.Item.ID, "exec_command"
			call.Input, err = json.Marshal(map[string]json.RawMessage{"command": p.Item.Command})
		default:
			return
		}
		called[call.ID] = true
		visit([]agent.PastCall{call}, err)
	})
}
