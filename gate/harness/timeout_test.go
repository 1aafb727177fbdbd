package harness

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"assent/gate"
)

func TestGateThatHangsIsRefusedBeforeTheAgentGivesUp(t *testing.T) {
	t.Parallel()
	const ls = `{"command":"ls"}`
	for _, c := range []struct {
		harness, payload string
		flag, limit      time.Duration
		want             string
	}{
		{"copilot", copilotTool("bash", ls), 0, 30 * time.Second, repeatCall},
		{"copilot", copilotTool("bash", ls), 15 * time.Minute, 15 * time.Minute, repeatCall},
		{"copilot", `{"sessionId":"s","prompt":"/cycle"}`, 0, 30 * time.Second, repeatTyped},
		{"claude", captured(t, "claude-PreToolUse-copilot_Bash"), 0, 30 * time.Second, repeatCall},
		{"claude", cursorTool("Shell", ls), 0, time.Minute, repeatCall},
		{"gemini", tool("BeforeTool", "run_shell_command", ls), 0, gate.HookTimeout, repeatCall},
	} {
		synctest.Test(t, func(t *testing.T) {
			ended, start := make(chan struct{}), time.Now()
			defer close(ended)
			j := &judge{timeout: c.flag, decide: func(gate.Call) gate.Verdict {
				<-ended
				return gate.Verdict{Decision: gate.Approved}
			}}
			out, err := j.answer(c.harness, c.payload)
			if took := time.Since(start); err != nil || !strings.Contains(out, c.want) || took >= c.limit || took < c.limit*4/5 {
				t.Errorf("%s: %q, %v after %v", c.payload, out, err, took)
			}
		})
	}
}

// A lastMomentJudge gets its approval as the wait for people ends, and then needs a second to consume it.
type lastMomentJudge struct{ judge }

func (*lastMomentJudge) Decide(ctx context.Context, call gate.Call) gate.Verdict {
	end := call.WaitUntil
	if end.IsZero() {
		end, _ = ctx.Deadline()
	}
	if time.Sleep(time.Until(end) + time.Second); ctx.Err() != nil {
		return gate.Verdict{Reason: "consumed, but cut off"}
	}
	return gate.Verdict{Decision: gate.Approved}
}

func TestApprovalAtTheLastMomentIsUsedWithinTheAgentsTime(t *testing.T) {
	t.Parallel()
	for _, opening := range []time.Duration{0, 15 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			hook := Hook{Harness: "cursor", Getenv: func(string) string { return "" }, Open: func() (Decider, error) {
				time.Sleep(opening)
				return &lastMomentJudge{}, nil
			}}
			var out bytes.Buffer
			start := time.Now()
			err := hook.Answer(t.Context(), strings.NewReader(cursorCall("1", "git push")), &out)
			if took := time.Since(start); err != nil || !strings.Contains(out.String(), `"allow"`) || took >= time.Minute {
				t.Errorf("%q, %v after %v", &out, err, took)
			}
		})
	}
}
