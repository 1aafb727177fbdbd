package approval_test

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"assent/approval/client"
	"assent/server/servertest"
)

func wantProblem(t *testing.T, err error, code, detail string) {
	t.Helper()
	if p, ok := errors.AsType[*client.Problem](err); !ok || p.Code != code || !strings.Contains(p.Detail, detail) {
		t.Fatalf("got %v, want %s that mentions %q", err, code, detail)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

var topic = client.Use{ActionType: "push", SlotValues: client.Slots{"branch": "topic"}, Binding: "abc"}

func askTopic(h *servertest.Host) string {
	return h.Ask(client.Request{ActionType: topic.ActionType, SlotValues: topic.SlotValues, Binding: topic.Binding}).TransactionID
}

func TestOnlyWhatWasApprovedIsConsumed(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent, id := h.Client("agent"), askTopic(h)
	wantProblem(t, agent.Consume(h.Ctx, id, topic), "not_confirmed", "pending")
	h.Phone("developer").NextCard().Tap("Approve")

	for _, other := range []client.Use{
		{ActionType: "push", SlotValues: topic.SlotValues},
		{ActionType: "push", SlotValues: topic.SlotValues, Binding: "abd"},
		{ActionType: "push", SlotValues: client.Slots{"branch": "main"}, Binding: "abc"},
		{ActionType: "push", SlotValues: client.Slots{"branch": "topic", "force": "true"}, Binding: "abc"},
		{ActionType: "push", SlotValues: client.Slots{"branch": "topic", "undeclared": "x"}, Binding: "abc"},
		{ActionType: "deploy", Binding: "abc"},
	} {
		wantProblem(t, agent.Consume(h.Ctx, id, other), "binding_mismatch", "")
	}
	wantProblem(t, h.Client("robot").Consume(h.Ctx, id, topic), "transaction_not_found", "")
	h.Must(agent.Consume(h.Ctx, id, topic))
}

func TestRacingConsumersGetOneUse(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent, id := h.Client("agent"), askTopic(h)
	h.Phone("developer").NextCard().Tap("Approve")
	var (
		race sync.WaitGroup
		uses atomic.Int32
	)
	for range 20 {
		race.Go(func() {
			if agent.Consume(h.Ctx, id, topic) == nil {
				uses.Add(1)
			}
		})
	}
	race.Wait()
	if logged := len(only(h.Entries(id), "consumed")); uses.Load() != 1 || logged != 1 {
		t.Errorf("it was used %d times and logged %d times", uses.Load(), logged)
	}
}

// backdate moves one of a transaction's stored times into the past.
func backdate(h *servertest.Host, id, field, by string) {
	h.Rewrite("transactions", `progress = progress || jsonb_build_object($2::text, now() - $3::text::interval) WHERE id = $1`, id, field, by)
}

func TestConsumeKeyRepeatsOnlyForAMinute(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent, id, use := h.Client("agent"), askTopic(h), topic
	h.Phone("developer").NextCard().Tap("Approve")
	use.Key = "the same"
	h.Must(agent.Consume(h.Ctx, id, use))
	h.Must(agent.Consume(h.Ctx, id, use))
	backdate(h, id, "consumed_at", "61s")
	wantProblem(t, agent.Consume(h.Ctx, id, use), "already_consumed", "")
}

func TestApprovalGoesStale(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := askTopic(h)
	h.Phone("developer").NextCard().Tap("Approve")
	backdate(h, id, "ended_at", "16m")
	wantProblem(t, h.Client("agent").Consume(h.Ctx, id, topic), "approval_stale", "15m")
}

func TestAResultSaysWhenItsConfirmationIsBeyondUse(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	confirm := func() string {
		id := askTopic(h)
		h.Phone("developer").NextCard().Tap("Approve")
		if r := h.WantOutcome(id, client.Confirmed, ""); r.Unusable || r.Receipt == "" {
			t.Fatalf("a fresh confirmation reads %+v", r)
		}
		return id
	}
	used := confirm()
	h.Must(h.Client("agent").Consume(h.Ctx, used, topic))
	if r := h.Result(used); !r.Unusable || r.Receipt == "" {
		t.Errorf("a consumed confirmation reads %+v", r)
	}

	voided := confirm()
	_, err := h.Approvals.Operator.Void(h.Ctx, client.Restored)
	h.Must(err)
	receipt, err := h.Approvals.Operator.Receipt(h.Ctx, voided)
	h.Must(err)
	if r := h.Result(voided); r.Outcome != client.Failed || *r.Reason != client.Restored || r.Receipt != "" || receipt != "" {
		t.Errorf("a voided confirmation reads %+v, and the page has the receipt %q", r, receipt)
	}
}
