package servertest

import (
	"net/http/httptest"
	"testing"

	"assent/messenger/slack/slacksim"
	"assent/server"
)

// Slack starts a simulated workspace that lasts until the test ends. Its Option gives a host that
// channel beside Telegram. A policy pins a person there by the id of their [slacksim.Server.Person].
func Slack(t testing.TB) (*slacksim.Server, Option) {
	sim := slacksim.New()
	api := httptest.NewServer(sim)
	t.Cleanup(api.Close)
	t.Cleanup(sim.Disconnect)
	return sim, func(c *server.Config) {
		c.Slack = server.Slack{BotToken: slacksim.BotToken, AppToken: slacksim.AppToken, APIURL: api.URL}
	}
}
