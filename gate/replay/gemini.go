package replay

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"time"

	"assent/internal/smallfile"
)

type geminiMessage struct {
	Timestamp time.Time
	ToolCalls []struct {
		ID, Name string
		Args     json.RawMessage
	}
}

// A geminiRecord is a message, or replaces all the messages so far.
type geminiRecord struct {
	geminiMessage
	Set struct{ Messages []geminiMessage } `json:"$set"`
}

func geminiReader(path string) recordReader {
	project := geminiProject(path)
	return func(record []byte) (calls []pastCall, err error) {
		r, err := decode[geminiRecord](record)
		for _, message := range append(r.Set.Messages, r.geminiMessage) {
			for _, c := range message.ToolCalls {
				calls = append(calls, pastCall{c.ID, message.Timestamp, project, project, geminiTool(c.Name), c.Args})
			}
		}
		return calls, err
	}
}

// geminiProject reads the project's path from the file beside the chats folder. Old versions wrote none.
func geminiProject(transcript string) string {
	dir := filepath.Dir(transcript)
	if filepath.Base(dir) != "chats" { // a subagent's lies one folder deeper
		dir = filepath.Dir(dir)
	}
	text, _ := smallfile.ReadRegular(filepath.Join(filepath.Dir(dir), ".project_root"), 1<<16)
	return strings.TrimSpace(string(text))
}

// geminiTool splits mcp_SERVER_TOOL at the first underscore, as Gemini CLI itself does.
func geminiTool(name string) string {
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
