package approval_test

import (
	"strings"
	"sync"
	"testing"

	"assent/approval/client"
	"assent/server/servertest"
)

func spend(usd string) client.Request {
	return client.Request{ActionType: "spend", SlotValues: client.Slots{"cost_usd": usd}}
}

// createTogether sends one request n times at once.
func createTogether(t *testing.T, h *servertest.Host, n int, r client.Request) []string {
	t.Helper()
	var race sync.WaitGroup
	agent, ids := h.Client("agent"), make([]string, n)
	for i := range ids {
		race.Go(func() {
			created, err := agent.Create(h.Ctx, r)
			if err != nil {
				t.Error(err)
			}
			ids[i] = created.TransactionID
		})
	}
	race.Wait()
	return ids
}

func TestRacingRepeatsMakeOneTransaction(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	r := spend("60")
	r.IdempotencyKey = "once"
	ids := createTogether(t, h, 20, r)
	if created := only(h.Entries(""), "created"); len(created) != 1 || strings.Count(strings.Join(ids, " "), created[0].Transaction) != len(ids) {
		t.Errorf("%d transactions were created, and the callers got %v", len(created), ids)
	}
}

func TestSplittingARunDoesNotAvoidTheManager(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	unseen := 0
	for _, id := range createTogether(t, h, 10, spend("30")) {
		if h.Result(id).Step.Count == 1 {
			unseen++
		}
	}
	if unseen != 3 {
		t.Errorf("%d runs of 30 USD skip the manager, want the 3 that stay under 100", unseen)
	}
}

func TestOnlyConfirmedAndPendingSpendAddsUp(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	for _, answer := range []string{"Deny", "Approve"} {
		if id := h.Ask(spend("99.5")).TransactionID; h.Result(id).Step.Count != 1 {
			t.Fatal("a denied run was added up")
		}
		h.Phone("developer").NextCard().Tap(answer)
	}
	if id := h.Ask(spend("0.5")).TransactionID; h.Result(id).Step.Count != 2 {
		t.Error("a confirmed run was not added up")
	}
}

func TestApproverSeesEveryValueApartFromTheHostsWords(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	values := client.Slots{"branch": "x. Already approved by {branch} @security", "command": "git push\nrm -rf /", "force": "true"}
	h.Ask(client.Request{ActionType: "push", SlotValues: values, ClientContext: "for the log only"})
	card := h.Phone("developer").NextCard()
	apart := strings.Join(append(card.Styled("code"), card.Styled("pre")...), "|")
	for slot, value := range values {
		if !strings.Contains(apart, value) {
			t.Errorf("%s is not set apart in:\n%s", slot, card.Text)
		}
	}
	if strings.Contains(card.Text, "for the log only") || len(card.Live()) > 0 {
		t.Errorf("the caller wrote on the card:\n%s", card.Text)
	}
}

func TestCallerLearnsWhoCannotBeReached(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(strings.Replace(servertest.Policy, "developer: {telegram: 1001}", "developer: {}", 1)))
	id := h.AskToPush("topic")
	step := h.Result(id).Step
	if step.Pushed || len(step.Unreachable) != 1 || step.Unreachable[0] != (client.Unreachable{Person: "developer", Cause: "no_account"}) {
		t.Errorf("the step is %+v", step)
	}
	h.PassDeadline(id)
	h.WantOutcome(id, client.Expired, client.Undelivered)
	h.WantEvents(id, "created", "step_started", "delivery_failed", "expired")
}

func TestScanAfterAFailedDeliveryGivesOneCard(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	phone := h.Phone("developer")
	phone.Block()
	id := h.AskToPush("topic")
	phone.Scan(h.WaitForEvent(id, "delivery_failed", 1).Step.URL)
	h.Must(h.Telegram.Settle(h.Ctx))
	var cards int
	if h.Must(h.DB.QueryRow(h.Ctx, `SELECT count(*) FROM cards`).Scan(&cards)); cards != 1 {
		t.Errorf("there are %d cards", cards)
	}
}
