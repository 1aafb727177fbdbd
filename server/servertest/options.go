package servertest

import (
	"bytes"
	"maps"
	"net/http/httptest"
	"testing"

	"assent/messenger"
	"assent/messenger/slack"
	"assent/messenger/slack/slacksim"
	"assent/messenger/telegram"
	"assent/server"
)

// WithoutBot leaves the host with no messenger.
func WithoutBot() Option { return func(c *server.Config) { c.Chats = nil } }

// WithWebhook has Telegram call the host, in place of long polling.
func WithWebhook() Option { return func(c *server.Config) { TelegramSettings(c).Webhook = true } }

// TelegramSettings returns c's Telegram settings. Changing them affects no other copy of c.
func TelegramSettings(c *server.Config) *telegram.Settings {
	settings := *c.Chats[telegram.Descriptor.Name].(*telegram.Settings)
	setChat(c, telegram.Descriptor.Name, &settings)
	return &settings
}

// setChat replaces the map, because replicas share it.
func setChat(c *server.Config, name string, settings messenger.Settings) {
	chats := map[string]messenger.Settings{}
	maps.Copy(chats, c.Chats)
	chats[name] = settings
	c.Chats = chats
}

// Slack starts a simulated workspace that lasts until the test ends. Its Option gives a host that
// channel beside Telegram. A policy pins a person there by the id of their [slacksim.Server.Person].
func Slack(t testing.TB) (*slacksim.Server, Option) {
	sim := slacksim.New()
	api := httptest.NewServer(sim)
	t.Cleanup(api.Close)
	t.Cleanup(sim.Disconnect)
	return sim, func(c *server.Config) {
		setChat(c, slack.Descriptor.Name, &slack.Settings{BotToken: slacksim.BotToken, AppToken: slacksim.AppToken, APIURL: api.URL})
	}
}

// WithInbox lets every action of the policy so far be answered on the web too.
func WithInbox() Option {
	return func(c *server.Config) {
		c.Policy = bytes.ReplaceAll(c.Policy, []byte("\n    steps:\n"), []byte("\n    channels: [web, telegram]\n    steps:\n"))
	}
}

// WithPushGrant has the default policy's push offer "Approve for 30 min", for one branch.
func WithPushGrant() Option {
	return func(c *server.Config) {
		c.Policy = bytes.Replace(c.Policy, []byte("    max_ttl: 1h\n"), []byte("    max_ttl: 1h\n    grant: {for: 30m, scope: [branch]}\n"), 1)
		// No grant covers a push that might be forced.
		c.Policy = bytes.Replace(c.Policy, []byte("force: {type: boolean}"), []byte("force: {type: boolean, default: false}"), 1)
	}
}
