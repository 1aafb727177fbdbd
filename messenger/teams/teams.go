// Package teams is the Microsoft Teams channel: a single-tenant bot that speaks the Bot Connector's
// REST API. Teams posts what people do to the host, which answers only once the effect is committed.
package teams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/time/rate"

	"assent/approval"
	"assent/approval/policy"
	"assent/internal/secret"
	"assent/internal/wait"
	"assent/messenger"
)

const (
	name        = "teams"
	displayName = "Microsoft Teams"
	route       = "/teams/"
)

// Descriptor describes the channel to the rest of Assent.
var Descriptor = messenger.Descriptor{
	Name:          name,
	DisplayName:   displayName,
	BotName:       "Teams bot",
	Variables:     []string{"TEAMS_APP_ID", "TEAMS_APP_PASSWORD", "TEAMS_TENANT_ID"},
	VariablesHelp: "the Teams bot's app registration",
	Route:         route,
	NewSettings:   func() messenger.Settings { return new(Settings) },
}

// Microsoft's addresses in its public cloud.
const (
	publicService  = "https://smba.trafficmanager.net/teams/"
	publicLogin    = "https://login.microsoftonline.com"
	publicMetadata = "https://login.botframework.com/v1/.well-known/openidconfiguration"
)

// Settings implements [messenger.Settings].
type Settings struct {
	// AppID, AppSecret and TenantID are those of the bot's app registration in Microsoft Entra.
	AppID, AppSecret, TenantID string `kong:"-"`
	// ServiceURL replaces the Bot Connector's address. The bot's token goes to no other host.
	ServiceURL string `kong:"-"`
	// LoginURL and MetadataURL replace the sources of the bot's token and of the keys that it trusts.
	// They are for a simulator, and no variable or flag sets them.
	LoginURL, MetadataURL string `kong:"-"`
}

// Load implements [messenger.Settings].
func (s *Settings) Load(getenv func(string) string, _ string) (bool, error) {
	s.AppID, s.AppSecret, s.TenantID = getenv("TEAMS_APP_ID"), getenv("TEAMS_APP_PASSWORD"), getenv("TEAMS_TENANT_ID")
	s.ServiceURL = getenv("TEAMS_SERVICE_URL")
	all := s.AppID != "" && s.AppSecret != "" && s.TenantID != ""
	if !all && s.AppID+s.AppSecret+s.TenantID != "" {
		return false, errors.New("TEAMS_APP_ID, TEAMS_APP_PASSWORD and TEAMS_TENANT_ID go together: set all three")
	}
	return all, nil
}

// A Bot implements [messenger.Bot] for one organisation.
type Bot struct {
	messenger.Deps
	appID, tenant string

	http  *http.Client
	grant clientcredentials.Config
	token atomic.Pointer[oauth2.Token]
	keys  *keySet
	// service is the configured address, until a verified request names another path on the same host.
	service atomic.Pointer[url.URL]

	connected atomic.Bool
	directs   sync.Map // an account's id to that of its conversation with the bot
	prompts   sync.Map // a recent sentPrompt to its text
	refusals  rate.Sometimes
}

// NewBot implements [messenger.Settings].
func (s *Settings) NewBot(deps messenger.Deps) (messenger.Bot, error) {
	appID, tenant, password := strings.ToLower(secret.Trim(s.AppID)), strings.ToLower(secret.Trim(s.TenantID)), secret.Trim(s.AppSecret)
	service, err := url.Parse(cmp.Or(secret.Trim(s.ServiceURL), publicService))
	switch {
	case !policy.IsGUID(appID):
		return nil, errors.New("TEAMS_APP_ID should be the GUID that the app registration calls Application (client) ID, with no quotes or braces")
	case !policy.IsGUID(tenant):
		return nil, errors.New("TEAMS_TENANT_ID should be the GUID that the app registration calls Directory (tenant) ID, with no quotes or braces")
	case password == "" || policy.IsGUID(password):
		return nil, fmt.Errorf("%w: TEAMS_APP_PASSWORD should be the client secret's Value, not its Secret ID", errBadSecret)
	case err != nil || !private(service):
		return nil, errors.New("TEAMS_SERVICE_URL should look like " + publicService)
	}
	b := &Bot{Deps: deps, appID: appID, tenant: tenant, http: newHTTPClient(), refusals: rate.Sometimes{First: 10, Interval: time.Minute}}
	b.grant = clientcredentials.Config{
		ClientID: appID, ClientSecret: password, AuthStyle: oauth2.AuthStyleInParams,
		TokenURL: cmp.Or(s.LoginURL, publicLogin) + "/" + tenant + "/oauth2/v2.0/token", Scopes: []string{framework + "/.default"},
	}
	b.keys = &keySet{http: b.http, metadataURL: cmp.Or(s.MetadataURL, publicMetadata), misses: rate.Sometimes{Interval: time.Minute}}
	b.service.Store(service)
	return b, nil
}

// private reports whether nobody on the network can read or change what is sent to u.
func private(u *url.URL) bool {
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && net.ParseIP(u.Hostname()).IsLoopback()
}

const callTimeout = 10 * time.Second

// newHTTPClient follows no redirect, which could take the secret or the token elsewhere.
func newHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	return &http.Client{
		Transport: transport, Timeout: callTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Connect implements [messenger.Bot]. Its links open the chat with the bot, with a command ready to send.
func (b *Bot) Connect(ctx context.Context) error {
	if err := b.reachMicrosoft(ctx); err != nil {
		return err
	}
	prefix := "https://teams.microsoft.com/l/chat/0/0?users=" + b.id() + "&message=%2F" + openCommand + "%20"
	if err := b.Messenger.Connected(ctx, approval.Channel{Name: name, DisplayName: displayName, LinkPrefix: prefix}); err != nil {
		return err
	}
	b.connected.Store(true)
	return nil
}

// id is what Teams calls the bot.
func (b *Bot) id() string { return "28:" + b.appID }

func (b *Bot) reachMicrosoft(ctx context.Context) error {
	if _, err := b.accessToken(ctx); err != nil {
		return err
	}
	return b.keys.refresh(ctx, keysLife)
}

const (
	checkEvery = 30 * time.Second
	retryEvery = 5 * time.Second
)

// Run implements [messenger.Bot]. It reports the channel healthy while the bot has a token, and Microsoft
// answers. Nothing tells it whether Microsoft can reach the host.
func (b *Bot) Run(ctx context.Context) {
	defer b.http.CloseIdleConnections()
	complaints := rate.Sometimes{Interval: time.Minute}
	for pause := time.Duration(0); wait.Sleep(ctx, pause); {
		pause = checkEvery
		if err := b.check(ctx); err != nil && ctx.Err() == nil {
			complaints.Do(func() { b.Log.Warn("cannot use Teams; will keep trying", "error", err) })
			pause = retryEvery
		}
	}
}

func (b *Bot) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkEvery)
	defer cancel()
	reach := b.reachMicrosoft
	if !b.connected.Load() {
		reach = b.Connect
	}
	if err := reach(ctx); err != nil {
		return err
	}
	return b.Messenger.Heard(ctx, name)
}
