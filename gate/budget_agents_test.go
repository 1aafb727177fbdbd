package gate_test

import (
	"crypto/rand"
	"encoding/json"
	"testing"

	"assent/gate"
)

// replyFormats take a reply's id and its output in millions of tokens, by the agent's title.
var replyFormats = map[string]string{
	"Codex":      `{"type":"token_usage_record","payload":{"response_id":%q,"model":"m","usage":{"input_tokens":0,"output_tokens":%d000000}}}`,
	"Gemini CLI": `{"id":%q,"type":"gemini","model":"m","tokens":{"input":0,"output":%d000000}}`,
}

func (s spender) workAs(agent string) <-chan gate.Verdict {
	return s.hook(s.Ctx, gate.Call{Agent: agent, Session: s.session, Dir: s.project, Transcript: s.transcript(), Tool: "Read", Input: json.RawMessage("{}")})
}

func TestOnlyAReportedPromptThatWasTypedLiftsAStop(t *testing.T) {
	t.Parallel()
	for agent, reply := range replyFormats {
		t.Run(agent, func(t *testing.T) {
			s := newSpender(t)
			s.record(reply, rand.Text(), 60)
			verdict := s.workAs(agent)
			s.answer(s.developer, "Deny", "has spent 60 USD")
			wantRefusal(t, <-verdict, "denied")

			s.record(`{"id":"next","type":"user","content":[{"text":"Please continue."}]}`)
			wantDecision(t, <-s.hook(s.Ctx, gate.Call{Agent: agent, Session: "another", Typed: true}), gate.Passed)
			wantRefusal(t, <-s.workAs(agent), "denied")
			s.wantQuestions(1)

			wantDecision(t, <-s.hook(s.Ctx, gate.Call{Agent: agent, Session: s.session, Typed: true}), gate.Passed)
			verdict = s.workAs(agent)
			s.answer(s.developer, "Approve")
			wantDecision(t, <-verdict, gate.Passed)
		})
	}
}

func TestAgentsShareTheDailyLimit(t *testing.T) {
	s := newSpender(t)
	for agent, reply := range replyFormats {
		for range 2 {
			s = s.clear()
			wantDecision(t, <-s.workAs(agent), gate.Passed)
			s.record(reply, rand.Text(), 50) // after its last call
		}
	}
	s = s.clear()
	s.spend(1)
	verdict := s.work()
	s.answer(s.developer, "Approve", "today's conversations, which have spent 201 USD")
	wantDecision(t, <-verdict, gate.Passed)
}
