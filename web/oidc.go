package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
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
		s.Log.WarnContext(ctx, "the OpenID provider refused a sign-in", "error", fmt.Sprintf("%.64s", c.QueryParam("error")))
		return s.renderSignIn(c, http.StatusForbidden, "Your provider did not sign you in. Try again, or ask its administrator for access to Assent.", next)
	}
	email, err := s.sso.email(ctx, c.QueryParam("code"), attempt)
	if err != nil {
		return s.explainProvider(c, err, next)
	}
	session, err := s.Identities.SignInByEmail(ctx, email)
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
	s.Log.WarnContext(c.Request().Context(), "single sign-on failed", "error", err)
	return s.renderSignIn(c, http.StatusBadGateway, "Single sign-on failed; the host's log says why. Try again, or use a link.", next)
}

var (
	errUnverified      = errors.New("the provider gave no verified e-mail address")
	errEntraUnverified = errors.New("the Entra tenant does not vouch for the e-mail address")
)

// emailClaims are what an ID token says of its subject's address.
type emailClaims struct {
	Email    string     `json:"email"`
	Verified *looseBool `json:"email_verified"`

	// The rest are Microsoft Entra's, which sends no email_verified.
	DomainVerified *looseBool `json:"xms_edov"`
	Tenant         string     `json:"tid"`
	Home           string     `json:"idp"` // who authenticated the account, if not the issuer
	Guest          looseBool  `json:"acct"`
	SignInName     string     `json:"preferred_username"`
}

// A looseBool is true for true and 1, bare or in quotes, since providers differ. Anything else is false.
type looseBool bool

func (b *looseBool) UnmarshalJSON(text []byte) error {
	value, _ := strconv.ParseBool(strings.Trim(string(text), `"`))
	*b = looseBool(value)
	return nil
}

// verifiedEmail returns the address that the provider vouches for. If the ID token does not say, it
// asks the UserInfo endpoint, as the standard allows.
func verifiedEmail(ctx context.Context, provider *oidc.Provider, token *oauth2.Token, id *oidc.IDToken) (string, error) {
	var claims emailClaims
	if err := id.Claims(&claims); err != nil {
		return "", fmt.Errorf("read the ID token: %w", err)
	}
	if claims.Verified == nil && claims.fromEntra(id.Issuer) {
		if claims.Email == "" || !claims.entraVouches(id.Issuer) {
			return "", errEntraUnverified
		}
		return claims.Email, nil
	}
	if (claims.Email == "" || claims.Verified == nil) && provider.UserInfoEndpoint() != "" {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil || info.Subject != id.Subject { // the cause is left out: it can quote the access token
			return "", errors.New("the UserInfo endpoint did not describe the ID token's subject")
		}
		claims.Email, claims.Verified = info.Email, new(looseBool(info.EmailVerified))
	}
	if claims.Email == "" || claims.Verified == nil || !*claims.Verified {
		return "", errUnverified
	}
	return claims.Email, nil
}

// entraIssuer matches the issuer of one Entra tenant, in any of Microsoft's clouds.
var entraIssuer = regexp.MustCompile(`^https?://[^/]+/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/v2\.0$`)

// personalAccounts is the tenant that anyone joins by making a Microsoft account.
const personalAccounts = "9188040d-6c67-4c5b-b112-36a304b66dad"

func (c emailClaims) fromEntra(issuer string) bool {
	match := entraIssuer.FindStringSubmatch(issuer)
	return match != nil && match[1] == c.Tenant
}

// entraVouches never goes by the email claim alone, which any tenant can set to any address. Without
// xms_edov, the address must be the sign-in name of one of the issuer's own members: only that
// tenant's administrators assign those, and only in domains that it has verified.
func (c emailClaims) entraVouches(issuer string) bool {
	if c.DomainVerified != nil {
		return bool(*c.DomainVerified)
	}
	member := !bool(c.Guest) && (c.Home == "" || c.Home == issuer) && c.Tenant != personalAccounts
	return member && strings.EqualFold(c.Email, c.SignInName)
}
