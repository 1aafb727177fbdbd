// Package channels lists the chat channels.
package channels

import (
	"assent/messenger"
	"assent/messenger/slack"
	"assent/messenger/teams"
	"assent/messenger/telegram"
)

// All lists every chat channel. Help and error messages suggest the first.
var All = []*messenger.Descriptor{
	&telegram.Descriptor,
	&slack.Descriptor,
	&teams.Descriptor,
}
