package replay

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"
	"time"
)

type codexRecord struct {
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

// codexReader reads the calls that the model made, and also the commands that ran without one,
// as those do that the model starts from a script in Codex's code mode.
func codexReader(string) recordReader {
	dir, called := "", map[string]bool{}
	return func(record []byte) ([]pastCall, error) {
		r, err := decode[codexRecord](record)
		if err != nil {
			return nil, err
		}
		p := r.Payload
		call := pastCall{id: p.CallID, at: r.Timestamp, dir: dir, tool: p.Name}
		if strings.HasPrefix(p.Namespace, "mcp__") {
			call.tool = strings.TrimSuffix(p.Namespace, "__") + "__" + p.Name
		}
		switch {
		case r.Type == "session_meta", r.Type == "turn_context":
			dir = cmp.Or(p.Cwd, dir)
			return nil, nil
		case p.Type == "function_call":
			call.input = []byte(cmp.Or(p.Arguments, "{}"))
		case p.Type == "custom_tool_call":
			call.input, err = json.Marshal(map[string]string{"input": p.Input})
		case p.Type == "local_shell_call":
			call.tool, call.input = "local_shell", p.Action
		case p.Item.Type == "CommandExecution" && p.Item.Source == "unified_exec_startup" && !called[p.Item.ID]:
			if place, err := url.Parse(p.Item.Cwd); err == nil && place.Scheme == "file" {
				call.dir = place.Path
			}
			call.id, call.tool = p.Item.ID, "exec_command"
			call.input, err = json.Marshal(map[string]json.RawMessage{"command": p.Item.Command})
		default:
			return nil, nil
		}
		called[call.id] = true
		return []pastCall{call}, err
	}
}
