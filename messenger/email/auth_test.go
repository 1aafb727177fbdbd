package email_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"assent/messenger/email"
	"assent/server"
	"assent/server/servertest"
)

func (s *smtpServer) offer(mechanisms, working string) {
	s.locked(func() { s.offered, s.working = strings.Fields(mechanisms), working })
}

func (s *smtpServer) wantTried(t *testing.T, want string) {
	t.Helper()
	s.locked(func() {
		if got := strings.Join(s.tried, " "); got != want {
			t.Errorf("tried %q, want %q", got, want)
		}
	})
}

func TestEachOfferedMechanismIsTriedUntilOneWorks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ offered, working, tried string }{
		{"NTLM CRAM-MD5 PLAIN LOGIN", "PLAIN", "PLAIN PLAIN"},
		{"GSSAPI NTLM LOGIN", "LOGIN", "LOGIN LOGIN"},
		{"NTLM CRAM-MD5 PLAIN LOGIN", "CRAM-MD5", "PLAIN LOGIN CRAM-MD5 CRAM-MD5"},
	} {
		t.Run(c.working, func(t *testing.T) {
			t.Parallel()
			h, server := newHost(t)
			server.offer(c.offered, c.working)
			for range 2 {
				h.AskToPush("topic")
				server.next(h)
			}
			server.wantTried(t, c.tried)
		})
	}
}

func TestAServerThatTakesNoPasswordIsNamed(t *testing.T) {
	t.Parallel()
	h, server := newHost(t)
	server.offer("XOAUTH2", "XOAUTH2")
	h.AskToPush("topic")
	h.WaitForLog("XOAUTH2 goes with --mail-oauth-token-url")
	server.wantTried(t, "")
}

const clientSecret = "Q~client+secret/of-a-test"

// An issuer is a token endpoint. The mail server takes only its newest token.
type issuer struct {
	*smtpServer
	url    string
	issued atomic.Int64
}

func newIssuer(t *testing.T, lifeInSeconds int) *issuer {
	t.Helper()
	i := &issuer{smtpServer: newServer(t)}
	i.offer("LOGIN XOAUTH2", "XOAUTH2")
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.PostFormValue("grant_type") != "client_credentials" || r.PostFormValue("scope") != "https://outlook.office365.com/.default" ||
			r.PostFormValue("client_id") != "assent" || r.PostFormValue("client_secret") != clientSecret {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error": "invalid_client", "error_description": %q}`, r.PostFormValue("client_secret")+" in "+r.PostForm.Encode())
			return
		}
		token := fmt.Sprint("access-", i.issued.Add(1))
		i.locked(func() { i.token = token })
		fmt.Fprintf(w, `{"token_type": "Bearer", "access_token": %q, "expires_in": %d}`, token, lifeInSeconds)
	}))
	t.Cleanup(endpoint.Close)
	i.url = endpoint.URL
	return i
}

func (i *issuer) withSecret(secret string) servertest.Option {
	return func(c *server.Config) {
		i.as(nil)(c)
		c.Mail.OAuth = email.OAuth{TokenURL: i.url, ClientID: "assent", ClientSecret: secret}
	}
}

func TestATokenIsKeptUntilItIsAboutToExpire(t *testing.T) {
	t.Parallel()
	for life, want := range map[int]int64{3599: 1, 1: 3} {
		i := newIssuer(t, life)
		h := servertest.New(t, servertest.WithPolicy(policyText), servertest.WithoutBot(), i.withSecret(clientSecret))
		for range 3 {
			h.AskToPush("topic")
			i.next(h)
		}
		i.wantTried(t, "XOAUTH2 XOAUTH2 XOAUTH2")
		if got := i.issued.Load(); got != want {
			t.Errorf("three letters took %d tokens that last %d s, want %d", got, life, want)
		}
	}
}

func TestARefusedSecretOrTokenLosesNoLetterAndReachesNoLog(t *testing.T) {
	t.Parallel()
	i := newIssuer(t, 3599)
	h := servertest.New(t, servertest.WithPolicy(policyText), servertest.WithoutBot(), i.withSecret("a stale+secret"))
	h.AskToPush("topic")
	h.WaitForLog("invalid_client")
	h.Restart(i.withSecret(clientSecret))
	i.next(h)

	i.locked(func() { i.token = "revoked" })
	h.AskToPush("topic")
	i.next(h)
	wantText(t, h.Log(), "sign in with XOAUTH2")
	for _, secret := range []string{"stale", "access-1", base64.StdEncoding.EncodeToString([]byte("user=assent@"))} {
		if strings.Contains(h.Log(), secret) {
			t.Errorf("the log has %q", secret)
		}
	}
}

func TestBadOAuthSettingsAreNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ server, tokenURL, secret, want string }{
		{"smtp://localhost", "https://example.com/token", "", "go together"},
		{"smtp://localhost", "", "hunter2", "go together"},
		{"smtp://localhost", "http://example.com/token", "hunter2", "http is only for localhost"},
		{"smtp://u:hunter2@localhost", "https://example.com/token", "hunter2", "take the password out"},
	} {
		_, err := email.New(email.Config{ // which calls nobody
			URL: c.server, From: "assent@example.com", OAuth: email.OAuth{TokenURL: c.tokenURL, ClientID: "assent", ClientSecret: c.secret},
		})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}
