package gemini

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"time"

	"assent/gate/agent"
	"assent/internal/smallfile"
)

type chatMessage struct {
	Timestamp time.Time
	ToolCalls []struct {
		ID, Name string
		Args     json.RawMessage
	}
}

// A chatRecord is a message, or replaces all the messages so far.
type chatRecord struct {
	chatMessage
	Set struct{ Messages []chatMessage } `json:"$set"`
}

func readTranscript(ctx context.Context, path string, in io.Reader, visit func([]agent.PastCall, error)) error {
	each, project := agent.EachLine, projectOf(path)
	if strings.HasSuffix(path, ".json") {
		each = eachMessage
	}
	return each(ctx, in, func(text []byte) {
		r, err := agent.Decode[chatRecord](text)
		var calls []agent.PastCall
		for _, message := range append(r.Set.Messages, r.chatMessage) {
			for _, c := range message.ToolCalls {
				calls = append(calls, agent.PastCall{ID: c.ID, At: message.Timestamp, Dir: project, Project: project, Tool: toolName(c.Name), Input: c.Args})
			}
		}
		visit(calls, err)
	})
}

// projectOf reads the project's path from the file beside the chats folder. Old versions wrote none.
func projectOf(transcript string) string {
	dir := filepath.Dir(transcript)
	if filepath.Base(dir) != "chats" { // a subagent's lies one folder deeper
		dir = filepath.Dir(dir)
	}
	text, _ := smallfile.ReadRegular(filepath.Join(filepath.Dir(dir), ".project_root"), 1<<16)
	return strings.TrimSpace(string(text))
}

// toolName splits mcp_SERVER_TOOL at the first underscore, as Gemini CLI itself does.
func toolName(name string) string {
	if rest, ok := strings.CutPrefix(name, "mcp_"); ok {
		return "mcp__" + strings.Replace(rest, "_", "__", 1)
	}
	return name
}

// eachMessage visits the messages of Gemini CLI's older transcript, which is one JSON object.
func eachMessage(ctx context.Context, in io.Reader, visit func(message []byte)) error {
	d := json.NewDecoder(in)
	for token := json.Token(nil); token != "messages"; {
		var err error
		if token, err = d.Token(); err != nil {
			return err
		}
	}
	_, err := d.Token()
	for err == nil && d.More() && ctx.Err() == nil {
		var message json.RawMessage
		if err = d.Decode(&message); err == nil {
			visit(message)
		}
	}
	return err
}
