package replay

import (
	"encoding/json"
	"time"
)

type claudeRecord struct {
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

// claudeReader takes the folder in which a conversation began for its project.
func claudeReader(string) recordReader {
	project := ""
	return func(record []byte) (calls []pastCall, err error) {
		r, err := decode[claudeRecord](record)
		if project == "" && !r.IsSidechain {
			project = r.Cwd
		}
		for _, block := range r.Message.Content {
			if r.Type == "assistant" && block.Type == "tool_use" {
				calls = append(calls, pastCall{block.ID, r.Timestamp, r.Cwd, project, block.Name, block.Input})
			}
		}
		return calls, err
	}
}
