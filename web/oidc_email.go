package web

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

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
