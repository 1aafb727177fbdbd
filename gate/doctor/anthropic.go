package doctor

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// anthropic is the Messages API.
type anthropic struct{}

func (anthropic) path() string { return "/messages" }

// authorise sends the key both ways, since gateways differ in which they read.
func (anthropic) authorise(h http.Header, key string) {
	h.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		h.Set("X-Api-Key", key)
		h.Set("Authorization", "Bearer "+key)
	}
}

func (anthropic) request(model, prompt string, stream bool) any {
	tool := jsonObject{"name": toolName, "description": toolDescription, "input_schema": json.RawMessage(toolSchema)}
	return jsonObject{"model": model, "max_tokens": 4096, "messages": userMessage(prompt), "tools": []jsonObject{tool}, "stream": stream}
}

type contentBlock struct {
	Type, ID, Name string
	Input          json.RawMessage
}

func (anthropic) whole(body []byte, r *modelReply) error {
	var m struct {
		Content    []contentBlock
		StopReason string `json:"stop_reason"`
	}
	if err := json.Unmarshal(body, &m); err != nil {
		return fmt.Errorf("the reply is not in Anthropic's format: %w", err)
	}
	if m.Content == nil {
		return errors.New("the reply is not in Anthropic's format: it has no content")
	}
	r.stopped(m.StopReason, "max_tokens")
	for i, b := range m.Content {
		if b.Type == "tool_use" {
			r.calls = append(r.calls, &probeCall{i, b.ID, b.Name, string(b.Input)})
		}
	}
	return nil
}

func (anthropic) event(data []byte, r *modelReply) error {
	if string(data) == "[DONE]" { // left over from a translated stream, and ignored by clients
		return nil
	}
	var e struct {
		Type  string
		Index *int
		Block contentBlock `json:"content_block"`
		Error struct{ Message string }
		Delta struct {
			Type        string
			PartialJSON string `json:"partial_json"`
			StopReason  string `json:"stop_reason"`
		}
	}
	if err := json.Unmarshal(data, &e); err != nil {
		return fmt.Errorf("the reply is not in Anthropic's format: %w", err)
	}
	starts, continues := e.Block.Type == "tool_use", e.Delta.Type == "input_json_delta"
	switch {
	case e.Type == "error":
		return fmt.Errorf("the gateway reported an error: %s", e.Error.Message)
	case starts && e.Index != nil:
		r.calls = append(r.calls, &probeCall{index: *e.Index, id: e.Block.ID, name: e.Block.Name})
	case continues && e.Index != nil && r.at(*e.Index) != nil:
		r.at(*e.Index).arguments += e.Delta.PartialJSON
	case starts || continues:
		r.stray = true
	}
	r.stopped(e.Delta.StopReason, "max_tokens")
	return nil
}
