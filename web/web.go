// Package web serves the pages for people: the audit log, its overview, and an inbox.
// No GET changes anything, and text from a caller is always escaped.
package web

import (
	"cmp"
	"embed"
	"errors"
	"html/template"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"assent/approval"
	"assent/approval/identity"
	"assent/audit"
	"assent/internal/edge"
	"assent/internal/postgres"
)

//go:embed static templates
var files embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config is what the pages need.
type Config struct {
	Approvals  *approval.Service
	Identities *identity.Store
	Audit      *audit.Log
	// PublicURL is the address that browsers use, with no trailing slash.
	PublicURL string
	// OIDC is the provider of single sign-on, if there is one.
	OIDC OIDC
	// Log receives the failures that are not the visitor's. It defaults to [slog.Default].
	Log *slog.Logger
}

type site struct {
	Config
	sso   *sso // nil with no provider
	links *edge.Guesses
	pages map[string]*template.Template
}

// New returns the handler of / and of everything under /web/.
func New(cfg Config) http.Handler {
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	s := &site{Config: cfg, sso: newSSO(cfg.OIDC, cfg.PublicURL), links: edge.NewGuesses(identity.ErrNoChallenge), pages: parsePages()}
	e := echo.New()
	e.HTTPErrorHandler = s.fail
	e.Use(edge.NameRoute, safeHeaders, middleware.BodyLimit("64K"))
	e.StaticFS("/web/static", echo.MustSubFS(files, "static"))
	for _, path := range []string{"/", "/web/"} {
		e.GET(path, func(c echo.Context) error { return c.Redirect(http.StatusSeeOther, "/web/log") })
	}

	downloads := newDownloadLimit()
	e.GET("/web/log", s.signedIn(s.showLog))
	e.GET("/web/log/export.csv", s.signedIn(downloads.wrap(s.export)))
	e.GET("/web/log/export.jsonl", s.signedIn(downloads.wrap(s.export)))
	e.GET("/web/transactions/:id", s.signedIn(s.showTransaction))
	e.GET("/web/transactions/:id/evidence.jsonl", s.signedIn(downloads.wrap(s.exportEvidence)))
	e.GET("/web/overview", s.signedIn(s.showOverview))
	e.GET("/web/people", s.signedIn(s.showPeople))
	e.GET("/web/policy", s.signedIn(s.showPolicy))

	e.GET("/web/inbox", s.signedIn(s.inbox))
	e.GET(approval.InboxLinkPath+":token", s.signedIn(s.linkedCard))
	e.POST("/web/inbox/answer", s.signedIn(s.answer))
	e.GET("/web/grants", s.signedIn(s.showGrants))
	e.POST("/web/grants/revoke", s.signedIn(s.revokeGrant))

	read := []string{http.MethodGet, http.MethodHead}
	e.Match(read, signInPath, s.signInPage)
	e.Match(read, linkPath, s.offerSignIn)
	e.POST(linkPath, s.signInByLink)
	e.POST("/web/signout", s.signOut)
	e.Match(read, loginPath, s.signedIn(s.offerLogin))
	e.POST(loginPath, s.signedIn(s.answerLogin))
	if s.sso != nil {
		strangers := limitFailures()
		e.GET(oidcPath, s.startOIDC, strangers)
		e.GET(oidcCallbackPath, s.finishOIDC, strangers)
	}
	return e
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

// An errorPage is an error whose text is written for the visitor.
type errorPage struct {
	status        int
	Title, Advice string
}

func (r *errorPage) Error() string { return r.Title }

func refuse(status int, title, advice string) error { return &errorPage{status, title, advice} }

// viewerKey is where signedIn leaves the viewer, so that an error's page keeps its navigation.
const viewerKey = "viewer"

// fail is the one place where an error becomes a page.
func (s *site) fail(err error, c echo.Context) {
	r := s.explain(err, c)
	if c.Response().Committed {
		panic(http.ErrAbortHandler) // half a download must not look like a whole one
	}
	c.Response().Header().Del(echo.HeaderContentDisposition)
	c.Response().Header().Del(echo.HeaderContentType)
	v, _ := c.Get(viewerKey).(viewer)
	_ = s.render(c, r.status, "error.html", v, r)
}

func (s *site) explain(err error, c echo.Context) *errorPage {
	if c.Request().Context().Err() != nil { // the visitor stalled or left, which is not worth logging
		return &errorPage{http.StatusRequestTimeout, "The request was interrupted", "Go back, and try again."}
	}
	if r, ok := errors.AsType[*errorPage](err); ok {
		return r
	}
	if errors.Is(err, audit.ErrCursor) {
		return &errorPage{http.StatusBadRequest, "That is not a page of the log", "Start again from the newest."}
	}
	if e, ok := errors.AsType[*echo.HTTPError](err); ok {
		return &errorPage{e.Code, http.StatusText(e.Code), "Check the address, or start again from the log."}
	}
	s.Log.ErrorContext(c.Request().Context(), "page failed", "route", c.Path(), "error", err)
	if postgres.Unavailable(err) {
		return &errorPage{http.StatusServiceUnavailable, "The database is unavailable", postgres.WhyUnavailable(err) + " Try again in a moment."}
	}
	if errors.Is(err, audit.ErrSearchBehind) {
		return &errorPage{http.StatusServiceUnavailable, "The log cannot be searched now",
			"The host cannot seal its newest entries, so this page could be incomplete. The host's log has the cause."}
	}
	return &errorPage{http.StatusInternalServerError, "The host failed", "Its log has the cause."}
}
