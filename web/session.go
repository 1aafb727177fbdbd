package web

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"assent/approval/identity"
)

// SessionCookie has the token of a session. Under https its name has the prefix __Host-.
const SessionCookie = "assent-session"

// signedIn runs h only for a live session and, unless the request only reads, only with that
// session's CSRF token. Anyone else is sent to sign in, and back afterwards.
func (s *site) signedIn(h func(echo.Context, viewer) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		v, err := s.viewer(c)
		switch {
		case errors.Is(err, identity.ErrNoSession) && reads:
			return c.Redirect(http.StatusSeeOther, withNext(signInPath, url.Values{}, r.URL.RequestURI()))
		case errors.Is(err, identity.ErrNoSession):
			return s.renderSignIn(c, http.StatusForbidden, "You are signed out, so nothing was done. Sign in, then do it again.", referringPage(r))
		case err != nil:
			return err
		}
		c.Set(viewerKey, v)
		if !reads {
			if err := s.checkForm(c, v); err != nil {
				return err
			}
		}
		return h(c, v)
	}
}

func (s *site) checkForm(c echo.Context, v viewer) error {
	if err := s.checkOrigin(c); err != nil {
		return err
	}
	if subtle.ConstantTimeCompare([]byte(c.Request().PostFormValue("csrf")), []byte(v.CSRF)) != 1 {
		return refuse(http.StatusForbidden, "This form is out of date", "Nothing was done. Go back, reload the page, and try again.")
	}
	return nil
}

// checkOrigin refuses what a browser says another site sent. The public URL's own pages pass even
// if a proxy rewrites the Host header.
func (s *site) checkOrigin(c echo.Context) error {
	r := c.Request()
	if r.Header.Get("Origin") == s.PublicURL || new(http.CrossOriginProtection).Check(r) == nil {
		return nil
	}
	return refuse(http.StatusForbidden, "Another site sent this form", "Nothing was done. Open Assent yourself, and try again there.")
}

// startSession gives the browser its new session, in the place of any that it had.
func (s *site) startSession(c echo.Context, session identity.Session, next string) error {
	if earlier := s.cookie(c, SessionCookie); earlier != "" && earlier != session.Token {
		if err := s.Identities.SignOut(c.Request().Context(), earlier); err != nil {
			return err
		}
	}
	s.setCookie(c, SessionCookie, session.Token, identity.SessionTTL)
	return c.Redirect(http.StatusSeeOther, localPage(next))
}

// signOut also succeeds if the session has already ended.
func (s *site) signOut(c echo.Context) error {
	switch v, err := s.viewer(c); {
	case errors.Is(err, identity.ErrNoSession):
		return c.Redirect(http.StatusSeeOther, signInPath)
	case err != nil:
		return err
	default:
		if err := s.checkForm(c, v); err != nil {
			return err
		}
	}
	if err := s.Identities.SignOut(c.Request().Context(), s.cookie(c, SessionCookie)); err != nil {
		return err
	}
	s.dropCookie(c, SessionCookie)
	return c.Redirect(http.StatusSeeOther, signInPath)
}

// newCookie returns, under https, a cookie that neither plain HTTP nor a neighbouring subdomain can set.
func (s *site) newCookie(name string) *http.Cookie {
	secure := strings.HasPrefix(strings.ToLower(s.PublicURL), "https:")
	if secure {
		name = "__Host-" + name
	}
	return &http.Cookie{Name: name, Path: "/", HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode}
}

func (s *site) cookie(c echo.Context, name string) string {
	cookie, err := c.Cookie(s.newCookie(name).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (s *site) setCookie(c echo.Context, name, value string, life time.Duration) {
	cookie := s.newCookie(name)
	cookie.Value, cookie.MaxAge = value, int(life/time.Second)
	c.SetCookie(cookie)
}

func (s *site) dropCookie(c echo.Context, name string) { s.setCookie(c, name, "", -time.Second) }
