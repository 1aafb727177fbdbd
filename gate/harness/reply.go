package harness

import (
	"encoding/json"
	"strings"
)

// maxCalls bounds how many cards one reply can send.
const maxCalls = 256

// A request is one tool call in a model's reply. Its arguments are not yet known to be JSON.
type request struct {
	id, tool  string
	arguments []byte
}

// readReply finds the calls in a reply or a message. It takes either API's shapes, so that naming
// the wrong one hides no call.
func readReply(payload []byte) ([]request, error) {
	o := parseObject(payload)
	var requests []request
	for _, choice := range o.objects("choices") {
		if !choice.has("message") {
			o.fail(`a choice has no "message": join a stream's chunks first`)
		}
		requests = append(requests, readMessage(choice.object("message"))...)
	}
	for _, item := range o.objects("output") {
		requests = append(requests, readItem(item)...)
	}
	requests = append(requests, readMessage(o)...)
	if len(requests) == 0 && !o.has("choices") && !o.has("output") && !o.has("content") && !o.has("role") {
		o.fail(`it has no "choices", "output", "content" or "tool_calls": pass the whole reply, or its message`)
	}
	if len(requests) > maxCalls {
		o.fail("it has %d calls, and the limit is %d", len(requests), maxCalls)
	}
	seen := map[string]bool{}
	for _, r := range requests {
		if seen[r.id] {
			o.fail("two calls have the id %.80q, so their verdicts could not be told apart", r.id)
		}
		seen[r.id] = true
	}
	return requests, *o.err
}

func readMessage(message object) (requests []request) {
	if message.has("function_call") {
		message.fail(`"function_call" has no id: ask the model with "tools", not "functions"`)
	}
	for _, call := range message.objects("tool_calls") {
		if custom := call.object("custom"); call.has("custom") && !call.has("function") {
			requests = append(requests, request{call.need("id"), custom.need("name"), freeText(custom)})
			continue
		}
		function := call.object("function")
		requests = append(requests, request{call.need("id"), function.need("name"), arguments(function)})
	}
	if message.isText("content") {
		return requests
	}
	for _, block := range message.objects("content") {
		if block.need("type") == "tool_use" {
			requests = append(requests, request{block.need("id"), block.need("name"), block.raw("input")})
		}
	}
	return requests
}

// readItem reads one item of the Responses API. What the caller must run has a call_id.
func readItem(item object) []request {
	kind := item.need("type")
	if !item.has("call_id") && kind != "function_call" {
		return nil
	}
	r := request{id: item.need("call_id"), tool: strings.TrimSuffix(kind, "_call")}
	switch kind {
	case "function_call":
		r.tool, r.arguments = item.need("name"), arguments(item)
	case "custom_tool_call":
		r.tool, r.arguments = item.need("name"), freeText(item)
	default:
		r.arguments = item.raw(firstKey(item, "action", "operation"))
	}
	return []request{r}
}

// arguments takes JSON in a string, as OpenAI sends it, or in place, as some gateways do.
func arguments(function object) []byte {
	if function.isText("arguments") {
		return []byte(function.text("arguments"))
	}
	return function.raw("arguments")
}

// freeText gives a custom tool's input the shape of any other tool's.
func freeText(call object) []byte {
	text, _ := json.Marshal(map[string]string{"input": call.text("input")})
	return text
}
