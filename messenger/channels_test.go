package messenger_test

import (
	"strings"
	"testing"
	"time"

	"assent/approval"
	"assent/approval/client"
	"assent/server/servertest"
)

func TestLinkOpensInAnyOfTheHostsChannels(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	const prefix = "http://127.0.0.1/slack/"
	h.Must(h.Approvals.Channels.Record(h.Ctx, approval.Channel{Name: "slack", DisplayName: "Slack", LinkPrefix: prefix}))
	asked := h.Ask(client.Request{ActionType: "refund", SlotValues: client.Slots{"amount": "5"}})
	link := strings.Replace(asked.ChannelEntry.URL, prefix, "https://t.me/assent_bot?start=", 1)
	h.Phone("stranger").Scan(link).Tap("Approve")
	h.WantOutcome(asked.TransactionID, client.Confirmed, "")
}

func TestNewAccountIsAnnouncedOnlyWhereTheHostCanWrite(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(strings.Replace(servertest.Policy, "{telegram: 1002}", "{telegram: 1002, slack: U0000001}", 1)))
	token, err := h.Identities.Invite(h.Ctx, "reviewer", time.Hour)
	h.Must(err)
	h.Phone("newcomer").Scan("https://t.me/assent_bot?start=" + token).Tap("Confirm")
	h.Phone("reviewer").WaitForText("Another account can now answer")
	finishJobs(h) // one that is retried never finishes
}
