package api_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/server/servertest"
)

// These tests make the calls of Veriqa's sample clients, and read what those read.

func importedHost(t *testing.T) *servertest.Host {
	t.Helper()
	settings, err := os.ReadFile("../../approval/policy/testdata/veriqa.json")
	if err != nil {
		t.Fatal(err)
	}
	imported, _, err := policy.Import(settings)
	if err != nil {
		t.Fatal(err)
	}
	return servertest.New(t, servertest.WithPolicy(string(imported)))
}

// approveByQR has a person scan the reply's picture and approve, and returns the result.
func (c caller) approveByQR(person string, created client.Confirmation) client.Result {
	c.t.Helper()
	if got := c.result(created.TransactionID).Outcome; got != client.Pending {
		c.t.Fatalf("before any answer the outcome is %s", got)
	}
	c.h.Phone(person).Scan(scanEntry(c.t, created.ChannelEntry)).Tap("Approve")
	return c.result(created.TransactionID)
}

// approver exchanges a transaction, and returns one claim of its id_token, which must be a string.
func (c caller) approver(id, claim string) string {
	c.t.Helper()
	value, ok := claimsOf(c.t, decode[tokens](c.exchange(id).want(http.StatusOK)).IDToken)[claim].(string)
	if !ok {
		c.t.Fatalf("the id_token has no string %s", claim)
	}
	return value
}

func wantConfirmed(t *testing.T, r client.Result, matchedType string) {
	t.Helper()
	var matched string
	if r.MatchedType != nil {
		matched = *r.MatchedType
	}
	if r.Outcome != client.Confirmed || matched != matchedType {
		t.Fatalf("got %s with matched_type %q, want confirmed with %q", r.Outcome, matched, matchedType)
	}
}

func TestVeriqaClaudeCodePluginEnrolsTwoPeopleAndRunsItsOwnChain(t *testing.T) {
	t.Parallel()
	h := importedHost(t)
	chain := []string{"developer", "manager"}
	accounts := map[string]string{}
	for _, person := range chain {
		plugin := signIn(t, h, "claude-code")
		created := plugin.create(fmt.Sprintf(`{"action_type":"agent-approver-enroll","slot_values":{"name":%q,"project":"shop"},"ttl_seconds":300}`, person))
		wantConfirmed(t, plugin.approveByQR(person, created), "")
		accounts[person] = plugin.approver(created.TransactionID, "channel_user_id")
	}
	for _, person := range chain {
		plugin := signIn(t, h, "claude-code")
		created := plugin.create(fmt.Sprintf(`{"action_type":"agent-costly-run",
			"slot_values":{"run":"backfill","input_mtok":"1000","output_mtok":"50","cost_usd":"6250","approver":%q},
			"ttl_seconds":300,"expected_identities":{"channel_user_id":%q},"allowed_channel_types":["telegram"]}`, person, accounts[person]))
		if want := person + ", may backfill spend 6250 USD?"; created.Question != want {
			t.Errorf("asked %q, want %q", created.Question, want)
		}
		wantConfirmed(t, plugin.approveByQR(person, created), "channel_user_id")
	}
}

func TestVeriqaAgentQuickstartLearnsWhoApprovedARefund(t *testing.T) {
	t.Parallel()
	agent := signIn(t, importedHost(t), "support-agent")
	created := agent.create(`{"action_type":"approve-refund","slot_values":{"amount":"89.00 EUR","order":"A-7","reason":""},
		"idempotency_key":"` + strings.Repeat("9f", 16) + `"}`)
	if want := "Refund 89.00 EUR on order A-7?"; created.Question != want {
		t.Errorf("asked %q, want %q", created.Question, want)
	}
	wantConfirmed(t, agent.approveByQR("stranger", created), "")
	if sub := agent.approver(created.TransactionID, "sub"); sub != "telegram:666" {
		t.Errorf("approved by %q, want telegram:666", sub)
	}
}

func TestVeriqaStepUpQuickstartIsConfirmedOnlyByTheOwner(t *testing.T) {
	t.Parallel()
	app := signIn(t, importedHost(t), "sample-app")
	const deletion = `{"action_type":"delete-project","slot_values":{"project":"Old drafts","documents":"12"}%s}`
	first := app.create(fmt.Sprintf(deletion, ""))
	wantConfirmed(t, app.approveByQR("developer", first), "")
	stepUp := fmt.Sprintf(deletion, fmt.Sprintf(`,"expected_identities":{"telegram_user_id":%q}`, app.approver(first.TransactionID, "channel_user_id")))

	wantConfirmed(t, app.approveByQR("developer", app.create(stepUp)), "telegram_user_id")
	if r := app.approveByQR("stranger", app.create(stepUp)); r.Outcome != client.Declined || r.MatchedType != nil {
		t.Errorf("a stranger's approval gave %s, want declined with no matched_type", r.Outcome)
	}
}
