//go:build agents

package agenttest

import (
	"encoding/json"
	"slices"
)

// A conversation is what a model has been told.
type conversation struct {
	// prompt is all the text that came as the user's, in order.
	prompt  string
	results []result
	// tools names the tools on offer.
	tools []string
}

// A result is what a tool call gave back to the model.
type result struct {
	text     string
	pictures [][]byte
}

// A request is as much of Anthropic's, OpenAI's and Google's formats as the model reads.
type request struct {
	Model                     string
	Tools                     []struct{ Name string }
	Messages, Input, Contents []message
}

type message struct {
	Type, Role             string
	Content, Parts, Output parts
}

type part struct {
	Type, Text       string
	Content          parts
	Source           struct{ Data []byte }
	FunctionResponse *struct{ Response json.RawMessage }
}

// parts is a list, for which the formats allow a bare string.
type parts []part

func (p *parts) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(p))
	}
	*p = parts{{}}
	return json.Unmarshal(data, &(*p)[0].Text)
}

func (p parts) result() result {
	var r result
	for _, part := range p {
		r.text += part.Text + "\n"
		if part.Type == "image" {
			r.pictures = append(r.pictures, part.Source.Data)
		}
	}
	return r
}

func (r request) conversation() conversation {
	var c conversation
	for _, tool := range r.Tools {
		c.tools = append(c.tools, tool.Name)
	}
	for _, m := range slices.Concat(r.Messages, r.Input, r.Contents) {
		if m.Type == "function_call_output" || m.Type == "custom_tool_call_output" {
			c.results = append(c.results, m.Output.result())
		}
		for _, p := range slices.Concat(m.Content, m.Parts) {
			switch {
			case p.Type == "tool_result":
				c.results = append(c.results, p.Content.result())
			case p.FunctionResponse != nil:
				c.results = append(c.results, result{text: string(p.FunctionResponse.Response)})
			case m.Role == "user":
				c.prompt += p.Text + "\n"
			}
		}
	}
	return c
}
