// Package telegram is the Telegram channel. It receives by long polling or by webhook, and confirms
// an update to Telegram only once its effect is committed.
package telegram

import (
	"errors"
	"strings"

	"assent/messenger"
)

const (
	name        = "telegram"
	displayName = "Telegram"
	webhookPath = "/telegram/webhook"
)

// Descriptor describes the channel to the rest of Assent.
var Descriptor = messenger.Descriptor{
	Name:          name,
	DisplayName:   displayName,
	BotName:       "Telegram bot",
	Variables:     []string{"TELEGRAM_BOT_TOKEN"},
	VariablesHelp: "the token from @BotFather",
	FirstSteps: `  1. In Telegram, send /newbot to @BotFather, and copy the token that it gives you.
  2. Stop this host, and start it again with TELEGRAM_BOT_TOKEN set to that token.`,
	Route:       webhookPath,
	NewSettings: func() messenger.Settings { return new(Settings) },
}

// Settings implements [messenger.Settings].
type Settings struct {
	Token string `kong:"-"`
	// APIURL replaces https://api.telegram.org.
	APIURL  string `kong:"-"`
	Webhook bool   `name:"telegram-webhook" env:"ASSENT_TELEGRAM_WEBHOOK" help:"Have Telegram call the https public URL, in place of long polling."`
}

// Load implements [messenger.Settings].
func (s *Settings) Load(getenv func(string) string, publicURL string) (bool, error) {
	s.Token, s.APIURL = getenv("TELEGRAM_BOT_TOKEN"), getenv("TELEGRAM_API_URL")
	if s.Webhook && !strings.HasPrefix(strings.ToLower(publicURL), "https:") {
		return false, errors.New("--telegram-webhook needs an https --public-url: Telegram calls no other")
	}
	return s.Token != "", nil
}
