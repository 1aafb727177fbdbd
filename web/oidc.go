package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/labstack/echo/v4"
	"golang.org/x/oauth2"

	"assent/approval/identity"
)

const (
	oidcPath         = "/web/signin/oidc"
	oidcCallbackPath = "/web/signin/oidc/callback"

	// attemptCookie stores a sign-in while the browser is at the provider, so that strangers who
	// start one cost the host nothing.
	attemptCookie = "assent-oidc"
	attemptLife   = 10 * time.Minute

	providerTimeout = 10 * time.Second
)

// OIDC names an OpenID Connect provider. With no Issuer there is none.
type OIDC struct {
	Issuer   string
	ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
}

// An sso is the client of the provider. It first connects when somebody signs in, so that the provider's
// outage stops nothing else.
type sso struct {
	OIDC
	callback string
	client   *http.Client
	provider atomic.Pointer[oidc.Provider]
}

// newSSO returns nil if there is no provider.
func newSSO(cfg OIDC, publicURL string) *sso {
	if cfg.Issuer == "" {
		return nil
	}
	return &sso{OIDC: cfg, callback: publicURL + oidcCallbackPath, client: &http.Client{Timeout: providerTimeout}}
}

func (o *sso) discover(ctx context.Context) (_ *oidc.Provider, _ *oauth2.Config, err error) {
	p := o.provider.Load()
	if p == nil {
		p, err = oidc.NewProvider(oidc.ClientContext(ctx, o.client), o.Issuer)
		if other, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok && strings.Contains(other.Discovered, "{tenantid}") {
			return nil, nil, fmt.Errorf("this issuer stands for every Entra tenant: set --oidc-issuer to %q, with your own tenant's ID in it", other.Discovered)
		} else if err != nil {
			return nil, nil, fmt.Errorf("discover the provider: %w", err)
		}
		o.provider.Store(p)
	}
	scopes := []string{oidc.ScopeOpenID, "email"}
	if entraIssuer.MatchString(o.Issuer) {
		scopes = append(scopes, "profile") // for the tenant and the sign-in name
	}
	return p, &oauth2.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, Endpoint: p.Endpoint(),
		RedirectURL: o.callback, Scopes: scopes,
	}, nil
}

// email trades a code for the address that the provider vouches for.
func (o *sso) email(ctx context.Context, code string, attempt url.Values) (string, error) {
	ctx = oidc.ClientContext(ctx, o.client)
	provider, client, err := o.discover(ctx)
	if err != nil {
		return "", err
	}
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(attempt.Get("verifier")))
	if refusal := new(oauth2.RetrieveError); errors.As(err, &refusal) { // the rest of it can quote the request
		return "", fmt.Errorf("exchange the code: %s %.64q", refusal.Response.Status, refusal.ErrorCode)
	} else if err != nil {
		return "", fmt.Errorf("exchange the code: %w", err)
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := provider.Verifier(&oidc.Config{ClientID: o.ClientID}).Verify(ctx, raw)
	if err != nil {
		return "", fmt.Errorf("check the ID token: %w", err)
	}
	if id.Nonce == "" || id.Nonce != attempt.Get("nonce") {
		return "", errors.New("check the ID token: it is for another sign-in")
	}
	return verifiedEmail(ctx, provider, token, id)
}

func (s *site) startOIDC(c echo.Context) error {
	next := localPage(c.QueryParam("next"))
	_, client, err := s.sso.discover(c.Request().Context())
	if err != nil {
		return s.explainProvider(c, err, next)
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {next}}
	s.setCookie(c, attemptCookie, attempt.Encode(), attemptLife)
	return c.Redirect(http.StatusSeeOther, client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)))
}

// finishOIDC signs in only the browser that started the attempt.
func (s *site) finishOIDC(c echo.Context) error {
	attempt, _ := url.ParseQuery(s.cookie(c, attemptCookie))
	ctx, state, next := c.Request().Context(), attempt.Get("state"), attempt.Get("next")
	if state == "" || state != c.QueryParam("state") {
		return s.renderSignIn(c, http.StatusForbidden, "That sign-in took too long, or did not start in this browser. Start again.", next)
	}
	s.dropCookie(c, attemptCookie)
	if c.QueryParam("code") == "" {
		s.log.WarnContext(ctx, "the OpenID provider refused a sign-in", "error", fmt.Sprintf("%.64s", c.QueryParam("error")))
		return s.renderSignIn(c, http.StatusForbidden, "Your provider did not sign you in. Try again, or ask its administrator for access to Assent.", next)
	}
	email, err := s.sso.email(ctx, c.QueryParam("code"), attempt)
	if err != nil {
		return s.explainProvider(c, err, next)
	}
	session, err := s.identities.SignInByEmail(ctx, email)
	if errors.Is(err, identity.ErrNoPerson) {
		return s.renderSignIn(c, http.StatusForbidden, "Nobody here is registered as "+email+". Ask whoever runs Assent to give you that email in the policy.", next)
	} else if err != nil {
		return err
	}
	return s.startSession(c, session, next)
}

func (s *site) explainProvider(c echo.Context, err error, next string) error {
	if errors.Is(err, errEntraUnverified) {
		return s.renderSignIn(c, http.StatusForbidden, "Microsoft Entra has not verified your e-mail address. Use a link, "+
			"or ask its administrator to add the optional claims email and xms_edov to Assent's ID token.", next)
	}
	if errors.Is(err, errUnverified) {
		return s.renderSignIn(c, http.StatusForbidden, "Your provider has not verified your e-mail address. Verify it there, or use a link.", next)
	}
	s.log.WarnContext(c.Request().Context(), "single sign-on failed", "error", err)
	return s.renderSignIn(c, http.StatusBadGateway, "Single sign-on failed; the host's log says why. Try again, or use a link.", next)
}
