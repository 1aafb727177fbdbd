package messenger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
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

// A Descriptor is all that the rest of Assent knows about one chat channel. Each channel's package
// exports one, and package channels lists them.
type Descriptor struct {
	// Name is what a policy calls the channel: one of policy.ChatChannels.
	Name string
	// DisplayName is the name that people know it by, and BotName what an operator creates there.
	DisplayName, BotName string
	// Variables are the environment variables that an operator must set. VariablesHelp describes
	// them, in one line of `assent serve --help`.
	Variables     []string
	VariablesHelp string
	// FirstSteps tells an operator how to get those values. A host with no bot prints them for the
	// first channel in the list.
	FirstSteps string
	// Route is the path at which the host serves the channel's [Bot].
	Route string
	// NewSettings returns empty settings.
	NewSettings func() Settings
}

// Settings configure one chat channel. They are a pointer to a struct, whose exported fields become
// flags of `assent serve` unless they are tagged `kong:"-"`.
type Settings interface {
	// Load reads the channel's environment variables, and checks them along with its flags. It
	// reports false if the operator has not set the channel up.
	Load(getenv func(string) string, publicURL string) (setUp bool, err error)
	// NewBot validates the settings. It makes no network call.
	NewBot(Deps) (Bot, error)
}

// Deps is what a host gives each of its bots.
type Deps struct {
	Messenger *Messenger
	DB        *pgxpool.Pool
	Log       *slog.Logger
	// PublicURL is where the host is reached, with no slash at its end.
	PublicURL string
	// Secret derives a secret for one purpose from the host's key. It is the same on every replica.
	Secret func(purpose string) string
}

// A Bot is a [Channel] that also receives, and reports what people do to the [Messenger]. Every
// replica runs its own. Its errors and log lines never contain a token.
type Bot interface {
	Channel
	// Handler serves the descriptor's Route.
	http.Handler
	// Connect checks the credentials with the service, and calls [Messenger.Connected]. Any error
	// but [ErrBadToken] may be temporary.
	Connect(ctx context.Context) error
	// Run receives until ctx ends, and survives outages of the service and of Postgres. It connects
	// first, unless Connect has succeeded.
	Run(ctx context.Context)
}

// ErrBadToken means that a bot's token is malformed, or that the service rejects it.
var ErrBadToken = errors.New("token is not valid")
