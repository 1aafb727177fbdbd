package api_test

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"assent/server"
	"assent/server/servertest"
)

// claimsOf reads a JWT without checking it, as Veriqa's samples do.
func claimsOf(t *testing.T, token string) jwt.MapClaims {
	t.Helper()
	claims := jwt.MapClaims{}
	if _, _, err := jwt.NewParser().ParseUnverified(token, claims); err != nil {
		t.Fatal(err)
	}
	return claims
}

func TestStockOAuthClientGetsAWorkingToken(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	for _, style := range []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams} {
		cfg := clientcredentials.Config{ClientID: "agent", ClientSecret: servertest.Secret, TokenURL: h.URL + "/connect/token", AuthStyle: style}
		token, err := cfg.Token(h.Ctx)
		h.Must(err)
		if token.TokenType != "Bearer" || time.Until(token.Expiry).Round(time.Hour) != time.Hour {
			t.Errorf("got a %q token until %v", token.TokenType, token.Expiry)
		}
		caller{t: t, h: h, token: token.AccessToken}.create(pushTopic)
	}
}

func TestStockOIDCClientVerifiesTheLastApprover(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("main")
	h.Phone("developer").NextCard().Tap("Approve")
	h.Phone("reviewer").NextCard().Tap("Approve")
	raw := decode[tokens](signIn(t, h, "agent").exchange(id).want(http.StatusOK)).IDToken

	provider, err := oidc.NewProvider(h.Ctx, h.URL)
	h.Must(err)
	token, err := provider.Verifier(&oidc.Config{ClientID: "agent"}).Verify(h.Ctx, raw)
	h.Must(err)
	var claims struct {
		Channel     string   `json:"channel_type"`
		Account     string   `json:"channel_user_id"`
		Transaction string   `json:"transaction_id"`
		AuthTime    int64    `json:"auth_time"`
		Methods     []string `json:"amr"`
	}
	h.Must(token.Claims(&claims))
	if token.Subject != "telegram:1002" || claims.Channel != "telegram" || claims.Account != "1002" ||
		claims.Transaction != id || claims.AuthTime == 0 || len(claims.Methods) != 1 {
		t.Errorf("got %s with %+v, want the reviewer", token.Subject, claims)
	}
	if _, err := provider.Verifier(&oidc.Config{ClientID: "robot"}).Verify(h.Ctx, raw); err == nil {
		t.Error("the id_token passed as another client's")
	}
}

func TestOnlyItsOwnClientExchangesAConfirmationAndOnlyOnce(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	denied := h.AskToPush("other")
	agent.exchange(denied).wantError(400, "invalid_grant")
	h.Phone("developer").NextCard().Tap("Deny")
	agent.exchange(denied).wantError(400, "invalid_grant")
	agent.exchange("unknown\x00").wantError(400, "invalid_grant")

	id := approvedPush(h)
	signIn(t, h, "robot").exchange(id).wantError(400, "invalid_grant")
	agent.grant(url.Values{"grant_type": {confirmationGrant}, "transaction_id": {id}, "scope": {"channel"}}).wantError(400, "invalid_scope")
	agent.exchange(id).want(http.StatusOK)
	agent.exchange(id).wantError(400, "invalid_grant")
}

func TestBadTokenRequestGetsAnOAuthError(t *testing.T) {
	t.Parallel()
	nobody := caller{t: t, h: servertest.New(t)}
	agent := "client_id=agent&client_secret=" + url.QueryEscape(servertest.Secret)
	for _, bad := range []struct {
		form   string
		status int
		code   string
	}{
		{"grant_type=client_credentials", 401, "invalid_client"},
		{"grant_type=client_credentials&client_id=agent&client_secret=wrong", 401, "invalid_client"},
		{"grant_type=client_credentials&client_id=scripts&client_secret=", 401, "invalid_client"},
		{"grant_type=client_credentials&client_id=%00%ff&client_secret=x", 401, "invalid_client"},
		{agent, 400, "invalid_request"},
		{agent + "&grant_type=password", 400, "unsupported_grant_type"},
		{agent + "&scope=openid&grant_type=" + confirmationGrant, 400, "invalid_request"},
		{`{"grant_type": "client_credentials"}`, 400, "invalid_request"},
		{"grant_type=%zz", 400, "invalid_request"},
		{strings.Repeat("x", 257<<10), 413, "request_too_large"},
	} {
		nobody.post("/connect/token", bad.form).wantError(bad.status, bad.code)
	}
	nobody.post("/connect/token?"+agent, "grant_type=client_credentials").wantError(401, "invalid_client")

	unescaped := nobody.request(http.MethodPost, "/connect/token", "grant_type=client_credentials")
	unescaped.SetBasicAuth("agent", servertest.Secret)
	nobody.send(unescaped).wantError(401, "invalid_client", "%2B")
}

func TestNothingButALiveAccessTokenOpensTheAPI(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	id := approvedPush(h)
	exchanged := decode[tokens](agent.exchange(id).want(http.StatusOK))
	claims := claimsOf(t, agent.token)
	lapsed := maps.Clone(claims)
	lapsed["exp"] = time.Now().Add(-time.Second).Unix()
	signed := func(token string, err error) string {
		h.Must(err)
		return token
	}
	unsigned := jwt.NewWithClaims(jwt.SigningMethodNone, claims)
	unsigned.Header["typ"], unsigned.Header["kid"] = "at+jwt", h.Keys.Public()[0].ID

	agent.with(signed(h.Keys.Sign("at+jwt", claims))).result(id)
	for name, token := range map[string]string{
		"no token":                    "",
		"the receipt":                 agent.result(id).Receipt,
		"the id_token":                exchanged.IDToken,
		"the exchange's access token": exchanged.AccessToken,
		"another kind of token":       signed(h.Keys.Sign("JWT", claims)),
		"an expired token":            signed(h.Keys.Sign("at+jwt", lapsed)),
		"an unsigned token":           signed(unsigned.SignedString(jwt.UnsafeAllowNoneSignatureType)),
		"another host's token":        signed(servertest.New(t).Keys.Sign("at+jwt", claims)),
	} {
		t.Log(name)
		agent.with(token).get(route(id, "result")).wantError(401, "unauthorized")
	}

	t.Log("a token that expires after it has been accepted")
	pending := h.AskToPush("another")
	lapsed["exp"] = time.Now().Add(4 * time.Second).Unix()
	brief := agent.with(signed(h.Keys.Sign("at+jwt", lapsed)))
	brief.get(route(pending, "result?wait=4")).want(http.StatusOK)
	brief.get(route(id, "result")).wantError(401, "unauthorized")
}

func TestRevocationEndsTokensAtOnce(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent, robot := signIn(t, h, "agent"), signIn(t, h, "robot")
	id := h.AskToPush("topic")
	h.Must(h.Identities.Revoke(h.Ctx, "agent"))

	agent.get(route(id, "result")).wantError(401, "unauthorized", "revoked")
	agent.post(createPath, pushTopic).wantError(401, "unauthorized")
	agent.grant(url.Values{"grant_type": {"client_credentials"}}).wantError(401, "invalid_client")
	robot.create(`{"action_type": "lenient"}`)

	h.Restart(func(c *server.Config) { c.Secret = func(string) (string, error) { return "a new secret for all", nil } })
	agent.get(route(id, "result")).wantError(401, "unauthorized")
}
