package teams_test

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"assent/approval/client"
	"assent/messenger/teams/teamssim"
)

// elsewhere returns the address of a server that nothing may call.
func elsewhere(t *testing.T) string {
	var calls atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	t.Cleanup(func() {
		if other.Close(); calls.Load() > 0 {
			t.Error("the bot called another server")
		}
	})
	return other.URL + "/"
}

func TestOnlyAPressThatTeamsVouchesForCounts(t *testing.T) {
	t.Parallel()
	o, other := newOffice(t).start(), elsewhere(t)
	id := o.AskToPush("fix")
	card := o.see("Push fix?")
	ownKey, err := rsa.GenerateKey(rand.Reader, 2048)
	o.Must(err)

	// A forgery spoils one part of a good request, and returns its Authorization header.
	type forgery func(teamssim.Object, *jwt.Token) string
	claim := func(key string, value any) forgery {
		return func(_ teamssim.Object, token *jwt.Token) string {
			if token.Claims.(jwt.MapClaims)[key] = value; value == nil {
				delete(token.Claims.(jwt.MapClaims), key)
			}
			return teamssim.Sign(token)
		}
	}
	field := func(key string, value any) forgery {
		return func(a teamssim.Object, token *jwt.Token) string {
			a[key] = value
			return teamssim.Sign(token)
		}
	}
	signedWith := func(method jwt.SigningMethod, key any) forgery {
		return func(_ teamssim.Object, token *jwt.Token) string {
			token.Method, token.Header["alg"] = method, method.Alg()
			signed, err := token.SignedString(key)
			o.Must(err)
			return "Bearer " + signed
		}
	}
	for name, forge := range map[string]forgery{
		"no token":           func(teamssim.Object, *jwt.Token) string { return "" },
		"no signature":       signedWith(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType),
		"another key":        signedWith(jwt.SigningMethodRS256, ownKey),
		"a shared secret":    signedWith(jwt.SigningMethodHS256, []byte(teamssim.AppSecret)),
		"another issuer":     claim("iss", "https://sts.windows.net/"+teamssim.Tenant+"/"),
		"another bot":        claim("aud", developerID),
		"no audience":        claim("aud", nil),
		"expired":            claim("exp", time.Now().Add(-6*time.Minute).Unix()),
		"no expiry":          claim("exp", nil),
		"not yet valid":      claim("nbf", time.Now().Add(time.Hour).Unix()),
		"no signed address":  claim("serviceurl", nil),
		"an unsigned path":   field("serviceUrl", o.sim.ServiceURL),
		"an unsigned host":   field("serviceUrl", other),
		"another channel":    field("channelId", "directline"),
		"another tenant":     field("channelData", teamssim.Object{"tenant": teamssim.Object{"id": developerID}}),
		"no tenant":          field("channelData", nil),
		"an outsider's chat": field("conversation", teamssim.Object{"id": "a:1", "conversationType": "personal", "tenantId": developerID}),
		"a signed other host": func(a teamssim.Object, _ *jwt.Token) string {
			a["serviceUrl"] = other
			return teamssim.Sign(o.sim.Token(other))
		},
		"Web Chat's key": func(_ teamssim.Object, token *jwt.Token) string {
			token.Header["kid"] = teamssim.WebChatKey
			return teamssim.Sign(token)
		},
	} {
		press := o.pressing(card, "Approve")
		if status, _, err := o.sim.Post(press, forge(press, o.sim.Token(o.sim.RegionalURL))); err != nil || status != http.StatusForbidden {
			t.Errorf("with %s, the answer is %d, %v", name, status, err)
		}
	}
	o.wantPending(id)

	o.deliver(o.pressing(card, "Approve"))
	o.WantOutcome(id, client.Confirmed, "")
	o.see("Approved by developer")
	if calls := o.sim.Calls(); !strings.HasPrefix(calls[0].Path, "/teams/") || !strings.HasPrefix(calls[len(calls)-1].Path, "/emea/") {
		t.Errorf("want the configured address first, and then the verified one: %v", calls)
	}
}

func TestSignedRequestsThatAreNoAnswerChangeNothing(t *testing.T) {
	t.Parallel()
	o := newOffice(t).start()
	id := o.AskToPush("fix")
	card := o.see("Push fix?")
	for _, c := range []struct {
		name   string
		change func(teamssim.Object)
		want   int
	}{
		{"a refresh", func(a teamssim.Object) { a["value"].(teamssim.Object)["trigger"] = "automatic" }, http.StatusNotImplemented},
		{"another invoke", func(a teamssim.Object) { a["name"] = "task/fetch" }, http.StatusNotImplemented},
		{"an anonymous visitor", func(a teamssim.Object) { a["from"] = teamssim.Object{"id": developerID} }, http.StatusNotImplemented},
		{"a value of another shape", func(a teamssim.Object) { a["value"] = []int{1} }, http.StatusNotImplemented},
		{"an event", func(a teamssim.Object) { a["type"] = "conversationUpdate" }, http.StatusOK},
		{"too large", func(a teamssim.Object) { a["text"] = strings.Repeat("x", 1<<20) }, http.StatusBadRequest},
	} {
		press := o.pressing(card, "Approve")
		c.change(press)
		if status, _, err := o.sim.Post(press, teamssim.Sign(o.sim.Token(o.sim.RegionalURL))); err != nil || status != c.want {
			t.Errorf("%s: the answer is %d, %v; want %d", c.name, status, err, c.want)
		}
	}
	o.wantPending(id)
}

func TestNewKeyIsFetchedButNotForEveryUnknownOne(t *testing.T) {
	t.Parallel()
	o := newOffice(t).start()
	withdrawn := teamssim.Sign(o.sim.Token(o.sim.RegionalURL))
	o.sim.RotateKey()
	o.deliver(o.developer.Typing("/help"))
	o.see("registered as developer")
	for range 5 {
		if status, _, err := o.sim.Post(o.developer.Typing("/help"), withdrawn); err != nil || status != http.StatusForbidden {
			t.Fatalf("with a withdrawn key, the answer is %d, %v", status, err)
		}
	}
	if got := o.sim.KeyFetches(); got != 2 {
		t.Errorf("the keys were fetched %d times, want at the start and for the new one", got)
	}
}
