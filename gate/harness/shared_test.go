package harness

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"assent/gate"
)

// counting returns a judge that gives one decision, and counts how often it is asked.
func counting(t *testing.T, d gate.Decision) (*judge, *atomic.Int32) {
	var asked atomic.Int32
	return &judge{sharedDir: t.TempDir(), decide: func(gate.Call) gate.Verdict {
		asked.Add(1)
		time.Sleep(20 * time.Second) // on synctest's clock
		return gate.Verdict{Decision: d, Reason: "why"}
	}}, &asked
}

func cursorCall(id, command string) string {
	return cursorTool("Shell", `{"command":"`+command+`"},"tool_use_id":"`+id+`"`)
}

func TestTwoHooksAtOnceShareOneVerdict(t *testing.T) {
	t.Parallel()
	for decision, want := range map[gate.Decision]string{gate.Approved: `"allow"`, gate.Refused: `"deny"`} {
		synctest.Test(t, func(t *testing.T) {
			j, asked := counting(t, decision)
			var both sync.WaitGroup
			for _, harness := range []string{"cursor", "claude"} {
				both.Go(func() {
					if out, err := j.answer(harness, cursorCall("1", "git push")); err != nil || !strings.Contains(out, want) {
						t.Errorf("%s: %q, %v", harness, out, err)
					}
				})
			}
			both.Wait()
			if left, _ := os.ReadDir(j.sharedDir); asked.Load() != 1 || len(left) > 0 {
				t.Errorf("asked %d times, and left %v", asked.Load(), left)
			}
		})
	}
}

func TestApprovalCoversOnlyTheOtherHookOfTheSameCall(t *testing.T) {
	t.Parallel()
	type run struct{ harness, payload string }
	first := run{"cursor", cursorCall("1", "git push")}
	other := run{"claude", first.payload}
	for name, c := range map[string]struct {
		runs  []run
		pause time.Duration
		want  int32
	}{
		"the other hook":       {runs: []run{first, other}, want: 1},
		"Copilot's two":        {runs: []run{{"copilot", captured(t, "copilot-preToolUse-apply_patch")}, {"claude", captured(t, "claude-PreToolUse-copilot_Edit_patch")}}, want: 1},
		"the other hook twice": {runs: []run{first, other, other}, want: 2},
		"the same hook again":  {runs: []run{first, first}, want: 2},
		"both hooks again":     {runs: []run{first, other, other, first}, want: 2},
		"another call":         {runs: []run{first, {"claude", cursorCall("2", "git push")}}, want: 2},
		"another command":      {runs: []run{first, {"claude", cursorCall("1", "git push -f")}}, want: 2},
		"too late":             {runs: []run{first, other}, pause: keepVerdict, want: 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			j, asked := counting(t, gate.Approved)
			for _, r := range c.runs {
				if _, err := j.answer(r.harness, r.payload); err != nil {
					t.Fatal(err)
				}
				time.Sleep(c.pause)
			}
			if asked.Load() != c.want {
				t.Errorf("%s: asked %d times, want %d", name, asked.Load(), c.want)
			}
		})
	}
}
