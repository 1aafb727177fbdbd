package doctor_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const model, key = "test-model", "sk-test-key"

var paths = map[string]string{"openai": "/v1/chat/completions", "anthropic": "/v1/messages"}

// A gateway has behind it a model that does as it is told. It refuses a request that strays from its
// format, and its other fields are the ways in which it can be broken.
type gateway struct {
	format, newline           string
	mangle                    func([]call) []call
	eventsLost                int
	neverStreams, outOfTokens bool
}

type call struct {
	index               *int
	id, name, arguments string
}

type schema struct {
	Type       string
	Properties map[string]struct{ Type string }
	Required   []string
}

type request struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	Stream    bool
	Messages  []struct{ Role, Content string }
	Tools     []struct {
		Type     string
		Function *struct {
			Name, Description string
			Parameters        schema
		}
		Name, Description string
		InputSchema       *schema `json:"input_schema"`
	}
}

func (g gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	given := map[string]string{"openai": strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "anthropic": r.Header.Get("X-Api-Key")}[g.format]
	if given != key {
		http.Error(w, "unknown key "+given, http.StatusUnauthorized)
		return
	}
	calls, stream, err := g.read(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if g.mangle != nil {
		calls = g.mangle(calls)
	}
	whole, events := g.openAI(calls)
	if g.format == "anthropic" {
		whole, events = g.anthropic(calls)
	}
	if !stream || g.neverStreams {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, whole)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	text := ": keep-alive\n\n" + strings.Join(events[:len(events)-g.eventsLost], "\n\n") + "\n\n"
	fmt.Fprint(w, strings.ReplaceAll(text, "\n", cmp.Or(g.newline, "\n")))
}

// read returns the calls that the model makes: one for each word after the prompt's colon.
func (g gateway) read(r *http.Request) (calls []call, stream bool, err error) {
	var q request
	body := json.NewDecoder(r.Body)
	body.DisallowUnknownFields()
	if err := body.Decode(&q); err != nil {
		return nil, false, err
	}
	if r.Method != http.MethodPost || r.URL.Path != paths[g.format] || r.Header.Get("Content-Type") != "application/json" ||
		q.Model != model || len(q.Messages) != 1 || q.Messages[0].Role != "user" || len(q.Tools) != 1 {
		return nil, false, errors.New("wrong method, path, type, model, messages or tools")
	}
	name, input := "", schema{}
	switch tool := q.Tools[0]; {
	case g.format == "openai" && tool.Type == "function" && tool.Function != nil && tool.InputSchema == nil:
		name, input = tool.Function.Name, tool.Function.Parameters
	case g.format == "anthropic" && tool.Function == nil && tool.InputSchema != nil && q.MaxTokens > 0 && r.Header.Get("Anthropic-Version") == "2023-06-01":
		name, input = tool.Name, *tool.InputSchema
	}
	if name == "" || input.Type != "object" || len(input.Required) != 1 {
		return nil, false, errors.New("not a request of this format")
	}
	_, words, _ := strings.Cut(q.Messages[0].Content, ": ")
	for i, word := range strings.Split(words, ", ") {
		calls = append(calls, call{&i, fmt.Sprint("call_", i), name, fmt.Sprintf(`{%q: %q}`, input.Required[0], word)})
	}
	return calls, q.Stream, nil
}

func (c call) indexField() string {
	if c.index == nil {
		return ""
	}
	return fmt.Sprintf(`"index":%d,`, *c.index)
}

func (g gateway) openAI(calls []call) (whole string, events []string) {
	reason := map[bool]string{false: `"tool_calls"`, true: `"length"`}[g.outOfTokens]
	chunk := func(delta, reason string) {
		events = append(events, fmt.Sprintf(`data: {"object":"chat.completion.chunk","choices":[{"index":0,"delta":{%s},"finish_reason":%s}]}`, delta, reason))
	}
	events = append(events, `data: {"choices":[]}`)
	chunk(`"role":"assistant","content":null`, "null")
	var list []string
	for _, c := range calls {
		list = append(list, fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}`, c.id, c.name, c.arguments))
		chunk(fmt.Sprintf(`"tool_calls":[{%s"id":%q,"type":"function","function":{"name":%q,"arguments":""}}]`, c.indexField(), c.id, c.name), "null")
		for piece := range slices.Chunk([]byte(c.arguments), 5) {
			chunk(fmt.Sprintf(`"tool_calls":[{%s"function":{"arguments":%q}}]`, c.indexField(), piece), "null")
		}
	}
	chunk("", reason)
	whole = fmt.Sprintf(`{"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":null,"tool_calls":[%s]},"finish_reason":%s}]}`,
		strings.Join(list, ","), reason)
	return whole, append(events, "data: [DONE]")
}

func (g gateway) anthropic(calls []call) (whole string, events []string) {
	reason := map[bool]string{false: "tool_use", true: "max_tokens"}[g.outOfTokens]
	event := func(kind, fields string) {
		events = append(events, fmt.Sprintf("event: %s\ndata: {%s\"type\":%[1]q}", kind, fields))
	}
	event("message_start", `"message":{"type":"message","role":"assistant","content":[],"stop_reason":null},`)
	event("ping", "")
	list := []string{`{"type":"text","text":"Recording."}`}
	for _, c := range calls {
		list = append(list, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, c.id, c.name, c.arguments))
		event("content_block_start", fmt.Sprintf(`%s"content_block":{"type":"tool_use","id":%q,"name":%q,"input":{}},`, c.indexField(), c.id, c.name))
		for piece := range slices.Chunk([]byte(c.arguments), 5) {
			event("content_block_delta", fmt.Sprintf(`%s"delta":{"type":"input_json_delta","partial_json":%q},`, c.indexField(), piece))
		}
		event("content_block_stop", c.indexField())
	}
	event("message_delta", fmt.Sprintf(`"delta":{"stop_reason":%q},`, reason))
	event("message_stop", "")
	return fmt.Sprintf(`{"type":"message","role":"assistant","content":[%s],"stop_reason":%q}`, strings.Join(list, ","), reason), events
}
