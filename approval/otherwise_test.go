package approval_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/audit"
	"assent/server/servertest"
)

func receiptOf(h *servertest.Host, r client.Result) client.Receipt {
	var claims struct {
		jwt.RegisteredClaims
		client.Receipt
	}
	_, _, err := jwt.NewParser().ParseUnverified(r.Receipt, &claims)
	h.Must(err)
	return claims.Receipt
}

func useOfRun(usd string) client.Use {
	return client.Use{ActionType: "run", SlotValues: client.Slots{"cost_usd": usd}}
}

// wantLogFaults checks that the log and the evidence of each confirmation verify, and that the log would not with each edit, by the fault that it would have.
func wantLogFaults(t *testing.T, h *servertest.Host, edits map[string][]string) {
	t.Helper()
	h.Must(h.Audit.Seal(h.Ctx))
	_, err := h.Verify(h.Ctx, audit.VerifyConfig{}, approval.NewLogCheck())
	h.Must(err)
	for _, e := range only(h.Entries(""), "confirmed") {
		var evidence bytes.Buffer
		h.Must(h.Audit.ExportEvidence(h.Ctx, &evidence, e.Transaction, h.Result(e.Transaction).Receipt))
		_, err := audit.VerifyExport(&evidence, h.Audit.PublicKey(), audit.VerifyConfig{})
		h.Must(err)
	}
	for want, oldAndNew := range edits {
		check, edit := approval.NewLogCheck(), strings.NewReplacer(oldAndNew...)
		err := h.Audit.Each(h.Ctx, audit.Filter{}, func(e audit.Stored) error { return check.Add([]byte(edit.Replace(string(e.Text)))) })
		if !errors.As(err, new(audit.Fault)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", oldAndNew, err, want)
		}
	}
}

func TestASmallRequestIsConfirmedByThePolicyAndNamesNobody(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	id := h.AskToRun("49.99")
	result := h.WantOutcome(id, client.Confirmed, "")
	if receipt := receiptOf(h, result); !result.ByPolicy || !receipt.ByPolicy || receipt.Approvers == nil || len(receipt.Approvers) > 0 {
		t.Errorf("the result is %+v, and the receipt %+v", result, receipt)
	}
	_, err := h.Approvals.Clients.Exchange(h.Ctx, identity.Credential{Client: "agent"}, id)
	wantProblem(t, err, "invalid_grant", "no approver to name")
	h.Must(h.Client("agent").Consume(h.Ctx, id, useOfRun("49.99")))
	wantProblem(t, h.Client("agent").Consume(h.Ctx, id, useOfRun("49.99")), "already_consumed", "")
	h.WantEvents(id, "created", "allowed", "confirmed", "consumed")
	wantLogFaults(t, h, map[string][]string{
		"nobody approved it":     {"otherwise: confirm", "otherwise: refuse"},
		`step "budget" of its p`: {"49.99", "50"},
	})
}

func TestSmallRequestsMadeTogetherStillMeetTheManager(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	confirmed := 0
	for _, id := range createTogether(t, h, 20, servertest.Run("12")) {
		if h.Result(id).Outcome == client.Confirmed {
			confirmed++
		} else {
			wantPending(t, h, id, "manager")
		}
	}
	if confirmed != 4 {
		t.Errorf("%d runs of 12 USD were confirmed, want the 4 that stay under 50", confirmed)
	}
	wantLogFaults(t, h, map[string][]string{`step "budget" of its p`: {`"12"`, `"13"`}})
}

func TestThePolicyConfirmsNothingUnlessItSaysSoAndNoAccountIsExpected(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	expecting := servertest.Run("1")
	expecting.ExpectedIdentities = map[string]string{"channel_user_id": "1003"}
	_, err := h.Client("agent").Create(h.Ctx, expecting)
	wantProblem(t, err, "chain_unsatisfiable", "expected_identities")

	h.Restart(servertest.WithTeam("otherwise: confirm", ""))
	_, err = h.Client("agent").Create(h.Ctx, servertest.Run("1"))
	wantProblem(t, err, "chain_unsatisfiable", "otherwise: confirm")
}

func TestThePolicyConfirmsOnlySoManyRequestsInASumsPeriod(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	h.AskToRun("0")
	_, err := h.DB.Exec(h.Ctx, `INSERT INTO transactions (id, client, action, requester, created_at, expires_at, terms, progress, outcome, ended_at)
		SELECT 'copy' || n, client, action, requester, created_at, expires_at, terms, progress, outcome, ended_at FROM transactions, generate_series(2, 5000) n`)
	h.Must(errors.Join(err, h.Rows.Adopt(h.Ctx, h.DB)))
	_, err = h.Client("agent").Create(h.Ctx, servertest.Run("0"))
	wantProblem(t, err, "rate_limited", "Ask for more at a time")
	wantPending(t, h, h.AskToRun("50"), "manager")
}
