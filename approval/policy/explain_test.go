package policy_test

import (
	"strings"
	"testing"
)

func explain(t *testing.T, action string, values map[string]string, requester string) string {
	t.Helper()
	var out strings.Builder
	equal(t, full(t).Explain(&out, action, values, requester, ""), nil)
	return out.String()
}

func TestOverviewShowsGroupsRemindersStandInsAndGrants(t *testing.T) {
	t.Parallel()
	contains(t, explain(t, "", nil, ""),
		"posted, in place of direct cards, in the telegram chat -1001234567890\n",
		"  grant: 30m, for the same action, project, remote, branch\n",
		"     reminders every 30m\n     stand-ins after 1h: director\n",
		"Groups\n  team: developer, reviewer\n  managers: manager\n")
}

func TestExplainLeavesTheRequesterOutOfTheStandIns(t *testing.T) {
	t.Parallel()
	run := map[string]string{"run": "eval", "input_mtok": "1", "output_mtok": "1", "cost_usd": "200"}
	contains(t, explain(t, "agent-costly-run", run, "developer"), "stand-ins after 1h: director")
	contains(t, explain(t, "agent-costly-run", run, "director"), "stand-ins after 1h: nobody")
}

func TestExplainSaysWhetherAGrantIsOffered(t *testing.T) {
	t.Parallel()
	values := push("fix")
	values["project"], values["remote"], values["force"] = "shop", "", "true"
	contains(t, explain(t, "agent-tool-call", values, "developer"), "No grant is offered, as force is not false.")
	values["force"] = "false"
	contains(t, explain(t, "agent-tool-call", values, "developer"), "No grant is offered, as remote has no value.")
	values["remote"] = "origin"
	contains(t, explain(t, "agent-tool-call", values, "developer"), "can also grant 30m of requests with the same:\n", "  Remote: origin\n  Branch: fix\n\n")
	values["action"] = "merge a pull request"
	contains(t, explain(t, "agent-tool-call", values, "developer"), `No grant is offered, as it applies only when action is "push`)
}
