// Package slack is the Slack channel. It receives by Socket Mode, so the host needs no public
// address, and acknowledges an envelope only once its effect is committed.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"assent/approval"
	"assent/internal/secret"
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

const callTimeout = 10 * time.Second

var errBadToken = fmt.Errorf("a Slack %w", messenger.ErrBadToken)

// An App implements [messenger.Bot] for one workspace.
type App struct {
	messenger.Deps
	botToken string
	appToken string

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

// NewBot implements [messenger.Settings].
func (s *Settings) NewBot(deps messenger.Deps) (messenger.Bot, error) {
	a := &App{Deps: deps, botToken: secret.Trim(s.BotToken), appToken: secret.Trim(s.AppToken), http: newHTTPClient()}
	apiURL := strings.TrimRight(cmp.Or(secret.Trim(s.APIURL), slack.APIURL), "/") + "/"
	switch u, err := url.Parse(apiURL); {
	case !shaped(a.botToken, "xoxb-"):
		return nil, fmt.Errorf("%w: the bot token should begin with xoxb-, as the app's OAuth & Permissions page gives it, with no quotes or spaces", errBadToken)
	case !shaped(a.appToken, "xapp-"):
		return nil, fmt.Errorf("%w: the app token should begin with xapp-, as the app's Basic Information page gives it, with no quotes or spaces", errBadToken)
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

// shaped reports whether s is prefix and then letters, digits, dashes and underscores.
func shaped(s, prefix string) bool {
	rest, ok := strings.CutPrefix(s, prefix)
	return ok && rest != "" && strings.Trim(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// Connect tries both tokens, learns the workspace, and records the channel. Any error but
// [messenger.ErrBadToken] may be temporary.
func (a *App) Connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	me, err := a.api.AuthTestContext(ctx)
	switch {
	case refusedWith(err, badToken):
		return fmt.Errorf("%w: Slack rejects the bot token (%w); copy the current one from the app's OAuth & Permissions page", errBadToken, a.redact(err))
	case err != nil:
		return fmt.Errorf("reach Slack: %w", a.translate(err))
	case me.TeamID == "":
		return errors.New("reach Slack: its reply names no workspace; install the app in one workspace")
	}
	if _, err := a.socketURL(ctx); err != nil {
		return err
	}
	err = a.Messenger.Connected(ctx, approval.Channel{Name: name, DisplayName: displayName, LinkPrefix: a.PublicURL + linkPath + "?start="})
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
		return "", fmt.Errorf("%w: Slack rejects the app token (%w); make one with the scope connections:write on the app's Basic Information page", errBadToken, a.redact(err))
	} else if err != nil {
		return "", fmt.Errorf("ask Slack for a socket: %w", a.translate(err))
	}
	return address, nil
}
