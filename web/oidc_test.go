package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"assent/server/servertest"
)

const singleSignOn = "/web/signin/oidc"

func TestProviderSignsInThePersonWithThatEmail(t *testing.T) {
	t.Parallel()
	h, p := hostWithProvider(t, false)
	for _, user := range []providerUser{{claims: verified("cHECKER@Example.COM")}, {userInfo: verified("checker@example.com")}} {
		p.user.Store(&user)
		b := h.Visitor()
		start := singleSignOn + "?next=%2Fweb%2Finbox"
		sees(t, 200, `href="`+start+`"`)(b.Get("/web/inbox"))
		sees(t, 200, `class="who">reviewer`)(b.Get(start))
		if b.URL.Path != "/web/inbox" {
			t.Errorf("ended at %s", b.URL)
		}
	}
	wantSessionsAudited(t, h, "signed_in reviewer oidc", "signed_in reviewer oidc")

	_, err := h.Approvals.Operator.Unenroll(h.Ctx, "reviewer", "")
	h.Must(err)
	sees(t, 403, "Nobody here is registered")(h.Visitor().Get(singleSignOn))
}

func TestProvidersWordIsChecked(t *testing.T) {
	t.Parallel()
	h, p := hostWithProvider(t, false)
	with := func(claim string, value any) jwt.MapClaims {
		claims := verified("checker@example.com")
		claims[claim] = value
		return claims
	}
	for _, c := range []struct {
		user         providerUser
		status       int
		page, logged string
	}{
		{providerUser{claims: with("email_verified", false)}, 403, "not verified", ""},
		{providerUser{claims: with("email_verified", nil)}, 403, "not verified", ""},
		{providerUser{userInfo: with("email_verified", false)}, 403, "not verified", ""},
		{providerUser{claims: verified("<b>@example.com")}, 403, "registered as &lt;b&gt;@example.com", ""},
		{providerUser{claims: verified("chec\u212Aer@example.com")}, 403, "Nobody here", ""},
		{providerUser{declines: true}, 403, "did not sign you in", "access_denied"},
		{providerUser{claims: with("nonce", "another")}, 502, "failed", "for another sign-in"},
		{providerUser{claims: with("aud", "another")}, 502, "failed", "expected audience"},
		{providerUser{claims: with("iss", "https://elsewhere.invalid")}, 502, "failed", "different provider"},
		{providerUser{claims: with("exp", 1)}, 502, "failed", "expired"},
		{providerUser{claims: verified("checker@example.com"), forged: true}, 502, "failed", "signature"},
		{providerUser{userInfo: with("sub", "2")}, 502, "failed", "UserInfo"},
	} {
		p.user.Store(&c.user)
		b := h.Visitor()
		sees(t, c.status, c.page)(b.Get(singleSignOn))
		wantSignedOut(t, b)
		if !strings.Contains(h.Log(), c.logged) {
			t.Errorf("the log lacks %q", c.logged)
		}
	}
	wantSessionsAudited(t, h)
}

// callbackOf goes to the provider, and stops short of coming back.
func callbackOf(b *servertest.Browser) (address string) {
	b.Client.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		if address = r.URL.String(); strings.HasSuffix(r.URL.Path, "/callback") {
			return http.ErrUseLastResponse
		}
		return nil
	}
	b.Get(singleSignOn)
	b.Client.CheckRedirect = nil
	return address
}

func TestProvidersAnswerWorksOnlyInTheBrowserThatAsked(t *testing.T) {
	t.Parallel()
	h, p := hostWithProvider(t, false)
	p.user.Store(&providerUser{claims: verified("checker@example.com")})
	own, other := h.Visitor(), h.Visitor()
	callback := callbackOf(own)
	sees(t, 403, "did not start in this browser")(other.Get(callback))
	othersCallback := callbackOf(other)
	sees(t, 403, "did not start in this browser")(other.Get(callback))

	code, _, _ := strings.Cut(callbackOf(h.Visitor()), "&state=")
	_, state, _ := strings.Cut(othersCallback, "&state=")
	sees(t, 502)(other.Get(code + "&state=" + state))
	wantSignedOut(t, other)

	sees(t, 200, `class="who">reviewer`)(own.Get(callback))
	sees(t, 403)(own.Get(callback))
}

func TestProvidersOutageStopsOnlySingleSignOn(t *testing.T) {
	t.Parallel()
	h, p := hostWithProvider(t, true)
	p.user.Store(&providerUser{claims: verified("checker@example.com")})
	b := h.Visitor()
	sees(t, 502, "use a link")(b.Get(singleSignOn))
	wantSignedIn(t, h.Browser("developer"), "developer")
	p.down.Store(false)
	sees(t, 200, `class="who">reviewer`)(b.Get(singleSignOn))
}

func TestAnEmailIsNoMessengerAccount(t *testing.T) {
	t.Parallel()
	h, _ := hostWithProvider(t, false)
	if people, err := h.Unenrolled(h.Ctx); err != nil || !slices.Equal(people, []string{"newcomer"}) {
		t.Errorf("still to enrol: %q, %v", people, err)
	}
}

func TestAPasskeyDoesNotSignInPastTheProvider(t *testing.T) {
	t.Parallel()
	h, _ := hostWithProvider(t, false)
	key, b := h.Browser("reviewer").AddPasskey(nil), h.Visitor()
	shows(t, b, "/web/signin", http.StatusOK, "!Use a passkey")
	sees(t, http.StatusNotFound)(b.Post(signInPage, b.Sign(signInPage, nil, key, nil)))
}
