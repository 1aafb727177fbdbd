package api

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

// accessClaims name the credential as well as the client, so that revoking a secret also revokes its tokens.
type accessClaims struct {
	jwt.RegisteredClaims
	ClientID   string `json:"client_id"`
	Credential string `json:"credential"`
}

func (a *api) accessToken(caller identity.Credential) (string, error) {
	return a.Keys.Sign(accessKind, accessClaims{
		RegisteredClaims: a.registeredClaims(caller.Client, a.PublicURL),
		ClientID:         caller.Client,
		Credential:       caller.ID,
	})
}

func (a *api) registeredClaims(subject, audience string) jwt.RegisteredClaims {
	now := time.Now()
	return jwt.RegisteredClaims{
		ID: rand.Text(), Issuer: a.PublicURL, Subject: subject, Audience: jwt.ClaimStrings{audience},
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(tokenLifetime)),
	}
}

// authorized runs handle only for the bearer of an access token whose credential is still valid. The two busiest
// routes skip it to save a round trip: package approval checks their credential in the query that loads their data.
func (a *api) authorized(handle func(echo.Context, identity.Credential) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		claimed, err := a.bearer(c)
		if err != nil {
			return err
		}
		ctx, cancel := storeContext(c)
		defer cancel()
		caller, err := a.Identities.Credential(ctx, claimed.ID)
		if err != nil {
			return err
		}
		return handle(c, caller)
	}
}

// bearer returns the id and client of the credential that the request's token was issued for. It does not check for
// revocation.
func (a *api) bearer(c echo.Context) (claimed identity.Credential, err error) {
	scheme, token, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return claimed, refuse("unauthorized", "Get an access token from /connect/token, and send it as Authorization: Bearer TOKEN.")
	}
	token = strings.TrimSpace(token)
	if claimed, ok := a.verified.get(token); ok {
		return claimed, nil
	}
	var claims accessClaims
	switch err := a.Keys.Verify(accessKind, token, &claims, jwt.WithExpirationRequired()); {
	case errors.Is(err, jwt.ErrTokenExpired):
		return claimed, refuse("unauthorized", "The access token has expired. Get a new one from /connect/token.")
	case err != nil:
		return claimed, refuse("unauthorized", "This is not an access token of this host. Get one from /connect/token with grant_type=client_credentials.")
	}
	claimed = identity.Credential{ID: claims.Credential, Client: claims.ClientID}
	a.verified.put(token, verifiedToken{claimed, claims.ExpiresAt.Time})
	return claimed, nil
}

// verifiedTokens caches the tokens whose signature has been checked. It does not know whether a credential has been
// revoked. It is emptied when it is full.
type verifiedTokens struct {
	mu     sync.Mutex
	byHash map[[sha256.Size]byte]verifiedToken
}

type verifiedToken struct {
	credential identity.Credential
	expires    time.Time
}

func (v *verifiedTokens) get(token string) (identity.Credential, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	found := v.byHash[sha256.Sum256([]byte(token))]
	return found.credential, time.Now().Before(found.expires)
}

func (v *verifiedTokens) put(token string, verified verifiedToken) {
	const most = 20_000
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.byHash == nil || len(v.byHash) >= most {
		v.byHash = map[[sha256.Size]byte]verifiedToken{}
	}
	v.byHash[sha256.Sum256([]byte(token))] = verified
}
