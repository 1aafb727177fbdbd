package gate_test

import (
	"strings"
	"sync"
	"testing"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/agents"
)

func TestCardNeverNamesTheWrongAgent(t *testing.T) {
	t.Parallel()
	noBudget, _, _ := strings.Cut(releasedStarter(t), "  budget:\n")
	for name, starter := range map[string]string{"today's starter": todaysStarter(), "the released starter": releasedStarter(t), "only login.actions": noBudget} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkplace(t, starter)
			for agent, want := range map[string]string{"Next Year's Agent": "Next Year's Agent", "": "An agent"} {
				run := gate.Ask{Action: "agent-costly-run", Slots: client.Slots{"run": "eval", "input_mtok": "1", "output_mtok": "1", "cost_usd": "1"}}
				if agent != "" {
					run.Offered = client.Slots{"agent": agent}
				}
				for _, ask := range []func(){
					func() {
						w.gate().Decide(w.Ctx, gate.Call{Agent: agent, Dir: w.Project, Tool: "Bash", Script: "git reset --hard"})
					},
					func() { w.gate().Decide(w.Ctx, gate.Call{Agent: agent, Dir: w.Project, Slash: "cycle"}) },
					func() { w.gate().Approve(w.Ctx, run) },
				} {
					var asking sync.WaitGroup
					asking.Go(ask)
					card := w.developer.NextCard()
					wantOnCard(t, card.Text, []string{want}, agents.All().Titles()...)
					card.Tap("Deny")
					asking.Wait()
				}
			}
		})
	}
}
