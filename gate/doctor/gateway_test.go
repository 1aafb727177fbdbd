package doctor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"assent/gate/doctor"
)

// check runs the doctor against a gateway, and returns its findings as lines.
func check(t *testing.T, gateway http.Handler, format, path, withKey string) string {
	t.Helper()
	server := httptest.NewServer(gateway)
	defer server.Close()
	findings, err := doctor.Gateway{URL: server.URL + path, Model: model, Format: format, Key: withKey}.Check(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, f := range findings {
		if f.OK == (f.Fix != "") {
			t.Errorf("a failure, and only a failure, has a fix: %+v", f)
		}
		lines = append(lines, fmt.Sprintf("%t %s", f.OK, f.Text))
	}
	return strings.Join(lines, "\n")
}

const (
	oneIntact  = "true one tool call arrived intact\n"
	bothIntact = oneIntact + "true two streamed tool calls arrived intact"
	twoFailed  = oneIntact + "false two streamed tool calls: "
)

func eachFormat(t *testing.T, test func(t *testing.T, format string)) {
	t.Parallel()
	for _, format := range []string{"openai", "anthropic"} {
		t.Run(format, func(t *testing.T) { t.Parallel(); test(t, format) })
	}
}

func TestAGoodGatewayPassesHoweverItsAddressIsTyped(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		for _, path := range []string{"", "/", "/v1", "/v1/", paths[format]} {
			if got := check(t, gateway{format: format}, format, path, key); got != bothIntact {
				t.Errorf("at %q:\n%s", path, got)
			}
		}
		if got := check(t, gateway{format: format, newline: "\r\n"}, format, "", key); got != bothIntact {
			t.Errorf("with CRLF:\n%s", got)
		}
	})
}

func TestABrokenGatewayIsToldWhatItBreaks(t *testing.T) {
	second := func(change func(first, second *call)) func([]call) []call {
		return func(c []call) []call {
			if len(c) == 2 {
				change(&c[0], &c[1])
			}
			return c
		}
	}
	eachFormat(t, func(t *testing.T, format string) {
		for _, c := range []struct {
			want string
			gateway
		}{
			{"false one tool call: dropped: 0 of 1", gateway{mangle: func([]call) []call { return nil }}},
			{twoFailed + "dropped: 1 of 2", gateway{mangle: func(c []call) []call { return c[:1] }}},
			{twoFailed + "glued arguments", gateway{mangle: func(c []call) []call {
				return second(func(a, b *call) { a.arguments += b.arguments })(c)[:1]
			}}},
			{twoFailed + "shared index", gateway{mangle: second(func(a, b *call) { b.index = a.index })}},
			{twoFailed + "shared id", gateway{mangle: second(func(a, b *call) { b.id = a.id })}},
			{twoFailed + "missing id", gateway{mangle: second(func(_, b *call) { b.id = "" })}},
			{twoFailed + "missing index", gateway{mangle: second(func(_, b *call) { b.index = nil })}},
			{twoFailed + "truncated: a call's arguments", gateway{mangle: second(func(_, b *call) { b.arguments = b.arguments[:11] })}},
			{twoFailed + "altered: the calls contain", gateway{mangle: second(func(a, b *call) { b.arguments = a.arguments })}},
			{twoFailed + "altered: a call names", gateway{mangle: second(func(_, b *call) { b.name = "other" })}},
			{twoFailed + "truncated: the reply ended", gateway{eventsLost: 2}},
			{twoFailed + "not streamed", gateway{neverStreams: true}},
			{"false one tool call: truncated: the reply ran out", gateway{outOfTokens: true}},
		} {
			c.format = format
			if got := check(t, c.gateway, format, "", key); !strings.HasPrefix(got, c.want) {
				t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
			}
		}
	})
}

func TestAKeyThatTheGatewayEchoesIsNotShown(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		want := "false one tool call: the gateway answered 401 Unauthorized: unknown key [key]"
		if got := check(t, gateway{format: format}, format, "", "sk-wrong"); got != want {
			t.Errorf("got %s", got)
		}
	})
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the key went elsewhere") }))
	defer elsewhere.Close()
	if got := check(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect), "anthropic", "", key); !strings.Contains(got, "answered 307") {
		t.Errorf("got %s", got)
	}
}

func TestAPageThatIsNoAPIIsNamed(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		for _, body := range []string{"<html>Sign in</html>", "{}"} {
			page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
			if got := check(t, page, format, "", key); !strings.HasPrefix(got, "false one tool call: the reply is not in") {
				t.Errorf("got %s", got)
			}
		}
	})
}
