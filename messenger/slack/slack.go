// Package slack is the Slack channel. It receives by Socket Mode, so the host needs no public
// address, and acknowledges an envelope only once its effect is committed.
package slack

import (
	"errors"

	"assent/messenger"
)

const (
	name        = "slack"
	displayName = "Slack"
	linkPath    = "/slack/link"
)

// Descriptor describes the channel to the rest of Assent.
var Descriptor = messenger.Descriptor{
	Name:          name,
	DisplayName:   displayName,
	BotName:       "Slack app",
	Variables:     []string{"SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"},
	VariablesHelp: "the Slack app's xoxb- and xapp- tokens",
	Route:         linkPath,
	NewSettings:   func() messenger.Settings { return new(Settings) },
}

// Settings implements [messenger.Settings].
type Settings struct {
	// BotToken begins with xoxb-, and AppToken with xapp-.
	BotToken, AppToken string `kong:"-"`
	// APIURL replaces https://slack.com/api.
	APIURL string `kong:"-"`
}

// Load implements [messenger.Settings].
func (s *Settings) Load(getenv func(string) string, _ string) (bool, error) {
	s.BotToken, s.AppToken, s.APIURL = getenv("SLACK_BOT_TOKEN"), getenv("SLACK_APP_TOKEN"), getenv("SLACK_API_URL")
	if (s.BotToken == "") != (s.AppToken == "") {
		return false, errors.New("SLACK_BOT_TOKEN and SLACK_APP_TOKEN go together: set both")
	}
	return s.BotToken != "", nil
}
