package web

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/labstack/echo/v4"

	"assent/approval/identity"
	"assent/approval/passkey"
	"assent/internal/edge"
)

const (
	homePath          = "/web/"
	signInPath        = "/web/signin"
	linkPath          = "/web/signin/link"
	passkeySignInPath = "/web/signin/passkey"

	maxNext = 2000 // bytes, so that it fits in a cookie
)

// SignInLink returns the address of a token from [identity.Store.InviteSignIn].
func SignInLink(publicURL, token string) string { return SignInLinkTo(publicURL, token, "") }

// SignInLinkTo is a [SignInLink] that leads on to a page, such as "/web/inbox".
func SignInLinkTo(publicURL, token, page string) string {
	return withNext(publicURL+linkPath, url.Values{"token": {token}}, page)
}

func withNext(address string, query url.Values, next string) string {
	if next = localPage(next); next != homePath {
		query.Set("next", next)
	}
	return strings.TrimSuffix(address+"?"+query.Encode(), "?")
}

// localPage returns next if it is one of these pages, and otherwise the home page.
// It builds the address anew, so that a browser cannot read it in another way.
func localPage(next string) string {
	u, err := url.Parse(next)
	if err != nil || len(next) > maxNext || !strings.HasPrefix(next, homePath) ||
		!strings.HasPrefix(path.Clean(u.Path)+"/", homePath) || strings.HasPrefix(u.Path, signInPath) {
		return homePath
	}
	return (&url.URL{Path: u.Path, RawQuery: u.Query().Encode()}).String()
}

func referringPage(r *http.Request) string {
	u, err := url.Parse(r.Referer())
	if err != nil {
		return homePath
	}
	return u.RequestURI()
}

func (s *site) signInPage(c echo.Context) error {
	switch _, err := s.viewer(c); {
	case err == nil:
		return c.Redirect(http.StatusSeeOther, localPage(c.QueryParam("next")))
	case !errors.Is(err, identity.ErrNoSession):
		return err
	}
	return s.renderSignIn(c, http.StatusOK, "", c.QueryParam("next"))
}

// renderSignIn shows the ways to sign in, under what went wrong, if anything did.
func (s *site) renderSignIn(c echo.Context, status int, problem, next string) error {
	page := struct {
		Problem, SSO string
		// Returns is set if reloading, once signed in, leads on to some page.
		Returns  bool
		Bots     []string
		Passkeys bool
		Next     string
	}{Problem: problem, Returns: problem == "" && localPage(next) != homePath, Passkeys: s.passkeysSignIn(), Next: localPage(next)}
	if s.sso != nil {
		page.SSO = withNext(oidcPath, url.Values{}, next)
	}
	channels, err := s.Approvals.Channels.List(c.Request().Context())
	if err != nil {
		return err
	}
	for _, ch := range channels {
		page.Bots = append(page.Bots, ch.DisplayName)
	}
	return s.render(c, status, "signin.html", viewer{}, page)
}

// offerSignIn does not use up the token, since mail scanners and previews open links too.
func (s *site) offerSignIn(c echo.Context) error {
	ctx, token, next := c.Request().Context(), c.QueryParam("token"), localPage(c.QueryParam("next"))
	id, err := edge.Try(ctx, s.links, c.Request(), func() (string, error) { return s.Identities.SignInPerson(ctx, token) })
	if err != nil {
		return s.explainDeadLink(c, err, next)
	}
	p, err := s.Approvals.Policies.InForce(ctx)
	if err != nil {
		return err
	}
	person, _ := p.Person(id)
	return s.render(c, http.StatusOK, "signin_link.html", viewer{}, struct{ Person, Name, Token, Attempt, Next string }{id, person.Name, token, rand.Text(), next})
}

// signInByLink signs in the browser that brings the token, and no other.
func (s *site) signInByLink(c echo.Context) error {
	if err := s.checkOrigin(c); err != nil {
		return err
	}
	r := c.Request()
	token, attempt := r.PostFormValue("token"), r.PostFormValue("attempt")
	session, err := edge.Try(r.Context(), s.links, r, func() (identity.Session, error) { return s.Identities.SignIn(r.Context(), token, attempt) })
	if err != nil {
		return s.explainDeadLink(c, err, r.PostFormValue("next"))
	}
	return s.startSession(c, session, r.PostFormValue("next"))
}

// passkeysSignIn is false with single sign-on, so that whoever is disabled at the provider stays out.
func (s *site) passkeysSignIn() bool { return s.sso == nil && s.Identities.Site().Origin != "" }

func (s *site) signInOptions(c echo.Context) error {
	return c.JSON(http.StatusOK, s.Identities.SignInOptions())
}

func (s *site) signInByPasskey(c echo.Context) error {
	if err := s.checkOrigin(c); err != nil {
		return err
	}
	r := c.Request()
	assertion, next := r.PostFormValue("assertion"), r.PostFormValue("next")
	session, err := edge.Try(r.Context(), s.passkeys, r, func() (identity.Session, error) { return s.Identities.SignInByPasskey(r.Context(), assertion) })
	if errors.Is(err, passkey.ErrRefused) {
		return s.renderSignIn(c, http.StatusForbidden, "That passkey was not accepted. It may have been removed, or be for another host. Try again, or use a link.", next)
	} else if err != nil {
		return err
	}
	return s.startSession(c, session, next)
}

// explainDeadLink sends someone who is signed in already on to where the link led.
func (s *site) explainDeadLink(c echo.Context, err error, next string) error {
	if !errors.Is(err, identity.ErrNoChallenge) {
		return err
	}
	if _, err := s.viewer(c); err == nil {
		return c.Redirect(http.StatusSeeOther, localPage(next))
	}
	if s.links.TooMany(c.Request()) {
		return tooManyFailures(c, "That link has expired or was already used. A new one works at once.")
	}
	return s.renderSignIn(c, http.StatusGone, "That link has expired or was already used. Get a new one.", next)
}

// limitFailures refuses an address whose single sign-ons keep failing on this replica. Only the
// provider can check a sign-on, and strangers must not be able to flood it in the host's name.
func limitFailures() echo.MiddlewareFunc {
	failures := edge.NewFailures()
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if failures.TooMany(c.Request()) {
				return tooManyFailures(c, "Wait a minute, then try again. A sign-in link works at once.")
			}
			err := next(c)
			if err != nil || c.Response().Status >= http.StatusBadRequest {
				failures.Add(c.Request())
			}
			return err
		}
	}
}

func tooManyFailures(c echo.Context, advice string) error {
	c.Response().Header().Set(echo.HeaderRetryAfter, "60")
	return refuse(http.StatusTooManyRequests, "Too many sign-ins have failed", advice)
}
