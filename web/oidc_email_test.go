package web_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"assent/server/servertest"
)

const (
	ourTenant      = "11111111-2222-3333-4444-555555555555"
	otherTenant    = "99999999-2222-3333-4444-555555555555"
	personalTenant = "9188040d-6c67-4c5b-b112-36a304b66dad"
	otherTenantIDP = "https://sts.windows.net/" + otherTenant + "/"
)

// An entraCase is an ID token from the issuer of one tenant, by how it differs from a member's.
type entraCase struct {
	name     string
	tenant   string
	differs  jwt.MapClaims
	admitted bool
}

var entraCases = []entraCase{
	{"a member", ourTenant, nil, true},
	{"a member whose address is not their sign-in name", ourTenant, jwt.MapClaims{"preferred_username": "intern@example.com"}, false},
	{"the same, with the domain verified", ourTenant, jwt.MapClaims{"preferred_username": "c123@example.com", "xms_edov": true}, true},
	{"a member with the domain not verified", ourTenant, jwt.MapClaims{"xms_edov": false}, false},
	{"a member with the address not verified", ourTenant, jwt.MapClaims{"email_verified": false}, false},
	{"a guest by idp", ourTenant, jwt.MapClaims{"idp": otherTenantIDP}, false},
	{"a guest by acct", ourTenant, jwt.MapClaims{"acct": 1}, false},
	{"a guest whose own tenant verified the domain", ourTenant, jwt.MapClaims{"idp": otherTenantIDP, "xms_edov": "1"}, true},
	{"a guest whose own tenant did not", ourTenant, jwt.MapClaims{"idp": otherTenantIDP, "xms_edov": "0"}, false},
	{"another tenant's token", ourTenant, jwt.MapClaims{"tid": otherTenant, "xms_edov": true}, false},
	{"a personal account", personalTenant, nil, false},
}

func (c entraCase) path() string { return "/" + c.tenant + "/v2.0" }

func (c entraCase) claims() jwt.MapClaims {
	claims := jwt.MapClaims{"tid": c.tenant, "email": "checker@example.com", "preferred_username": "Checker@example.com"}
	maps.Copy(claims, c.differs)
	return claims
}

func wantSingleSignOn(t *testing.T, h *servertest.Host, admitted bool) {
	t.Helper()
	b := h.Visitor()
	if admitted {
		sees(t, 200, `class="who">reviewer`)(b.Get(singleSignOn))
		return
	}
	sees(t, 403, "not verified")(b.Get(singleSignOn))
	wantSignedOut(t, b)
}

func TestEntraSignsInOnlyAnAddressThatItsOwnerStandsBehind(t *testing.T) {
	t.Parallel()
	for _, c := range entraCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h, p := hostWithProviderAt(t, c.path(), false)
			p.user.Store(&providerUser{claims: c.claims()})
			wantSingleSignOn(t, h, c.admitted)
		})
	}
}

func TestEntrasClaimsCountForNothingFromAnotherProvider(t *testing.T) {
	t.Parallel()
	h, p := hostWithProvider(t, false)
	p.user.Store(&providerUser{claims: entraCase{tenant: ourTenant, differs: jwt.MapClaims{"xms_edov": true}}.claims()})
	wantSingleSignOn(t, h, false)
}

func TestEmailVerifiedMayBeAString(t *testing.T) {
	t.Parallel()
	h, p := hostWithProvider(t, false)
	for value, admitted := range map[string]bool{"true": true, "True": true, "false": false, "": false, "maybe": false} {
		p.user.Store(&providerUser{claims: jwt.MapClaims{"email": "checker@example.com", "email_verified": value}})
		wantSingleSignOn(t, h, admitted)
	}
}

func TestAnIssuerForEveryTenantIsRefusedWithTheFix(t *testing.T) {
	t.Parallel()
	h, p := hostWithProviderAt(t, "/common/v2.0", false)
	sees(t, 502)(h.Visitor().Get(singleSignOn))
	h.WaitForLog(strings.Replace(p.url, "common", "{tenantid}", 1))
	h.WaitForLog("your own tenant's ID")
}
