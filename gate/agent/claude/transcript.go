package claude

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"assent/gate/agent"
)

// A callRecord is a line of a transcript, as far as it tells of tool calls.
type callRecord struct {
	Type        string
	Timestamp   time.Time
	Cwd         string
	IsSidechain bool // a subagent's
	Message     struct {
		Content []struct {
			Type, ID, Name string
			Input          json.RawMessage
		}
	}
}

// readTranscript takes the folder in which a conversation began for its project.
func readTranscript(ctx context.Context, _ string, in io.Reader, visit func([]agent.PastCall, error)) error {
	project := ""
	return agent.EachLine(ctx, in, func(line []byte) {
		r, err := agent.Decode[callRecord](line)
		if project == "" && !r.IsSidechain {
			project = r.Cwd
		}
		var calls []agent.PastCall
		for _, block := range r.Message.Content {
			if r.Type == "assistant" && block.Type == "tool_use" {
				calls = append(calls, agent.PastCall{ID: block.ID, At: r.Timestamp, Dir: r.Cwd, Project: project, Tool: block.Name, Input: block.Input})
			}
		}
		visit(calls, err)
	})
}
