package web_test

import (
	"net/url"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/gate/login"
	"assent/server/servertest"
)

func logInWithNoMessenger(t *testing.T, confirm func(*servertest.Host, client.LoginAttempt)) (login.Login, error) {
	t.Helper()
	policy := strings.Replace(servertest.Policy, "    max_ttl: 1h\n", "    channels: [web]\n", 1)
	h := servertest.New(t, servertest.WithPolicy(policy), servertest.WithoutBot())
	l, _, err := login.Login{URL: h.URL}.Obtain(h.Ctx, "<b>laptop", login.Login{}, func(a client.LoginAttempt) { confirm(h, a) })
	return l, err
}

func TestSignedInPersonConfirmsAMachinesLogin(t *testing.T) {
	t.Parallel()
	yes := url.Values{"answer": {"confirm"}}
	var page func() (int, string)
	l, err := logInWithNoMessenger(t, func(h *servertest.Host, a client.LoginAttempt) {
		visitor, manager, developer := h.Visitor(), h.Browser("manager"), h.Browser("developer")
		sees(t, 200, "<h1>Sign in</h1>", "reload this page")(visitor.Get(a.Link))
		sees(t, 403, "signed out")(visitor.Post(a.Link, yes))
		sees(t, 403, "cannot log a machine in")(manager.Get(a.Link))
		sees(t, 403, "cannot log a machine in")(manager.Post(a.Link, yes))

		sees(t, 200, "Log a machine in as developer?", "&lt;b&gt;laptop", a.UserCode)(developer.Get(a.Link))
		sees(t, 400, "no answer")(developer.Post(a.Link, nil))
		sees(t, 200, "has yet to collect")(developer.Post(a.Link, yes))
		page = func() (int, string) { return developer.Get(a.Link) }
		sees(t, 410, "already answered")(h.Browser("reviewer").Post(a.Link, yes))
		wantSignedOut(t, visitor)
	})
	if err != nil || l.Person != "developer" {
		t.Fatalf("logged in as %q: %v", l.Person, err)
	}
	sees(t, 200, "may now ask as developer")(page())
}

func TestRefusedMachineGetsNoCredential(t *testing.T) {
	t.Parallel()
	l, err := logInWithNoMessenger(t, func(h *servertest.Host, a client.LoginAttempt) {
		developer := h.Browser("developer")
		sees(t, 200, "gets no credential")(developer.Post(a.Link, url.Values{"answer": {"refuse"}}))
		sees(t, 410)(developer.Post(a.Link, url.Values{"answer": {"confirm"}}))
	})
	if err == nil || l.Secret != "" {
		t.Fatalf("logged in as %q", l.Person)
	}
}
