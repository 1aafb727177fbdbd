package server_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
	"assent/audit"
	"assent/messenger/telegram/telegramsim"
	"assent/server"
	"assent/server/servertest"
)

// alter is what someone does who can write to the database, but lacks the key file.
func alter(h *servertest.Host, sql string, args ...any) {
	tag, err := h.DB.Exec(h.Ctx, sql, args...)
	if h.Must(err); tag.RowsAffected() == 0 {
		h.Must(errors.New("no row was changed by " + sql))
	}
}

// wantReported checks that the host's log, the audit log and audit verify all name an altered table.
func wantReported(t *testing.T, h *servertest.Host, table string) {
	t.Helper()
	h.WaitForLog("table=" + table)
	for !slices.ContainsFunc(h.Entries(""), func(e audit.Entry) bool { return e.Event == "row_rejected" && e.Reason == table }) {
		h.Must(h.Ctx.Err())
	}
	wantFault(t, h, "")
}

func wantFault(t *testing.T, h *servertest.Host, text string) {
	t.Helper()
	_ = h.Audit.Seal(h.Ctx) // where it refuses, Verify says why
	_, err := h.Verify(h.Ctx, audit.VerifyConfig{}, approval.NewLogCheck())
	if fault, ok := errors.AsType[audit.Fault](err); !ok || !strings.Contains(string(fault), text) {
		t.Errorf("verify gave %v, want a fault with %q", err, text)
	}
}

func TestAnAlteredTransactionFails(t *testing.T) {
	t.Parallel()
	for name, set := range map[string]string{
		"a step removed":          `terms = terms #- '{steps,1}'`,
		"a value changed":         `terms = jsonb_set(terms, '{values,branch}', '"topic"')`,
		"the outcome set":         `outcome = 'confirmed', ended_at = now(), progress = progress || jsonb_build_object('outcome', 'confirmed', 'ended_at', now())`,
		"a step skipped":          `progress = jsonb_set(progress, '{step}', '1')`,
		"the deadline put off":    `expires_at = expires_at + '1 day'`,
		"its MAC removed":         `mac = NULL`,
		"no longer a transaction": `terms = '[]', progress = '7'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := servertest.New(t)
			id := askToPush(h, "main")
			card := h.Phone("developer").NextCard()
			h.WaitForEvent(id, "delivered", 1)
			alter(h, `UPDATE transactions SET `+set)

			card.Tap("Approve")
			if r := h.WantOutcome(id, client.Failed, client.Tampered); r.Receipt != "" {
				t.Error("it has a receipt")
			}
			wantCode(t, h.Client("agent").Consume(h.Ctx, id, pushTo("main")), "not_confirmed")
			if events := h.Events(id); slices.Contains(events, "approved") {
				t.Errorf("the answer counted: %v", events)
			}
			wantReported(t, h, "transactions")
		})
	}
}

func TestAUsedApprovalCannotBeMadeUnused(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := approvedPush(h, "topic", "Approve")
	h.Must(h.Client("agent").Consume(h.Ctx, id, pushTo("topic")))
	alter(h, `UPDATE transactions SET progress = progress - 'consumed_at'`)
	wantCode(t, h.Client("agent").Consume(h.Ctx, id, pushTo("topic")), "not_confirmed")
}

func TestACardCannotBeMovedToAnotherTransaction(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	harmless := askToPush(h, "topic")
	card := h.Phone("developer").NextCard()
	h.WaitForEvent(harmless, "delivered", 1)
	harmful := askToPush(h, "release")
	alter(h, `UPDATE cards SET transaction_id = $2 WHERE transaction_id = $1`, harmless, harmful)

	card.Tap("Approve")
	if got := h.Result(harmful).Outcome; got != client.Pending {
		t.Errorf("the other transaction is %s", got)
	}
	wantReported(t, h, "cards")
}

func TestAnAccountCannotBeGivenToSomeoneElse(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{
		"a planted account": `INSERT INTO accounts (channel, id, person, pinned, mac) SELECT 'telegram', '666', 'manager', false, mac FROM accounts WHERE id = '1003'`,
		"an edited account": `UPDATE accounts SET id = '666' WHERE id = '1003'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := servertest.New(t)
			alter(h, sql)
			created := h.Ask(client.Request{ActionType: "lenient"})
			h.Must(h.Phone("stranger").Open(created.ChannelEntry.URL))
			m := h.Phone("stranger").WaitFor("a card", func(m telegramsim.Message) bool { return strings.Contains(m.Text, "Go ahead?") })
			if _, canPress := m.Button("Approve"); canPress {
				_, err := h.Phone("stranger").Tap(h.Ctx, m, "Approve")
				h.Must(err)
			}
			if got := h.Result(created.TransactionID).Outcome; got != client.Pending {
				t.Errorf("the transaction is %s", got)
			}
			wantReported(t, h, "accounts")
		})
	}
}

func TestEndedAccessCannotBeRevivedByAnEdit(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	useAndEnd(h, approvedPush(h, "topic", "Approve"))
	alter(h, `UPDATE accounts SET active = true WHERE person = 'manager'`)
	alter(h, `UPDATE credentials SET revoked_at = NULL WHERE client = 'robot'`)
	wantEnded(t, h, "1003", "robot")
	wantReported(t, h, "credentials")

	h.Restart() // loading the policy does not vouch for them
	wantEnded(t, h, "1003", "robot")
	alter(h, `DELETE FROM accounts WHERE person = 'manager'`)
	alter(h, `DELETE FROM credentials WHERE client = 'robot'`)
	h.Restart() // nor take them for new
	wantEnded(t, h, "1003", "robot")
}

// wantEnded checks that a Telegram account is nobody's, and that a client's secret is refused.
func wantEnded(t *testing.T, h *servertest.Host, account, clientID string) {
	t.Helper()
	if person := personOf(h, account); person != "" {
		t.Errorf("account %s answers for %s", account, person)
	}
	if _, err := h.Identities.Authenticate(h.Ctx, clientID, servertest.Secret); !errors.Is(err, identity.ErrUnauthorized) {
		t.Errorf("the secret of %s gave %v", clientID, err)
	}
}

func personOf(h *servertest.Host, account string) string {
	a, err := h.Identities.Identify(h.Ctx, h.DB, identity.Account{Channel: "telegram", ID: account})
	h.Must(err)
	return a.Person
}

func TestSessionsAndLinksCannotBeMadeSomeoneElses(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	browser, link := h.Browser("developer"), h.SignInLink("developer")
	invitation, err := h.Identities.Invite(h.Ctx, "newcomer", time.Hour)
	h.Must(err)
	alter(h, `UPDATE sessions SET person = 'manager'`)
	alter(h, `UPDATE challenges SET person = 'manager'`)

	if _, page := browser.Get("/web/inbox"); strings.Contains(page, "Sign out") {
		t.Error("the browser is signed in")
	}
	if status, _ := h.Visitor().SignIn(link); status != http.StatusGone {
		t.Errorf("the sign-in link gave %d", status)
	}
	if _, err := h.Approvals.People.Enrol(h.Ctx, invitation, identity.Account{Channel: "telegram", ID: "1005"}); !errors.Is(err, identity.ErrNoChallenge) {
		t.Errorf("the invitation gave %v", err)
	}
	wantReported(t, h, "sessions")
	wantReported(t, h, "challenges")
}

func TestLinksCannotBePointedElsewhere(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	alter(h, `UPDATE public_url SET url = 'https://elsewhere.example'`)
	alter(h, `UPDATE channels SET link_prefix = 'https://elsewhere.example/'`)
	if link, err := h.Host.SignInLink(h.Ctx, "manager", "", time.Hour); err == nil {
		t.Errorf("a sign-in link was made: %s", link)
	}
	if invitation, err := h.Invite(h.Ctx, "newcomer", time.Hour); err == nil {
		t.Errorf("an invitation was made: %v", invitation.Links)
	}
}

func TestARevokedGrantCannotBeRevivedByAnEdit(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPushGrant())
	approvedPush(h, "topic", "Approve for 30 min")
	grants, err := h.Approvals.People.Grants(h.Ctx, "developer")
	h.Must(err)
	_, err = h.Approvals.People.RevokeGrant(h.Ctx, grants[0].ID, rules.WebAccount("developer"))
	h.Must(err)
	alter(h, `UPDATE grants SET ended = false`)
	if got := h.Result(askToPush(h, "topic")).Outcome; got != client.Pending {
		t.Errorf("a push is %s", got)
	}
	wantReported(t, h, "grants")
}

func TestAnEditCannotLowerASum(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	spend := client.Request{ActionType: "spend", SlotValues: client.Slots{"cost_usd": "90"}}
	id := h.Ask(spend).TransactionID
	h.Phone("developer").NextCard().Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	alter(h, `UPDATE transactions SET terms = jsonb_set(terms, '{values,cost_usd}', '"0"')`)
	if created, err := h.Client("agent").Create(h.Ctx, spend); err == nil {
		t.Errorf("a request was taken, with the step %+v", h.Result(created.TransactionID).Step)
	}
	wantReported(t, h, "transactions")
}

func TestOnlyTheHostsOwnPolicyComesIntoForce(t *testing.T) {
	t.Parallel()
	lax := edited("matches: [main]", "matches: [trunk]")
	h := servertest.New(t, servertest.WithPolicy(lax))
	h.Restart(servertest.WithPolicy(servertest.Policy))
	wantTwoSteps := func() {
		t.Helper()
		if step := h.Result(askToPush(h, "main")).Step; step.Count != 2 {
			t.Errorf("a push to main has %d steps", step.Count)
		}
	}
	alter(h, `DELETE FROM policies WHERE id = 2`)
	wantTwoSteps()

	alter(h, `INSERT INTO policies (id, text, hash, mac) SELECT 3, text, hash, mac FROM policies`)
	if _, err := h.Client("agent").Create(h.Ctx, client.Request{ActionType: "deploy"}); err == nil {
		t.Error("a request was taken under a planted policy")
	}
	wantReported(t, h, "policies")
	h.Restart()
	wantTwoSteps()
}

func TestRowsAreNotSignedAgainOnRequest(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Must(h.Close())
	store, err := server.Open(h.Ctx, h.Config)
	h.Must(err)
	_, err = store.DB.Exec(h.Ctx, `UPDATE accounts SET id = '666', mac = NULL WHERE id = '1003'; DELETE FROM history`)
	h.Must(errors.Join(err, store.Close()))

	_, err = server.Open(h.Ctx, h.Config)
	wantRefusal(t, err, "signed them before")
	recovered, err := server.Void(h.Ctx, h.Config)
	if h.Must(err); !slices.Contains(recovered.Unconfirmed, identity.Access{Name: "telegram:666", Person: "manager"}) {
		t.Errorf("only this waits for the operator: %v", recovered.Unconfirmed)
	}
}

// Rewrite stands for an edit that was made before rows had MACs.
func TestVerifyChecksEachConfirmationAgainstItsPolicy(t *testing.T) {
	t.Parallel()
	spend := client.Request{ActionType: "spend", SlotValues: client.Slots{"cost_usd": "60"}}
	for name, test := range map[string]struct {
		ask   func(h *servertest.Host) string
		fault string
	}{
		"a step": {func(h *servertest.Host) string { return askToPush(h, "main") }, `step "team" of its policy got 0 of 1`},
		"a step that a sum called for": {func(h *servertest.Host) string {
			h.Ask(spend)
			h.Phone("developer").NextCard().Tap("Approve")
			return h.Ask(spend).TransactionID
		}, `step "manager" of its policy got 0 of 1`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := servertest.New(t)
			id := test.ask(h)
			verifyLog(h, audit.VerifyConfig{})
			h.Rewrite("transactions", `terms = terms #- '{steps,1}' WHERE id = $1`, id)
			h.Phone("developer").NextCard().Tap("Approve")
			h.WantOutcome(id, client.Confirmed, "")
			wantFault(t, h, test.fault)

			var export strings.Builder
			h.Must(h.Audit.ExportJSONL(h.Ctx, &export, audit.Filter{}))
			_, err := audit.VerifyExport(strings.NewReader(export.String()), h.Audit.PublicKey(), audit.VerifyConfig{Check: approval.NewLogCheck().Add})
			wantRefusal(t, err, test.fault)
		})
	}
}

func TestVerifyFindsAnApprovalThatAnOlderRowLetBeUsedTwice(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := approvedPush(h, "topic", "Approve")
	h.Must(h.Client("agent").Consume(h.Ctx, id, pushTo("topic")))
	h.Rewrite("transactions", `progress = progress - 'consumed_at'`)
	wantFault(t, h, "its row does not say so")
	h.Must(h.Client("agent").Consume(h.Ctx, id, pushTo("topic")))
	wantFault(t, h, "consumed more than once")
}
