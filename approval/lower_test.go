package approval_test

import (
	"maps"
	"testing"

	"assent/approval/client"
	"assent/approval/rules"
	"assent/server/servertest"
)

func lowerTo(t *testing.T, h *servertest.Host, a rules.Answer, amount string, want rules.AnswerStatus) {
	t.Helper()
	a.LowerTo = amount
	if got, err := h.Approvals.People.Answer(h.Ctx, a); err != nil || got.Status != want {
		t.Fatalf("lowering to %q gives %q (error: %v), want %q", amount, got.Status, err, want)
	}
}

func TestOnlyTheLoweredValueIsApprovedAndNoStepIsDropped(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	id := h.AskToRun("6250")
	manager := answerOf(t, h, "1003", "manager", true)
	manager.Grant = true
	for _, amount := range []string{"6250", "7000", "0", "-5", "1e2", "2,000", "much"} {
		lowerTo(t, h, manager, amount, rules.NotLower)
	}
	lowerTo(t, h, manager, "20.00", rules.Counted)
	lowerTo(t, h, manager, "20", rules.Repeated)
	lowerTo(t, h, manager, "10", rules.StepOver)
	wantPending(t, h, id, "reviewer")
	h.Phone("reviewer").WaitForText("Cost in USD: 20, not 6250. Lowered by Engineering manager.")
	reviewer := answerOf(t, h, "1002", "reviewer", true)
	reviewer.Grant = true
	lowerTo(t, h, reviewer, "6251", rules.NotLower)
	lowerTo(t, h, reviewer, "21", rules.Counted) // which covers 20

	result, want := h.WantOutcome(id, client.Confirmed, ""), client.Changes{"cost_usd": {Asked: "6250", Approved: "20"}}
	if receipt := receiptOf(h, result); !maps.Equal(result.Changes, want) || !maps.Equal(receipt.Changes, want) || receipt.SlotValues["cost_usd"] != "20" {
		t.Errorf("the result is %+v, and the receipt %+v", result, receipt)
	}
	for _, amount := range []string{"6250", "19"} {
		wantProblem(t, h.Client("agent").Consume(h.Ctx, id, useOfRun(amount)), "binding_mismatch", "")
	}
	h.Must(h.Client("agent").Consume(h.Ctx, id, useOfRun("20.0")))

	h.WantOutcome(h.AskToRun("29"), client.Confirmed, "") // the sum has 20, not 6250
	wantPending(t, h, h.AskToRun("6250"), "manager")      // and no grant began
	wantLogFaults(t, h, map[string][]string{
		"does not let \"cost_usd\" be lowered": {", adjust: lower", ""},
		"not lower":                            {`"approved":"20"`, `"approved":"7000"`},
		"not for the value":                    {`"event":"lowered"`, `"event":"other"`},
	})
}

func TestACallerThatAcceptsNoChangesGetsAllOrNothing(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	r := servertest.Run("500")
	r.AcceptChanges, r.IdempotencyKey = false, "once"
	id := h.Ask(r).TransactionID
	lowerTo(t, h, answerOf(t, h, "1003", "manager", true), "100", rules.NotLower)
	wantRefusal(t, h, id, "person:manager", rules.NotLower)
	wantPending(t, h, id, "manager")

	r.AcceptChanges = true
	_, err := h.Client("agent").Create(h.Ctx, r)
	wantProblem(t, err, "idempotency_key_conflict", "")
}

func TestAQuorumApprovesTheLowestNumberThatAnyOfThemGave(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam("approvers: [manager]", "approvers: [manager, security]\n        quorum: 2"))
	id := h.AskToRun("900")
	manager, security := answerOf(t, h, "1003", "manager", true), answerOf(t, h, "1013", "security", true)
	lowerTo(t, h, manager, "", rules.Counted)
	lowerTo(t, h, manager, "300", rules.Counted) // on second thoughts
	wantPending(t, h, id, "security")
	lowerTo(t, h, security, "300", rules.Counted)
	if result := h.WantOutcome(id, client.Confirmed, ""); result.Changes["cost_usd"].Approved != "300" || len(receiptOf(h, result).Approvers) != 2 {
		t.Errorf("the result is %+v", result)
	}
	lowerTo(t, h, manager, "100", rules.Ended)
}
