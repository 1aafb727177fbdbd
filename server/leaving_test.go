package server_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
	"assent/server"
	"assent/server/servertest"
)

func approveOnTheWeb(h *servertest.Host, person string) {
	inbox, err := h.Approvals.People.Inbox(h.Ctx, person, 0)
	h.Must(err)
	_, err = h.Approvals.People.AnswerOnWeb(h.Ctx, approval.WebAnswer{Token: inbox.Cards[0].Token, By: h.Session(person), Approve: true, Grant: true})
	h.Must(err)
}

func TestUnenrollEndsEveryKindOfAccess(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPushGrant(), servertest.WithInbox())
	login := h.Login("developer")
	askToPush(h, "topic")
	approveOnTheWeb(h, "developer")
	halfApproved := askToPush(h, "main")
	approveOnTheWeb(h, "developer")

	_, err := h.Approvals.Operator.Unenroll(h.Ctx, "developer", "telegram:1")
	wantRefusal(t, err, "has no account telegram:1")
	ended, err := h.Approvals.Operator.Unenroll(h.Ctx, "developer", "")
	h.Must(err)
	if len(ended.Accounts) != 1 || len(ended.Logins) != 1 || len(ended.Grants) != 1 || ended.Sessions != 2 || !slices.Equal(ended.Failed, []string{halfApproved}) {
		t.Errorf("it lists %+v", ended)
	}
	if _, err := h.Identities.Authenticate(h.Ctx, login.ClientID, login.Secret); !errors.Is(err, identity.ErrUnauthorized) {
		t.Errorf("the login gave %v", err)
	}
	if got := h.Result(askToPush(h, "topic")).Outcome; got != client.Pending {
		t.Errorf("what the grant covered is %s", got)
	}
	h.WantOutcome(halfApproved, client.Failed, client.NoApprover)
}

func wantHealth(t *testing.T, h watched, path string, status int, text string) {
	t.Helper()
	if got, body := h.Visitor().Get(path); got != status || !strings.Contains(body, text) {
		t.Errorf("%s gave %d %s, want %d with %q", path, got, body, status, text)
	}
}

func TestSomeoneDeletedFromPeopleLosesAccessAlthoughTheFileIsRefused(t *testing.T) {
	whole := servertest.Policy + "auditors: [manager]\n"
	h := watch(t, servertest.WithPolicy(whole))
	login, browser := h.Login("reviewer"), h.Browser("reviewer")
	id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	card := h.Phone("reviewer").NextCard()
	h.save(strings.Replace(whole, "  reviewer: {telegram: 1002}\n", "", 1)) // they are still in two groups
	h.WaitForLog(notLoaded)

	card.Tap("Approve")
	if events := h.Events(id); slices.Contains(events, "approved") {
		t.Errorf("their answer counted: %v", events)
	}
	if _, err := h.Identities.Authenticate(h.Ctx, login.ClientID, login.Secret); !errors.Is(err, identity.ErrUnauthorized) {
		t.Errorf("their login gave %v", err)
	}
	if _, page := browser.Get("/web/inbox"); strings.Contains(page, "Sign out") {
		t.Error("their browser is signed in")
	}
	wantHealth(t, h, "/health/policy", http.StatusServiceUnavailable, "policy_refused")
	wantHealth(t, h, "/health/ready", http.StatusOK, "policy_refused")
	auditor := h.Browser("manager")
	if _, page := auditor.Get("/web/log"); !strings.Contains(page, "has been refused since") {
		t.Error("an auditor is not told")
	}
	if _, page := auditor.Get("/web/policy"); !strings.Contains(page, "unknown person") || !strings.Contains(page, "It leaves out reviewer") {
		t.Errorf("the policy's page does not say why:\n%s", page)
	}

	replica := h.Replica() // it has the old file
	if got := personOf(replica, "1002"); got != "" {
		t.Errorf("after another replica's start the account is %s's", got)
	}
	h.Must(replica.Close())

	h.save(whole) // it was a slip
	h.awaitLoad(whole)
	wantHealth(t, h, "/health/policy", http.StatusOK, "ok")
	if _, err := h.Identities.Authenticate(h.Ctx, login.ClientID, login.Secret); err != nil || personOf(h.Host, "1002") != "reviewer" {
		t.Errorf("their access did not come back: %v", err)
	}
	verifyLog(h.Host, audit.VerifyConfig{})
}

func TestNoTableHasAWebhooksURL(t *testing.T) {
	t.Parallel()
	const token = "T0KEN-IN-THE-URL"
	h := servertest.New(t)
	address := h.URL + "/" + token
	h.Restart(func(c *server.Config) {
		c.Policy = append(c.Policy, "webhooks: [{url: '"+address+"', secret_env: HOOK_SECRET, events: [voided]}]\n"...)
	})
	store, err := server.Open(h.Ctx, h.Config) // as any other replica reads it
	h.Must(err)
	defer store.Close()
	if p, err := store.Approvals.Policies.InForce(h.Ctx); err != nil || p.Webhooks()[0].URL != address {
		t.Fatalf("the policy in force has lost the address: %v", err)
	}
	var found bool
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT EXISTS (SELECT FROM policies WHERE position($1 IN text || coalesce(encrypted, '')) > 0)
		OR EXISTS (SELECT FROM audit_entries WHERE position($1 IN body) > 0)`, []byte(token)).Scan(&found))
	if found {
		t.Error("the database has the token")
	}
}
