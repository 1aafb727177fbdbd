// Package web serves the pages for people: the audit log, its overview, and an inbox.
// No GET changes anything, and text from a caller is always escaped.
package web

import (
	"cmp"
	"embed"
	"html/template"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"assent/approval"
	"assent/approval/identity"
	"assent/approval/passkey"
	"assent/audit"
	"assent/internal/edge"
)

//go:embed static templates
var files embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config is what the pages need.
type Config struct {
	Approvals  *approval.Service
	Identities *identity.Store
	Audit      *audit.Log
	Notifier   Notifier
	// PublicURL is the address that browsers use, with no trailing slash.
	PublicURL string
	// OIDC is the provider of single sign-on, if there is one.
	OIDC OIDC
	// Back, if set, leads from every page to whatever the pages are a part of.
	Back Link
	// Log receives the failures that are not the visitor's. It defaults to [slog.Default].
	Log *slog.Logger
}

// A Link is an address, and the words that show it.
type Link struct{ URL, Text string }

type site struct {
	Config
	sso             *sso // nil with no provider
	links, passkeys *edge.Guesses
	pages           map[string]*template.Template
}

// New returns the handler of / and of everything under /web/.
func New(cfg Config) http.Handler {
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	s := &site{
		Config: cfg, sso: newSSO(cfg.OIDC, cfg.PublicURL), pages: parsePages(),
		links: edge.NewGuesses(identity.ErrNoChallenge), passkeys: edge.NewGuesses(passkey.ErrRefused),
	}
	e := echo.New()
	e.HTTPErrorHandler = s.fail
	e.Use(edge.NameRoute, safeHeaders, middleware.BodyLimit("64K"))
	e.StaticFS("/web/static", echo.MustSubFS(files, "static"))
	e.FileFS("/web/worker.js", "static/worker.js", files) // a service worker's scope is its folder
	e.GET("/", s.signedIn(home))
	e.GET(homePath, s.signedIn(home))
	s.routeReview(e)
	s.routeInbox(e)
	s.routeSignIn(e)
	return e
}

func (s *site) routeReview(e *echo.Echo) {
	downloads := newDownloadLimit()
	e.GET("/web/log", s.signedIn(s.showLog))
	e.GET("/web/log/export.csv", s.signedIn(downloads.wrap(s.export)))
	e.GET("/web/log/export.jsonl", s.signedIn(downloads.wrap(s.export)))
	e.GET("/web/transactions/:id", s.signedIn(s.showTransaction))
	e.GET("/web/transactions/:id/evidence.jsonl", s.signedIn(downloads.wrap(s.exportEvidence)))
	e.POST("/web/transactions/:id/review", s.signedIn(s.reviewGlass))
	e.GET("/web/overview", s.signedIn(s.showOverview))
	e.GET("/web/people", s.signedIn(s.showPeople))
	e.GET("/web/policy", s.signedIn(s.showPolicy))
}

// options follows the address of a form that a passkey may have to sign. The page's script first posts the form there.
const options = "/options"

func (s *site) routeInbox(e *echo.Echo) {
	e.GET(inboxPath, s.signedIn(s.inbox))
	e.GET(approval.InboxLinkPath+":token", s.signedIn(s.linkedCard))
	e.GET(approval.InboxCardPath+":id", s.signedIn(s.inboxCard))
	e.POST("/web/inbox/answer", s.signedIn(s.answer))
	e.POST("/web/inbox/answer"+options, s.signedIn(s.answerOptions))
	e.GET(glassPath, s.signedIn(s.showBreakable))
	e.POST(glassPath, s.signedIn(s.breakGlass))
	e.POST(glassPath+options, s.signedIn(s.glassOptions))
	e.POST("/web/people/away", s.signedIn(s.setAway))
	e.GET("/web/grants", s.signedIn(s.showGrants))
	e.POST("/web/grants/revoke", s.signedIn(s.revokeGrant))

	e.GET(devicesPath, s.signedIn(s.showDevices))
	e.POST("/web/devices/passkeys/add", s.signedIn(s.addPasskey))
	e.POST("/web/devices/passkeys/add"+options, s.signedIn(s.addPasskeyOptions))
	e.POST("/web/devices/passkeys/remove", s.signedIn(s.removePasskey))
	e.POST("/web/devices/passkeys/remove"+options, s.signedIn(s.removePasskeyOptions))
	e.POST("/web/devices/passkeys/decline", s.signedIn(s.declinePasskey))
	e.POST("/web/devices/notifications/add", s.signedIn(s.subscribe))
	e.POST("/web/devices/notifications/remove", s.signedIn(s.unsubscribe))
}

func (s *site) routeSignIn(e *echo.Echo) {
	read := []string{http.MethodGet, http.MethodHead}
	e.Match(read, signInPath, s.signInPage)
	e.Match(read, linkPath, s.offerSignIn)
	e.POST(linkPath, s.signInByLink)
	e.POST("/web/signout", s.signOut)
	e.Match(read, loginPath, s.signedIn(s.showLogin))
	e.POST(loginPath, s.signedIn(s.answerLogin))
	e.POST(loginPath+options, s.signedIn(s.loginOptions))
	if s.passkeysSignIn() {
		e.POST(passkeySignInPath, s.signInByPasskey)
		e.POST(passkeySignInPath+options, s.signInOptions)
	}
	if s.sso != nil {
		strangers := limitFailures()
		e.GET(oidcPath, s.startOIDC, strangers)
		e.GET(oidcCallbackPath, s.finishOIDC, strangers)
	}
}

func home(c echo.Context, v viewer) error {
	if v.Waiting > 0 {
		return c.Redirect(http.StatusSeeOther, inboxPath)
	}
	return c.Redirect(http.StatusSeeOther, "/web/log")
}

func safeHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		h := c.Response().Header()
		h.Set(echo.HeaderContentSecurityPolicy, contentPolicy)
		h.Set(echo.HeaderXContentTypeOptions, "nosniff")
		h.Set(echo.HeaderReferrerPolicy, "same-origin") // an address can contain a link's token
		h.Set(echo.HeaderCacheControl, "no-store")
		return next(c)
	}
}
