package mcp

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"assent/approval/policy"
	"assent/gate"
	"assent/gate/agent"
)

func TestContextThatIsReadAgainCostsTheCachesPrice(t *testing.T) {
	t.Parallel()
	conversation := gate.RunBasis{Model: "claude-opus-5-5", Input: 1000, Cached: 950}
	for _, c := range []struct {
		name  string
		run   runEstimate
		basis gate.RunBasis
		want  string
	}{
		{"as in the conversation", runEstimate{Input: 100, Output: 1}, conversation, "64"}, // 5 written, 95 read, 1 out
		{"as the agent says", runEstimate{Input: 100, Cached: new(50.0), Output: 1}, conversation, "280"},
		{"with no cache", runEstimate{Input: 100, Cached: new(0.0), Output: 1}, conversation, "420"},
		{"on another model", runEstimate{Input: 100, Output: 1, Model: "claude-sonnet-5-5"}, conversation, "32"},
		{"all of it", runEstimate{Input: 0.1234567, Cached: new(0.1234567)}, conversation, "0.03"},
		{"with nothing to go by", runEstimate{Input: 100, Output: 1}, gate.RunBasis{}, "1050"},
	} {
		ask, err := c.run.withDefaults(c.basis).ask(policy.StarterGate().Budget, agent.Agent{})
		if err != nil || ask.Slots["cost_usd"] != c.want {
			t.Errorf("%s: got %v, %v; want %s USD", c.name, ask.Slots, err, c.want)
		}
	}
}

func TestAClientIsNotMistakenForAnotherOfTheSameMaker(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"claude-code": "Claude Code", "codex-mcp-client": "Codex", "gemini-cli-mcp-client": "Gemini CLI", "claude-ai": "", "": ""} {
		if got := caller(&sdk.Implementation{Name: name}).Title; got != want {
			t.Errorf("%q is taken for %q, want %q", name, got, want)
		}
	}
}
