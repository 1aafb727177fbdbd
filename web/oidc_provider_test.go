package web_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"

	"assent/server"
	"assent/server/servertest"
	"assent/web"
)

var providerKey, forgersKey = sync.OnceValue(newRSAKey), sync.OnceValue(newRSAKey)

func newRSAKey() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
}

// A provider speaks OpenID Connect to one client. It insists on the registered redirect, state,
// nonce, PKCE and the client's secret, and takes each code once.
type provider struct {
	url, redirect string
	down          atomic.Bool
	user          atomic.Pointer[providerUser]
	codes         sync.Map // to the query that asked for each
}

// A providerUser is whoever is signed in at the provider.
type providerUser struct {
	claims   jwt.MapClaims // over the usual ones of an ID token
	userInfo jwt.MapClaims
	forged   bool
	declines bool
}

func verified(email string) jwt.MapClaims {
	return jwt.MapClaims{"email": email, "email_verified": true}
}

func hostWithProvider(t *testing.T, down bool) (*servertest.Host, *provider) {
	t.Helper()
	return hostWithProviderAt(t, "", down)
}

func hostWithProviderAt(t *testing.T, path string, down bool) (*servertest.Host, *provider) {
	t.Helper()
	p := &provider{}
	p.down.Store(down)
	site := httptest.NewServer(http.StripPrefix(path, p))
	t.Cleanup(site.Close)
	p.url = site.URL + path
	policy := strings.NewReplacer("reviewer: {", "reviewer: {email: Checker@example.com, ", "newcomer: {", "newcomer: {email: new@example.com")
	h := servertest.New(t, servertest.WithPolicy(policy.Replace(servertest.Policy)), func(c *server.Config) {
		c.OIDC = web.OIDC{Issuer: p.url, ClientID: "assent", ClientSecret: servertest.Secret}
	})
	p.redirect = h.URL + "/web/signin/oidc/callback"
	return h, p
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var reply jwt.MapClaims
	switch route := r.Method + " " + r.URL.Path; {
	case p.down.Load():
	case route == "GET /.well-known/openid-configuration":
		reply = jwt.MapClaims{
			"issuer": strings.Replace(p.url, "/common/", "/{tenantid}/", 1), // as Entra publishes it

			"authorization_endpoint": p.url + "/authorize", "token_endpoint": p.url + "/token",
			"userinfo_endpoint": p.url + "/userinfo", "jwks_uri": p.url + "/keys", "id_token_signing_alg_values_supported": []string{"RS256"},
		}
	case route == "GET /keys":
		n := base64.RawURLEncoding.EncodeToString(providerKey().N.Bytes())
		reply = jwt.MapClaims{"keys": []map[string]string{{"kty": "RSA", "use": "sig", "n": n, "e": "AQAB"}}}
	case route == "GET /authorize" && p.validRequest(r.URL.Query()):
		http.Redirect(w, r, p.authorize(r.URL.Query()), http.StatusFound)
		return
	case route == "POST /token":
		reply = p.exchange(r)
	case route == "GET /userinfo" && r.Header.Get("Authorization") == "Bearer access":
		reply = jwt.MapClaims{"sub": "1"}
		maps.Copy(reply, p.user.Load().userInfo)
	}
	w.Header().Set("Content-Type", "application/json")
	if reply == nil {
		w.WriteHeader(http.StatusBadRequest)
		reply = jwt.MapClaims{"error": "invalid_request"}
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (p *provider) validRequest(q url.Values) bool {
	scopes := strings.Fields(q.Get("scope"))
	return q.Get("client_id") == "assent" && q.Get("redirect_uri") == p.redirect && q.Get("response_type") == "code" &&
		slices.Contains(scopes, "openid") && slices.Contains(scopes, "email") &&
		q.Get("state") != "" && q.Get("nonce") != "" && q.Get("code_challenge_method") == "S256"
}

func (p *provider) authorize(q url.Values) string {
	back := url.Values{"state": {q.Get("state")}, "error": {"access_denied"}}
	if !p.user.Load().declines {
		back.Del("error")
		back.Set("code", rand.Text())
		p.codes.Store(back.Get("code"), q)
	}
	return p.redirect + "?" + back.Encode()
}

func (p *provider) exchange(r *http.Request) jwt.MapClaims {
	id, secret, _ := r.BasicAuth()
	stored, known := p.codes.LoadAndDelete(r.PostFormValue("code"))
	asked, _ := stored.(url.Values)
	if !known || id != "assent" || secret != url.QueryEscape(servertest.Secret) ||
		r.PostFormValue("grant_type") != "authorization_code" || r.PostFormValue("redirect_uri") != p.redirect ||
		oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != asked.Get("code_challenge") {
		return nil
	}
	user, key := p.user.Load(), providerKey
	if user.forged {
		key = forgersKey
	}
	claims := jwt.MapClaims{"iss": p.url, "sub": "1", "aud": "assent", "nonce": asked.Get("nonce"), "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, user.claims)
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key())
	if err != nil {
		return nil
	}
	return jwt.MapClaims{"access_token": "access", "token_type": "Bearer", "id_token": token}
}
