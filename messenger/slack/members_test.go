package slack_test

import (
	"strings"
	"testing"

	"assent/approval/client"
	"assent/messenger/slack/slacksim"
)

// askAnyoneOnGrid returns a request that whoever sends the line may approve.
func askAnyoneOnGrid(w world) (id, line string) {
	w.sim.JoinGrid()
	w.Restart()
	created := w.Ask(client.Request{ActionType: "refund", SlotValues: client.Slots{"amount": "5"}, RequestedChannelType: "slack"})
	_, token, _ := strings.Cut(created.ChannelEntry.URL, "?start=")
	return created.TransactionID, "/assent " + token
}

func TestOnGridAMemberCountsWhicheverWorkspaceSlackNames(t *testing.T) {
	t.Parallel()
	for _, team := range []string{"T0SISTER", slacksim.Organisation} {
		t.Run(team, func(t *testing.T) {
			w := start(t)
			id, line := askAnyoneOnGrid(w)
			w.sim.Fail("users.info", 1, slacksim.Fault{Error: "internal_error"})
			w.developer = w.sim.Person(slacksim.User{ID: "W0MEMBER", Team: team, Organisation: slacksim.Organisation})
			w.developer.Send(line)
			w.press(w.developer, w.see("Refund"), 0)
			w.WantOutcome(id, client.Confirmed, "")
		})
	}
}

func TestOnGridNobodyFromSlackConnectCounts(t *testing.T) {
	w := start(t)
	id, line := askAnyoneOnGrid(w)
	ignore := func(u slacksim.User) {
		outsider := w.sim.Person(u)
		w.wait(outsider.Send(line).Acknowledged)
		w.wait(func() bool { return len(outsider.Ephemeral()) == 1 })
	}
	ignore(slacksim.User{ID: "U0PARTNER", Team: "T0OTHER"})
	ignore(slacksim.User{ID: "W0PARTNER", Team: "T0OTHER", Organisation: "E0OTHER"})
	ignore(slacksim.User{ID: "W0VENDOR", Team: "E0OTHER", Organisation: "E0OTHER"})

	w.sim.Fail("users.info", 1, slacksim.Fault{Error: "missing_scope"})
	ignore(slacksim.User{ID: "W0UNKNOWN", Team: "T0SISTER", Organisation: slacksim.Organisation})
	w.WaitForLog("needs the scope users:read")
	w.WantEvents(id, "created", "step_started")
}
