package servertest

import (
	_ "embed"
	"strings"

	"assent/approval/client"
)

//go:embed team.yaml
var teamPolicy string

// WithTeam gives the host a policy that has small requests, lowering, absences and break glass, with these replacements made in it.
func WithTeam(oldAndNew ...string) Option {
	return WithPolicy(strings.NewReplacer(oldAndNew...).Replace(teamPolicy))
}

// Run is the request of [WithTeam]'s one action. It accepts a lower amount.
func Run(usd string) client.Request {
	return client.Request{ActionType: "run", SlotValues: client.Slots{"cost_usd": usd}, AcceptChanges: true}
}

// AskToRun creates a [Run], and returns its id.
func (h *Host) AskToRun(usd string) string {
	h.t.Helper()
	return h.Ask(Run(usd)).TransactionID
}
