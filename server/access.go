package server

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/labstack/echo/v4"

	"assent/approval/identity"
)

const (
	// accessKind is an access token's "typ" header (RFC 9068). No other token of the host has it.
	accessKind    = "at+jwt"
	tokenLifetime = time.Hour
)

// accessClaims name a credential, not only a client, so that a token dies with the secret that got it.
type accessClaims struct {
	jwt.RegisteredClaims
	ClientID   string `json:"client_id"`
	Credential string `json:"credential"`
}

func (a *api) accessToken(caller identity.Credential) (string, error) {
	return a.keys.Sign(accessKind, accessClaims{
		RegisteredClaims: a.registeredClaims(caller.Client, a.issuer),
		ClientID:         caller.Client,
		Credential:       caller.ID,
	})
}

func (a *api) registeredClaims(subject, audience string) jwt.RegisteredClaims {
	now := time.Now()
	return jwt.RegisteredClaims{
		ID: rand.Text(), Issuer: a.issuer, Subject: subject, Audience: jwt.ClaimStrings{audience},
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(tokenLifetime)),
	}
}

// authorized runs handle only for the bearer of an access token whose credential is live now.
func (a *api) authorized(handle func(echo.Context, identity.Credential) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		claims, err := a.bearer(c)
		if err != nil {
			return err
		}
		ctx, cancel := storeContext(c)
		defer cancel()
		caller, err := a.identities.Credential(ctx, claims.Credential)
		if err != nil {
			return err
		}
		return handle(c, caller)
	}
}

func (a *api) bearer(c echo.Context) (claims accessClaims, err error) {
	scheme, token, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return claims, refuse("unauthorized", "Get an access token from /connect/token, and send it as Authorization: Bearer TOKEN.")
	}
	token = strings.TrimSpace(token)
	if claims, ok := a.verified.get(token); ok {
		return claims, nil
	}
	switch err := a.keys.Verify(accessKind, token, &claims, jwt.WithExpirationRequired()); {
	case errors.Is(err, jwt.ErrTokenExpired):
		return claims, refuse("unauthorized", "The access token has expired. Get a new one from /connect/token.")
	case err != nil:
		return claims, refuse("unauthorized", "This is not an access token of this host. Get one from /connect/token with grant_type=client_credentials.")
	}
	a.verified.put(token, claims)
	return claims, nil
}

// verifiedTokens spares a caller's every request but the first the check of a signature. It says
// nothing of the credential, which is looked up each time. It forgets all when it is full.
type verifiedTokens struct {
	mu     sync.Mutex
	claims map[[sha256.Size]byte]accessClaims
}

func (v *verifiedTokens) get(token string) (accessClaims, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	claims, ok := v.claims[sha256.Sum256([]byte(token))]
	return claims, ok && time.Now().Before(claims.ExpiresAt.Time)
}

func (v *verifiedTokens) put(token string, claims accessClaims) {
	const most = 20_000
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.claims == nil || len(v.claims) >= most {
		v.claims = map[[sha256.Size]byte]accessClaims{}
	}
	v.claims[sha256.Sum256([]byte(token))] = claims
}
