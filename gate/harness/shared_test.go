package harness

import (
	"os"
	"path/filepath"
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
	return &judge{sharedDir: t.TempDir(), secret: "s", decide: func(gate.Call) gate.Verdict {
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
	unnamed := cursorTool("Shell", `{"command":"git push"}`)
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
		"no id":                {runs: []run{{"cursor", unnamed}, {"claude", unnamed}}, want: 2},
		"an empty id":          {runs: []run{{"cursor", cursorCall("", "git push")}, {"claude", cursorCall("", "git push")}}, want: 2},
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

func TestChangedVerdictFileIsNoApproval(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		secret         string
		decision       gate.Decision
		next, old, new string
	}{
		"made an approval":           {"s", gate.Refused, "claude", `"Decision":0`, `"Decision":2`},
		"made a pass, with no login": {"", gate.Refused, "claude", `"Decision":0`, `"Decision":1`},
		"credited to the other hook": {"s", gate.Approved, "cursor", `"cursor"`, `"claude"`},
	} {
		synctest.Test(t, func(t *testing.T) {
			j, asked := counting(t, c.decision)
			j.secret = c.secret
			_, _ = j.answer("cursor", cursorCall("1", "git push"))
			files, _ := filepath.Glob(filepath.Join(j.sharedDir, "*"))
			for _, file := range files {
				text, _ := os.ReadFile(file)
				if !strings.Contains(string(text), c.old) || os.WriteFile(file, []byte(strings.Replace(string(text), c.old, c.new, 1)), 0o600) != nil {
					t.Fatalf("%s: cannot change %s", name, text)
				}
			}
			if out, _ := j.answer(c.next, cursorCall("1", "git push")); asked.Load() != 2 {
				t.Errorf("%s: the file was believed: %s", name, out)
			}
		})
	}
}

func TestOtherHookSpendsNoApprovalOnACallThatRanOutOfTime(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		j, asked := counting(t, gate.Approved)
		approve := j.decide
		j.decide = func(gate.Call) gate.Verdict {
			time.Sleep(49 * time.Second)
			return gate.Verdict{Reason: "still waiting"}
		}
		first, _ := j.answer("cursor", cursorCall("1", "git push"))
		j.decide = approve
		second, _ := j.answer("claude", cursorCall("1", "git push"))
		if asked.Load() != 0 || !strings.Contains(first, repeatCall) || !strings.Contains(second, repeatCall) {
			t.Errorf("asked %d times, and answered %s and then %s", asked.Load(), first, second)
		}
	})
}
