package approval_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
	"assent/server/servertest"
)

func invite(h *servertest.Host, person string) string {
	token, err := h.Identities.Invite(h.Ctx, person, time.Minute)
	h.Must(err)
	return token
}

func enrol(h *servertest.Host, person, account string) {
	_, err := h.Approvals.People.Enrol(h.Ctx, invite(h, person), telegram(account))
	h.Must(err)
}

func without(pairs ...string) servertest.Option {
	return servertest.WithPolicy(strings.NewReplacer(pairs...).Replace(servertest.Policy))
}

func TestEnrolmentWorksOnce(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	token := invite(h, "newcomer")
	_, err := h.Approvals.People.Enrol(h.Ctx, token, telegram("1001"))
	wantError(t, err, identity.ErrAccountTaken)
	for range 2 { // Telegram may repeat the press
		if a, err := h.Approvals.People.Enrol(h.Ctx, token, telegram("1005")); err != nil || a.Person != "newcomer" {
			t.Fatalf("enrolled %+v, with error %v", a, err)
		}
	}
	_, err = h.Approvals.People.Enrol(h.Ctx, token, telegram("666"))
	wantError(t, err, identity.ErrNoChallenge)
	if got := only(h.Entries(""), "enrolled"); len(got) != 5 || got[4].Actor != "person:newcomer" {
		t.Errorf("the log has %+v, want four pinned accounts and the newcomer's", got)
	}
}

func TestEnrolmentExpires(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	token, err := h.Identities.Invite(h.Ctx, "newcomer", time.Microsecond)
	h.Must(err)
	_, err = h.Approvals.People.Enrol(h.Ctx, token, telegram("1005"))
	wantError(t, err, identity.ErrNoChallenge)
}

func TestTwoAccountsOfOnePersonCountOnce(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	enrol(h, "reviewer", "1005")
	id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	first, second := h.Phone("reviewer").NextCard(), h.Phone("newcomer").NextCard()
	first.Tap("Approve")
	second.Tap("Approve")
	wantPending(t, h, id, "manager", "translator")
}

func TestUnenrolledAccountCannotAnswerEvenIfPinned(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("topic")
	card := h.Phone("developer").NextCard()
	_, err := h.Approvals.Operator.Unenroll(h.Ctx, "developer", "")
	h.Must(err)
	h.Restart()
	card.Tap("Approve")
	wantRefusal(t, h, id, "telegram:1001", rules.WrongAccount)
	wantPending(t, h, id, "developer")
}

func TestLeavingAGroupEndsEntitlement(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	card := h.Phone("reviewer").NextCard()
	h.Restart(without("everyone: [reviewer, ", "everyone: ["))
	card.Tap("Approve")
	wantRefusal(t, h, id, "person:reviewer", rules.WrongAccount)
	wantPending(t, h, id, "manager", "translator")
}

func TestPendingTransactionFailsWhenItsApproverIsReplaced(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.Ask(client.Request{ActionType: "lenient"}).TransactionID
	card := h.Phone("manager").NextCard()
	h.Restart(without("approvers: [manager]}", "approvers: [reviewer]}"))
	card.Closed()
	h.WantOutcome(id, client.Failed, client.NoApprover)
}

func TestRemovingAPersonEndsTheirAccountsAndCredentials(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	enrol(h, "newcomer", "1005")
	unused := invite(h, "newcomer")
	secret, err := h.Identities.AddSecret(h.Ctx, "scripts")
	h.Must(err)
	h.Restart(without("  newcomer: {}\n", "", "owner: newcomer", "owner: developer"))
	h.Restart(without()) // coming back restores nothing

	_, err = h.Identities.Authenticate(h.Ctx, "scripts", secret)
	wantError(t, err, identity.ErrUnauthorized)
	_, err = h.Approvals.People.Enrol(h.Ctx, unused, telegram("666"))
	wantError(t, err, identity.ErrNoChallenge)
	if a, err := h.Approvals.People.Reached(h.Ctx, telegram("1005")); err != nil || a.Person != "" {
		t.Errorf("the account is %+v, with error %v", a, err)
	}
	if got := only(h.Entries(""), "unenrolled", "credential_revoked"); len(got) != 2 || got[0].Reason != "person_removed" || got[1].Reason != "person_removed" {
		t.Errorf("the log has %+v", got)
	}
}

func TestRevokedSecretFromTheEnvironmentStaysRevokedUntilItChanges(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Must(h.Identities.Revoke(h.Ctx, "agent"))
	h.Restart()
	_, err := h.Identities.Authenticate(h.Ctx, "agent", servertest.Secret)
	wantError(t, err, identity.ErrUnauthorized)

	h.Config.Secret = func(string) (string, error) { return "another", nil }
	h.Restart()
	_, err = h.Identities.Authenticate(h.Ctx, "agent", "another")
	h.Must(err)
	_, err = h.Identities.Authenticate(h.Ctx, "robot", servertest.Secret)
	wantError(t, err, identity.ErrUnauthorized)
}

func TestUnsetVariableOpensNothing(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Config.Secret = func(string) (string, error) { return "", nil }
	h.Restart()
	for _, secret := range []string{"", servertest.Secret} {
		_, err := h.Identities.Authenticate(h.Ctx, "agent", secret)
		wantError(t, err, identity.ErrUnauthorized)
	}
}

func TestDatabaseHoldsNoSecret(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	added, err := h.Identities.AddSecret(h.Ctx, "scripts")
	h.Must(err)
	_, link, _ := strings.Cut(h.Ask(spend("1")).ChannelEntry.URL, "start=")
	secrets := []string{added, link, invite(h, "newcomer"), servertest.Secret}

	var dump string
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT string_agg(query_to_xml(format('SELECT t::text FROM %I t', tablename), false, false, '')::text, '')
		FROM pg_tables WHERE schemaname = 'public'`).Scan(&dump))
	for i, text := range append(secrets, "policy_text") { // the last shows that the search finds what is there
		found := strings.Contains(dump, text) || strings.Contains(dump, fmt.Sprintf("%x", text))
		if found != (i == len(secrets)) {
			t.Errorf("%q is in the database: %v", text, found)
		}
	}
}

func TestRenamingAStepDoesNotKeepItsOldApprover(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.Ask(client.Request{ActionType: "lenient"}).TransactionID
	h.Restart(without("{name: manager, approvers: [manager]}", "{name: review, approvers: [reviewer]}"))
	h.WantOutcome(id, client.Failed, client.NoApprover)
}

func TestRemovedPersonsApprovalNoLongerCounts(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	h.Phone("reviewer").NextCard().Tap("Approve")
	card := h.Phone("manager").NextCard()
	h.Restart(without("everyone: [reviewer, ", "everyone: ["))
	card.Tap("Approve")
	h.WantOutcome(id, client.Failed, client.NoApprover)
}

func TestStaleFileDoesNotUndoAPolicy(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	old := approval.PolicyFile{Text: []byte(servertest.Policy), Saved: time.Now()}
	h.Restart(without("everyone: [reviewer, ", "everyone: ["))
	if err := h.Approvals.Policies.Load(h.Ctx, old); err == nil || !strings.Contains(err.Error(), "was replaced") {
		t.Fatalf("loading the stale file gave %v", err)
	}
	old.Saved = time.Now()
	h.Must(h.Approvals.Policies.Load(h.Ctx, old))
}

func TestUnenrollingVoidsUnusedLinks(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	token := invite(h, "newcomer")
	_, err := h.Approvals.Operator.Unenroll(h.Ctx, "newcomer", "")
	h.Must(err)
	_, err = h.Approvals.People.Enrol(h.Ctx, token, telegram("1005"))
	wantError(t, err, identity.ErrNoChallenge)
	if len(only(h.Entries(""), "links_voided")) != 1 {
		t.Errorf("the log has %v", h.Events(""))
	}
}
