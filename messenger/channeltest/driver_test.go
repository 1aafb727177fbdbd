package channeltest

import (
	"context"
	"testing"

	"assent/server/servertest"
)

// A kind is a channel under test.
type kind struct {
	name string
	// start runs a host that has this channel.
	start func(*testing.T, ...servertest.Option) (*servertest.Host, driver)
}

var kinds = []kind{{"telegram", startTelegram}, {"slack", startSlack}, {"teams", startTeams}}

// A driver plays a messenger's side. People go by their ids in the policy; "stranger" is in none.
type driver interface {
	person(id string) person
	// group is the chat that the policy's post_to names.
	group() chat
	// wait returns once done reports true, asking it again after every change.
	wait(ctx context.Context, done func() bool) error

	// writes lists the bot's attempts to send or redraw a message, oldest first.
	writes() []write
	// limitNextSend refuses it, and asks for a second's quiet.
	limitNextSend()
	// loseNextSendReply delivers the message, and tells the bot that it failed.
	loseNextSendReply()
	loseAcknowledgements(bool)
	unacknowledged() int
}

type chat interface {
	// messages returns the bot's, oldest first.
	messages() []message
	// shut keeps the bot out.
	shut()
}

// A person is also their direct chat.
type person interface {
	chat
	open(link string)
	command(name string)
	reply(to message, text string)
	// press sends any data as if from a button of m, and returns what waits for the toast.
	press(m message, data string) (toast func() string)
}

type message struct {
	ref     string
	inGroup bool
	text    string
	// literal is all that is shown exactly as it is, and live what the messenger would act on:
	// links, mentions, previews.
	literal string
	live    []string
	buttons map[string]string // label to data
}

type write struct {
	at      int64 // in Unix milliseconds
	refused bool
}
