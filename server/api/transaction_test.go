package api_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/audit"
	"assent/server/servertest"
)

func use(branch, key string) string {
	return fmt.Sprintf(`{"action_type": "push", "slot_values": {"branch": %q}, "key": %q}`, branch, key)
}

func TestApprovalIsConsumedOnceForWhatWasApproved(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	id := h.AskToPush("topic")
	consume := route(id, "consume")
	agent.post(consume, use("topic", "first")).wantError(409, "not_confirmed")

	h.Phone("developer").NextCard().Tap("Approve")
	agent.post(consume, use("topic", "")).wantError(400, "request_malformed", "key")
	agent.post(consume, use("main", "first")).wantError(409, "binding_mismatch")
	agent.post(consume, use("topic", "first")).want(http.StatusOK)
	agent.post(consume, use("topic", "first")).want(http.StatusOK)
	agent.post(consume, use("topic", "second")).wantError(409, "already_consumed")
}

func TestApprovalFromLongAgoIsStale(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	id := approvedPush(h)
	h.Rewrite("transactions", `progress = jsonb_set(progress, '{ended_at}', to_jsonb(now() - interval '16 minutes'))`)
	agent.post(route(id, "consume"), use("topic", "k")).wantError(409, "approval_stale")
	agent.exchange(id).wantError(400, "invalid_grant")
}

func TestAnotherClientsTransactionDoesNotExist(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	robot := signIn(t, h, "robot")
	theirs := h.AskToPush("topic")
	for _, id := range []string{theirs, strings.Repeat("0", 43), "%00", "%ff", strings.Repeat("x", 5000)} {
		robot.get(route(id, "result?wait=60")).wantError(404, "transaction_not_found")
		robot.get(route(id, "qr.png")).wantError(404, "transaction_not_found")
		robot.post(route(id, "cancel"), "").wantError(404, "transaction_not_found")
		robot.post(route(id, "consume"), use("topic", "k")).wantError(404, "transaction_not_found")
	}
	if got := h.Result(theirs).Outcome; got != client.Pending {
		t.Errorf("the transaction is %s, want pending", got)
	}
}

func TestCancelEndsOnlyWhatIsPending(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	confirmed, pending := approvedPush(h), h.AskToPush("other")
	for id, want := range map[string]client.Outcome{confirmed: client.Confirmed, pending: client.Failed} {
		for range 2 {
			if result, err := h.Client("agent").Cancel(h.Ctx, id); err != nil || result.Outcome != want {
				t.Errorf("got %q, %v; want %s", result.Outcome, err, want)
			}
		}
	}
	h.WantOutcome(pending, client.Failed, client.Cancelled)
}

func TestGetAndHeadChangeNothing(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	confirmed, pending := approvedPush(h), h.AskToPush("other")
	h.WaitForEvent(pending, "delivered", 1)
	before := stored(h)
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		for _, id := range []string{confirmed, pending} {
			agent.send(agent.request(method, route(id, "result"), "")).want(http.StatusOK)
			agent.send(agent.request(method, route(id, "cancel"), "")).want(http.StatusMethodNotAllowed)
			agent.send(agent.request(method, route(id, "consume"), use("topic", "k"))).want(http.StatusMethodNotAllowed)
		}
		agent.send(agent.request(method, route(pending, "qr.png"), "")).want(http.StatusOK)
		agent.send(agent.request(method, createPath, pushTopic)).want(http.StatusMethodNotAllowed)
	}
	if after := stored(h); after != before {
		t.Errorf("reading left %d rows", after-before)
	}
}

func TestLongPollEndsWithNewsOrWhenItsTimeIsUp(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	id := h.AskToPush("main")
	seen := h.WaitForEvent(id, "delivered", 1).Revision
	poll := func(query string) client.Result {
		return decode[client.Result](agent.get(route(id, "result?"+query)).want(http.StatusOK))
	}
	if r := poll(fmt.Sprint("wait=1&after=", seen)); r.Outcome != client.Pending || r.Revision != seen {
		t.Errorf("with no news, got %s at revision %d", r.Outcome, r.Revision)
	}

	final := make(chan client.Result, 1)
	go func() {
		defer close(final)
		final <- poll("wait=9000000000000000000")
	}()
	h.Phone("developer").NextCard().Tap("Approve")
	if r := poll(fmt.Sprint("wait=60&after=", seen)); r.Step == nil || r.Step.Index != 2 {
		t.Errorf("after the first approval, got the step %+v", r.Step)
	}
	h.Phone("reviewer").NextCard().Tap("Approve")
	if r := <-final; r.Outcome != client.Confirmed || r.Receipt == "" {
		t.Errorf("a wait for the outcome ended with %q and the receipt %q", r.Outcome, r.Receipt)
	}

	agent.get(route(id, "result?wait=30s")).wantError(400, "request_malformed", "wait")
	agent.get(route(id, "result?wait=1&after=-1")).wantError(400, "request_malformed", "after")
}

func TestExpiredResultIsKeptWithItsEntriesAsStored(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("<a>&b")
	h.WaitForEvent(id, "delivered", 1)
	h.PassDeadline(id)

	result := signIn(t, h, "agent").result(id)
	if result.Outcome != client.Expired || len(result.Audit) != 4 {
		t.Fatalf("got %s with %d entries, want expired with 4", result.Outcome, len(result.Audit))
	}
	var log bytes.Buffer
	h.Must(h.Audit.ExportJSONL(h.Ctx, &log, audit.Filter{}))
	for _, entry := range result.Audit {
		if !bytes.Contains(log.Bytes(), entry) {
			t.Errorf("the log does not contain these bytes: %s", entry)
		}
	}
}

func TestResultsWithAnExceptionAreAsDescribed(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	agent, manager := signIn(t, h, "agent"), h.Browser("manager")
	small, id := agent.result(h.AskToRun("1")), h.AskToRun("5000")
	h.Browser("reviewer").Post("/web/people/away", url.Values{"for": {"1d"}})
	card, err := h.Approvals.People.InboxCard(h.Ctx, id, "manager")
	h.Must(err)
	manager.Post("/web/inbox/answer", url.Values{"card": {card.Token}, "answer": {"approve"}, "amount": {"2000"}})
	waiting := agent.result(id)
	h.Browser("on-call").Post("/web/inbox/glass", url.Values{"transaction": {id}, "reason": {"Down"}})
	if r := agent.result(id); !small.ByPolicy || waiting.Changes != nil || waiting.Step.Unreachable[0].Until.IsZero() || r.BreakGlass == nil || len(r.Changes) != 1 {
		t.Errorf("the results are %+v, %+v and %+v", small, waiting, r)
	}
}
