//go:build agents

package agenttest

import (
	"crypto/rand"
	"strings"
)

// An event is one server-sent event. These are only ever written, so they are spelt as the JSON is.
type event = map[string]any

const lastWord = "Finished."

func anthropicStream(model string, reply turn) []event {
	block, delta, stop := event{"type": "text", "text": ""}, event{"type": "text_delta", "text": lastWord}, "end_turn"
	if reply.tool != "" {
		block = event{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": reply.tool, "input": event{}}
		delta, stop = event{"type": "input_json_delta", "partial_json": encode(reply.input)}, "tool_use"
	}
	u := reply.usage
	return []event{
		{"type": "message_start", "message": event{
			"type": "message", "id": "msg_" + rand.Text(), "role": "assistant", "model": model, "content": []event{},
			"usage": event{
				"input_tokens": u.input, "output_tokens": 0,
				"cache_creation_input_tokens": u.cacheWrite, "cache_read_input_tokens": u.cacheRead,
			},
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": event{"stop_reason": stop}, "usage": event{"output_tokens": u.output}},
		{"type": "message_stop"},
	}
}

// openAIStream counts cached tokens within the input, as the Responses API does.
func openAIStream(_ string, reply turn) []event {
	item := event{"type": "message", "role": "assistant", "content": []event{{"type": "output_text", "text": lastWord}}}
	if reply.tool != "" {
		item = event{"type": "function_call", "call_id": "call_" + rand.Text(), "name": reply.tool, "arguments": encode(reply.input)}
	}
	if tool, ok := strings.CutPrefix(reply.tool, "mcp__assent__"); ok { // an MCP server is a namespace
		item["namespace"], item["name"] = "mcp__assent", tool
	}
	if reply.text != "" {
		item = event{"type": "custom_tool_call", "call_id": "call_" + rand.Text(), "name": reply.tool, "input": reply.text}
	}
	id, u := "resp_"+rand.Text(), reply.usage
	return []event{
		{"type": "response.created", "response": event{"id": id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": event{"id": id, "status": "completed", "output": []event{item}, "usage": event{
			"input_tokens": u.prompt(), "input_tokens_details": event{"cached_tokens": u.cacheRead},
			"output_tokens": u.output, "total_tokens": u.prompt() + u.output,
		}}},
	}
}

func geminiStream(_ string, reply turn) []event {
	said := event{"text": lastWord}
	if reply.tool != "" {
		said = event{"functionCall": event{"name": reply.tool, "args": reply.input}}
	}
	u := reply.usage
	return []event{{
		"candidates": []event{{"finishReason": "STOP", "content": event{"role": "model", "parts": []event{said}}}},
		"usageMetadata": event{
			"promptTokenCount": u.prompt(), "cachedContentTokenCount": u.cacheRead,
			"candidatesTokenCount": u.output, "totalTokenCount": u.prompt() + u.output,
		},
	}}
}

func (u usage) prompt() int { return u.input + u.cacheWrite + u.cacheRead }
