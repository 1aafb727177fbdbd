package messenger

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A Channel shows messages to people in one messenger.
type Channel interface {
	// Name is what the policy calls the channel.
	Name() string
	// Limits says how much fits in one message.
	Limits() Limits
	// Show sends m to a chat, direct or group, or redraws the message ref if that is set, and returns
	// its ref. It may be repeated after a crash, and redrawing what is already shown succeeds.
	// Any error but [ErrBlocked], [ErrRejected], [ErrGone] and [RetryAfterError] counts as temporary.
	Show(ctx context.Context, chat, ref string, m Message) (string, error)
}

// Limits bounds one message. A channel must allow at least 2000 units and 50 spans.
type Limits struct {
	Size  int // of all spans together, in UTF-16 units
	Spans int
}

func (l Limits) less(o Limits) Limits { return Limits{l.Size - o.Size, l.Spans - o.Spans} }

// A Message fits within its channel's [Limits].
type Message struct {
	Text    []Span
	Buttons [][]Button // in rows
	// ReplyTo is the ref of a message to quote, if that still exists.
	ReplyTo string
	// WantsReply asks the app to open its reply box. Such a message has no buttons and is never redrawn.
	WantsReply bool
}

// A Button comes back as a [Press] with its Data, which is at most 64 bytes.
type Button struct {
	Label string
	Data  string
}

// The errors that a retry will not fix.
var (
	ErrBlocked  = errors.New("the bot is blocked, was never started, or is not in the group")
	ErrRejected = errors.New("the messenger rejected the message")
	ErrGone     = errors.New("the message was deleted")
)

// A RetryAfterError is a rate limit: the messenger asks the bot not to write to a chat for a while.
type RetryAfterError struct {
	Wait time.Duration
}

func (e *RetryAfterError) Error() string {
	return fmt.Sprintf("the messenger asks to wait %s", e.Wait)
}
