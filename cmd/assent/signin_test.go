package main

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestSigninLinkKnowsTheHostsAddress(t *testing.T) {
	m := newTeam(t)
	serving := m.serve()
	link := m.assent("signin-link", "reviewer").exits(0, "works once").stdout.await(`^(http\S+)\n$`)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if page, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(page), "Sign in as reviewer?") {
		t.Errorf("the link gave %s, %v", page, err)
	}

	m.assent("signin-link", "nobody").exits(2, `no person "nobody"`)
	m.assent("signin-link", "reviewer", "--ttl", "25h").exits(2, "between 1s and 24h")
	serving.signal(os.Interrupt).exits(0)
	m.assent("signin-link", "reviewer").exits(0, "No host is running")
}

func TestServeChecksTheProvidersFlags(t *testing.T) {
	m := newTeam(t)
	m.assent("serve", "--oidc-client-id", "assent").exits(2, "go together")
	for _, issuer := range []string{"sso.invalid", "http://sso.invalid", "https://sso.invalid/.well-known/openid-configuration"} {
		m.assent("serve", "--oidc-client-id", "assent", "--oidc-issuer", issuer).exits(2, "should look like")
	}
}
