//go:build oidc

package web_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"assent/server"
	"assent/server/servertest"
	"assent/web"
)

// realProvider runs npm's oidc-provider on loopback, with its issuer at path and one account that has these claims.
func realProvider(t *testing.T, path string, claims jwt.MapClaims, inIDToken bool) *servertest.Host {
	t.Helper()
	if os.Getenv("OIDC_PROVIDER") == "" {
		t.Fatal("OIDC_PROVIDER is not set: run make test-oidc")
	}
	node := exec.CommandContext(t.Context(), "node", "testdata/oidc-provider.mjs")
	node.Stderr = t.Output()
	input, err := node.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	output, err := node.StdoutPipe()
	if err == nil {
		err = node.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Wait() })
	lines := bufio.NewScanner(output)
	if !lines.Scan() {
		t.Fatal("the provider did not start")
	}
	issuer := lines.Text() + path

	policy := strings.Replace(servertest.Policy, "reviewer: {", "reviewer: {email: checker@example.com, ", 1)
	h := servertest.New(t, servertest.WithPolicy(policy), func(c *server.Config) {
		c.OIDC = web.OIDC{Issuer: issuer, ClientID: "assent", ClientSecret: servertest.Secret}
	})
	h.Must(json.NewEncoder(input).Encode(struct {
		Issuer, Redirect, Secret string
		Claims                   jwt.MapClaims
		InIDToken                bool
	}{issuer, h.URL + singleSignOn + "/callback", servertest.Secret, claims, inIDToken}))
	if !lines.Scan() {
		t.Fatal("the provider did not take its settings")
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()
	return h
}

func TestSignInThroughARealProvider(t *testing.T) {
	t.Parallel()
	for _, verified := range []any{true, "true", false, "false", nil} {
		for _, inIDToken := range []bool{true, false} {
			t.Run(fmt.Sprintf("email_verified %#v, in the ID token %v", verified, inIDToken), func(t *testing.T) {
				t.Parallel()
				claims := jwt.MapClaims{"email": "checker@example.com", "email_verified": verified}
				if verified == nil {
					delete(claims, "email_verified")
				}
				wantSingleSignOn(t, realProvider(t, "", claims, inIDToken), fmt.Sprint(verified) == "true")
			})
		}
	}
}

func TestSignInThroughARealProviderWithEntrasClaims(t *testing.T) {
	t.Parallel()
	for _, c := range entraCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			wantSingleSignOn(t, realProvider(t, c.path(), c.claims(), true), c.admitted)
		})
	}
}
