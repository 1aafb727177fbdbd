//go:build agents

package agenttest

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// OpenCode offers apply_patch only to models whose names are OpenAI's.
func TestOpenCodesPatchIsJudged(t *testing.T) {
	t.Parallel()
	people, a := newTeam(t), opencode
	a.command = slices.Concat(a.command, []string{"--model", "anthropic/gpt-5"})
	patch := func(file string) turn { return turn{tool: "apply_patch", input: arguments{"patchText": addFile(file)}} }
	wantOnlySettingsAsked(t, people, people.gated(t, a), patch("notes.txt"), patch(".opencode/plugins/other.js"))
}

func TestCommandTypedInOpenCodeIsAskedAbout(t *testing.T) {
	t.Parallel()
	for answer, starts := range map[string]bool{"Approve": true, "Deny": false} {
		t.Run(answer, func(t *testing.T) {
			t.Parallel()
			people, a := newTeam(t), opencode
			a.command = slices.Concat(a.command, []string{"--command", "cycle"})
			l := people.gated(t, a)
			l.write(".config/opencode/commands/cycle.md", cycleSteps+": $ARGUMENTS\n")
			s := l.prompt("overnight")

			card := people.card(s, people.developer)
			wantText(t, card.Text, "the long cycle", "overnight", "person")
			card.Tap(answer)

			if started := strings.Contains(s.finish().prompt, cycleSteps); started != starts {
				t.Errorf("started is %v", started)
			}
		})
	}
}

func TestMCPToolInOpenCodesCodeModeIsJudged(t *testing.T) {
	t.Parallel()
	a := opencode
	a.env = slices.Concat(a.env, []string{"OPENCODE_EXPERIMENTAL_CODE_MODE=1"})
	l := newTeam(t).gated(t, a)
	l.write("shop/.assent.yaml", `rules: [{id: code, tool: mcp__assent__show_qr, deny: Not here.}]`)

	results := l.prompt("Show it.", turn{tool: "execute", input: arguments{"code": `return await tools.assent.show_qr({transaction_id: "x"})`}}).results(1)

	wantText(t, results[0].text, "Not here.")
}

func TestEscapeInOpenCodeWithdrawsTheQuestion(t *testing.T) {
	t.Parallel()
	people := newTeam(t)
	s := people.gated(t, opencode).atTerminal(opencodeProgram+" --prompt 'Push it.'", opencode.run(push))
	people.card(s, people.developer)

	go func() { // it takes two presses, some time apart; this ends with the agent
		for range time.Tick(300 * time.Millisecond) {
			if _, err := s.keyboard.Write([]byte("\x1b")); err != nil {
				return
			}
		}
	}()

	people.wantWithdrawn(s)
}
