package channeltest

import (
	"testing"

	"assent/approval/client"
)

// inBoth returns one host, as it is seen through each of its channels.
func inBoth(t *testing.T) (telegram, slack world) {
	t.Parallel()
	h, d := startSlack(t, policyFor("telegram, slack"))
	return world{h, telegramDriver{h}, t, "telegram"}, world{h, d, t, "slack"}
}

func TestChainMixesChannels(t *testing.T) {
	telegram, slack := inBoth(t)
	id := telegram.AskToPush("main")
	first := telegram.approve(telegram.person("developer"))
	slack.approve(slack.person("reviewer"))
	slack.WantOutcome(id, client.Confirmed, "")
	telegram.seeClosed(telegram.person("developer"), first, "Approved by developer, reviewer")
}

func TestPersonOnTwoChannelsGetsTwoCardsAndCountsOnce(t *testing.T) {
	telegram, slack := inBoth(t)
	id := slack.ask("deploy")
	second := slack.seeButton(slack.person("reviewer"), "Approve")
	telegram.approve(telegram.person("reviewer"))
	slack.seeClosed(slack.person("reviewer"), second, "Waiting for others")
	slack.tap(slack.person("reviewer"), second, "Approve", "already")
	slack.wantPending(id)
	slack.wantOnce(id, "approved")
	slack.approve(slack.person("manager"))
	slack.WantOutcome(id, client.Confirmed, "")
}
