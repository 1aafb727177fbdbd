// Package slack is the Slack channel. It hears people by Socket Mode, so the host needs no public
// address, and acknowledges an envelope only once its effect is committed.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/slack-go/slack"

	"assent/approval"
	"assent/messenger"
)

const (
	name        = "slack"
	callTimeout = 10 * time.Second
)

// ErrBadToken means that a token is malformed, or that Slack does not accept it.
var ErrBadToken = errors.New("a Slack token is not valid")

// Config is what an [App] needs.
type Config struct {
	// BotToken begins with xoxb-, and AppToken with xapp-.
	BotToken string
	AppToken string
	// APIURL replaces https://slack.com/api.
	APIURL string
	// PublicURL is where people reach the host, which serves the App at [LinkPath].
	PublicURL string
	DB        *pgxpool.Pool
	Messenger *messenger.Messenger
	Log       *slog.Logger
}

// An App is a [messenger.Channel] in one workspace, and the [http.Handler] of the page that its links
// lead to. Replicas may each run one with the same Config. None of its errors or log lines holds a token.
type App struct {
	botToken  string
	appToken  string
	publicURL string
	messenger *messenger.Messenger
	log       *slog.Logger

	http    *http.Client
	api     *slack.Client
	home    atomic.Pointer[workspace] // nil until connected
	directs sync.Map                  // a user's id to that of their conversation with the app
}

// A workspace is where the app is installed.
type workspace struct {
	ID, Name, Bot string
	// Organisation is the id of its Enterprise Grid organisation, if it is in one.
	Organisation string
}

// New checks cfg, and calls nobody.
func New(cfg Config) (*App, error) {
	a := &App{
		botToken: trim(cfg.BotToken), appToken: trim(cfg.AppToken), publicURL: strings.TrimRight(cfg.PublicURL, "/"),
		messenger: cfg.Messenger, log: cmp.Or(cfg.Log, slog.Default()), http: newHTTPClient(),
	}
	apiURL := strings.TrimRight(cmp.Or(trim(cfg.APIURL), slack.APIURL), "/") + "/"
	switch u, err := url.Parse(apiURL); {
	case !shaped(a.botToken, "xoxb-"):
		return nil, fmt.Errorf("%w: the bot token should begin with xoxb-, as the app's OAuth & Permissions page gives it, with no quotes or spaces", ErrBadToken)
	case !shaped(a.appToken, "xapp-"):
		return nil, fmt.Errorf("%w: the app token should begin with xapp-, as the app's Basic Information page gives it, with no quotes or spaces", ErrBadToken)
	case err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http":
		return nil, errors.New("the Slack API address should look like https://slack.com/api")
	}
	a.api = slack.New(a.botToken, slack.OptionAppLevelToken(a.appToken), slack.OptionAPIURL(apiURL), slack.OptionHTTPClient(a.http))
	return a, nil
}

func newHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	return &http.Client{Transport: transport, Timeout: callTimeout}
}

func trim(s string) string { return strings.TrimSpace(strings.TrimPrefix(s, "\uFEFF")) }

// shaped reports whether s is prefix and then letters, digits, dashes and underscores.
func shaped(s, prefix string) bool {
	rest, ok := strings.CutPrefix(s, prefix)
	return ok && rest != "" && strings.Trim(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// Connect tries both tokens, learns the workspace, and records the channel. Any error but
// [ErrBadToken] may pass.
func (a *App) Connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	me, err := a.api.AuthTestContext(ctx)
	switch {
	case refusedWith(err, badToken):
		return fmt.Errorf("%w: Slack rejects the bot token (%w); copy the current one from the app's OAuth & Permissions page", ErrBadToken, a.redact(err))
	case err != nil:
		return fmt.Errorf("reach Slack: %w", a.translate(err))
	case me.TeamID == "":
		return errors.New("reach Slack: its reply names no workspace; install the app in one workspace")
	}
	if _, err := a.socketURL(ctx); err != nil {
		return err
	}
	err = a.messenger.Connected(ctx, approval.Channel{Name: name, DisplayName: "Slack", LinkPrefix: a.publicURL + LinkPath + "?start="})
	if err != nil {
		return err
	}
	a.home.Store(&workspace{ID: me.TeamID, Name: me.Team, Bot: me.UserID, Organisation: me.EnterpriseID})
	return nil
}

// socketURL returns an address that opens one socket, once.
func (a *App) socketURL(ctx context.Context) (string, error) {
	_, address, err := a.api.StartSocketModeContext(ctx)
	if refusedWith(err, badToken) {
		return "", fmt.Errorf("%w: Slack rejects the app token (%w); make one with the scope connections:write on the app's Basic Information page", ErrBadToken, a.redact(err))
	} else if err != nil {
		return "", fmt.Errorf("ask Slack for a socket: %w", a.translate(err))
	}
	return address, nil
}
