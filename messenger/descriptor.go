package messenger

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/jackc/pgx/v5/pgxpool"
)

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
