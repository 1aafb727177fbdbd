package harness

import (
	"encoding/json"
	"strings"

	"assent/gate/agent"
)

// maxCalls bounds how many cards one reply can send.
const maxCalls = 256

// A toolRequest is one tool call in a model's reply. Its arguments are not yet known to be JSON.
type toolRequest struct {
	id, tool  string
	arguments []byte
}

// readReply finds the calls in a reply or a message. It takes either API's shapes, so that naming
// the wrong one hides no call.
func readReply(payload []byte) ([]toolRequest, error) {
	o := agent.ParseObject(payload)
	var requests []toolRequest
	for _, choice := range o.Objects("choices") {
		if !choice.Has("message") {
			o.Fail(`a choice has no "message": join a stream's chunks first`)
		}
		requests = append(requests, readMessage(choice.Object("message"))...)
	}
	for _, item := range o.Objects("output") {
		requests = append(requests, readItem(item)...)
	}
	requests = append(requests, readMessage(o)...)
	if len(requests) == 0 && !o.Has("choices") && !o.Has("output") && !o.Has("content") && !o.Has("role") {
		o.Fail(`it has no "choices", "output", "content" or "tool_calls": pass the whole reply, or its message`)
	}
	if len(requests) > maxCalls {
		o.Fail("it has %d calls, and the limit is %d", len(requests), maxCalls)
	}
	seen := map[string]bool{}
	for _, r := range requests {
		if seen[r.id] {
			o.Fail("two calls have the id %.80q, so their verdicts could not be told apart", r.id)
		}
		seen[r.id] = true
	}
	return requests, o.Err()
}

func readMessage(message agent.Object) (requests []toolRequest) {
	if message.Has("function_call") {
		message.Fail(`"function_call" has no id: ask the model with "tools", not "functions"`)
	}
	for _, call := range message.Objects("tool_calls") {
		if custom := call.Object("custom"); call.Has("custom") && !call.Has("function") {
			requests = append(requests, toolRequest{call.Need("id"), custom.Need("name"), freeText(custom)})
			continue
		}
		function := call.Object("function")
		requests = append(requests, toolRequest{call.Need("id"), function.Need("name"), arguments(function)})
	}
	if message.IsText("content") {
		return requests
	}
	for _, block := range message.Objects("content") {
		if block.Need("type") == "tool_use" {
			requests = append(requests, toolRequest{block.Need("id"), block.Need("name"), block.Raw("input")})
		}
	}
	return requests
}

// readItem reads one item of the Responses API. What the caller must run has a call_id.
func readItem(item agent.Object) []toolRequest {
	kind := item.Need("type")
	if !item.Has("call_id") && kind != "function_call" {
		return nil
	}
	r := toolRequest{id: item.Need("call_id"), tool: strings.TrimSuffix(kind, "_call")}
	switch kind {
	case "function_call":
		r.tool, r.arguments = item.Need("name"), arguments(item)
	case "custom_tool_call":
		r.tool, r.arguments = item.Need("name"), freeText(item)
	default:
		r.arguments = item.Raw(item.OneOf("action", "operation"))
	}
	return []toolRequest{r}
}

// arguments takes JSON in a string, as OpenAI sends it, or in place, as some gateways do.
func arguments(function agent.Object) []byte {
	if function.IsText("arguments") {
		return []byte(function.Text("arguments"))
	}
	return function.Raw("arguments")
}

// freeText gives a custom tool's input the shape of any other tool's.
func freeText(call agent.Object) []byte {
	text, _ := json.Marshal(map[string]string{"input": call.Text("input")})
	return text
}
