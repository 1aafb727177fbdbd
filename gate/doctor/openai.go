package doctor

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// openAI is the Chat Completions API.
type openAI struct{}

func (openAI) path() string { return "/chat/completions" }

func (openAI) authorise(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}

func (openAI) request(model, prompt string, stream bool) any {
	function := jsonObject{"name": toolName, "description": toolDescription, "parameters": json.RawMessage(toolSchema)}
	return jsonObject{"model": model, "messages": userMessage(prompt), "tools": []jsonObject{{"type": "function", "function": function}}, "stream": stream}
}

type completion struct {
	Error   *struct{ Message string }
	Choices []struct {
		FinishReason   string `json:"finish_reason"`
		Message, Delta struct {
			ToolCalls []toolCall `json:"tool_calls"`
		}
	}
}

type toolCall struct {
	Index    *int
	ID       string
	Function struct{ Name, Arguments string }
}

// read notes in r why the completion stopped, if it says.
func (c *completion) read(data []byte, r *modelReply) error {
	if err := json.Unmarshal(data, c); err != nil {
		return fmt.Errorf("the reply is not in OpenAI's format: %w", err)
	}
	if c.Error != nil {
		return fmt.Errorf("the gateway reported an error: %s", c.Error.Message)
	}
	for _, choice := range c.Choices {
		r.stopped(choice.FinishReason, "length")
	}
	return nil
}

func (openAI) whole(body []byte, r *modelReply) error {
	var c completion
	if err := c.read(body, r); err != nil {
		return err
	}
	if len(c.Choices) == 0 {
		return errors.New("the reply is not in OpenAI's format: it has no choices")
	}
	for i, t := range c.Choices[0].Message.ToolCalls {
		r.calls = append(r.calls, &probeCall{i, t.ID, t.Function.Name, t.Function.Arguments})
	}
	return nil
}

func (openAI) event(data []byte, r *modelReply) error {
	if string(data) == "[DONE]" {
		return nil
	}
	var c completion
	if err := c.read(data, r); err != nil || len(c.Choices) == 0 {
		return err
	}
	for _, piece := range c.Choices[0].Delta.ToolCalls {
		if piece.Index == nil {
			r.stray = true
			continue
		}
		to := r.at(*piece.Index)
		if to == nil || piece.ID != "" && piece.ID != to.id { // some gateways repeat the id in every piece
			to = &probeCall{index: *piece.Index, id: piece.ID}
			r.calls = append(r.calls, to)
		}
		if piece.Function.Name != to.name {
			to.name += piece.Function.Name
		}
		to.arguments += piece.Function.Arguments
	}
	return nil
}
