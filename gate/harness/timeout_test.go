package harness

import (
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
