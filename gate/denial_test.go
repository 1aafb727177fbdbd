package gate_test

import (
	"testing"

	"assent/gate"
	"assent/messenger/telegram/telegramsim"
)

func (tm team) callOf(agent, session, script string) gate.Call {
	call := tm.bash(script)
	call.Agent, call.Session = agent, session
	return call
}

// denied has the developer deny a call's card, and fails if there is none.
func (tm team) denied(t *testing.T, call gate.Call) gate.Verdict {
	t.Helper()
	verdict := tm.hook(tm.Ctx, call)
	tm.developer.NextCard().Tap("Deny")
	v := <-verdict
	wantRefusal(t, v, "denied")
	return v
}

func (tm team) wantAsked(t *testing.T, times int) {
	t.Helper()
	if got := len(tm.transactions()); got != times {
		t.Fatalf("people were asked %d times, want %d", got, times)
	}
}

func TestDeniedCallIsRefusedUntilThePersonTypes(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	call := tm.callOf("Codex", "s", "make deploy")
	verdict := tm.hook(tm.Ctx, call)
	tm.developer.NextCard().Tap("Deny with a note")
	tm.developer.Reply(tm.developer.WaitFor("the prompt", func(m telegramsim.Message) bool { return m.WantsReply }), "Not on a Friday")
	first := <-verdict
	wantRefusal(t, first, "Not on a Friday")

	wantDecision(t, <-tm.hook(tm.Ctx, gate.Call{Agent: "Codex", Session: "another", Typed: true}), gate.Passed)
	call.Input = []byte(`{"command":"make deploy","description":"In other words"}`)
	wantRefusal(t, <-tm.hook(tm.Ctx, call), first.Reason, "nobody was asked again")
	tm.wantAsked(t, 1)

	wantDecision(t, <-tm.hook(tm.Ctx, gate.Call{Agent: "Codex", Session: "s", Typed: true}), gate.Passed)
	verdict = tm.hook(tm.Ctx, call)
	tm.developer.NextCard().Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
}

func TestDenialCoversOnlyItsOwnCallAndConversation(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	typed := gate.Call{Agent: "Codex", Session: "t", Dir: tm.project, Slash: "cycle", Typed: true}
	calls := []gate.Call{
		tm.callOf("Codex", "s", "make deploy"), tm.callOf("Codex", "s", "make deploy TO=staging"), tm.callOf("Codex", "another", "make deploy"),
		tm.callOf("", "", "make deploy"), tm.callOf("", "", "make deploy"), typed, typed,
	}
	for _, call := range calls {
		tm.denied(t, call)
	}
	tm.wantAsked(t, len(calls))
}

func TestExpiryIsNoDenial(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	call := tm.callOf("Gemini CLI", "s", "make deploy")
	verdict := tm.hook(tm.Ctx, call)
	tm.developer.NextCard()
	tm.WaitForEvent(tm.transactions()[0], "delivered", 1)
	tm.PassDeadline(tm.transactions()[0])
	wantRefusal(t, <-verdict, "expired")
	tm.denied(t, call)
	tm.wantAsked(t, 2)
}

func TestDenialEndsWithItsPromptsID(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	call := tm.bash("make deploy")
	call.Prompt = "first"
	tm.denied(t, call)
	wantRefusal(t, <-tm.hook(tm.Ctx, call), "nobody was asked again")
	call.Prompt = "second"
	tm.denied(t, call)
	tm.wantAsked(t, 2)
}
