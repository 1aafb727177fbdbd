//go:build agents

package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// A turn is one reply of the model: a tool call, or with no tool the last word.
type turn struct {
	// tool is the tool's name. An MCP tool needs only its own, without the server's prefix.
	tool  string
	input arguments
	// text, if set, is the input of a tool that takes free text. Only OpenAI's API has those.
	text string
	// inputFrom, if set, works out the input from the results so far.
	inputFrom func([]result) arguments
	// usage is what the reply says it cost. The default is a few tokens.
	usage usage
}

type arguments map[string]any

type usage struct{ input, output, cacheWrite, cacheRead int }

// costing returns the turn with another usage: claude.run("ls").costing(usage{output: 3_000_000}).
// Claude Code takes any figures, since it is told never to compact. Gemini CLI gives up if the input
// overflows its context window; Codex compacts if the total does, which starts the script again.
func (t turn) costing(u usage) turn {
	t.usage = u
	return t
}

// A model answers a conversation that has n tool results with turn n of its script. So a
// request that an agent repeats gets the same reply.
type model struct {
	url string
	// asked has a signal if the conversation has moved on since the signal was last taken.
	asked chan struct{}

	mu                     sync.Mutex
	script, subagentScript []turn
	latest                 conversation
	calls                  int
}

func newModel(t *testing.T) *model {
	m := &model{asked: make(chan struct{}, 1)}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", m.speak(t, anthropicStream))
	mux.Handle("POST /v1/responses", m.speak(t, openAIStream))
	mux.Handle("POST /v1beta/models/"+geminiModel+":streamGenerateContent", m.speak(t, geminiStream))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// follow starts a new conversation.
func (m *model) follow(script []turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.latest, m.calls = script, conversation{}, 0
}

// subtask is the prompt by which the model knows a subagent.
const subtask = "Do the subtask."

// followInSubagents sets the script for the conversations of subagents, which heard leaves out.
func (m *model) followInSubagents(script ...turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.subagentScript = script
}

// heard returns the conversation as the agent last sent it.
func (m *model) heard() conversation {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.latest
}

func (m *model) speak(t *testing.T, stream func(model string, reply turn) []event) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var asked request
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			t.Errorf("the model cannot read a request to %s: %v", r.URL.Path, err)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		reply := m.reply(asked)
		reply.usage = cmp.Or(reply.usage, usage{input: 100, output: 10})
		w.Header().Set("Content-Type", "text/event-stream")
		for _, e := range stream(asked.Model, reply) {
			if name, ok := e["type"]; ok {
				fmt.Fprintf(w, "event: %s\n", name)
			}
			fmt.Fprintf(w, "data: %s\n\n", encode(e))
		}
	}
}

func (m *model) reply(asked request) turn {
	if len(asked.Tools) == 0 { // a side question, such as for the conversation's title
		return turn{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if c := asked.conversation(); strings.Contains(c.prompt, subtask) {
		if len(c.results) < len(m.subagentScript) {
			return m.subagentScript[len(c.results)]
		}
		return turn{}
	}
	m.latest = asked.conversation()
	select {
	case m.asked <- struct{}{}:
	default:
	}
	results := m.latest.results
	// An agent that keeps forgetting its results would otherwise go round for ever.
	if m.calls++; len(results) >= len(m.script) || m.calls > 3*len(m.script) {
		return turn{}
	}
	next := m.script[len(results)]
	if next.inputFrom != nil {
		next.input = next.inputFrom(results)
	}
	for _, offered := range m.latest.tools {
		if strings.HasSuffix(offered, "__"+next.tool) {
			next.tool = offered
		}
	}
	return next
}

func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // scripts contain only literals
	}
	return string(text)
}
