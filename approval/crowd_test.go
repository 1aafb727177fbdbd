package approval_test

import (
	"strconv"
	"sync"
	"testing"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/server"
	"assent/server/servertest"
)

func TestEachRequestOfABurstGetsItsOwnAnswer(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := h.Client("agent")
	ids, errs := make([]string, 60), make([]error, 60)
	var burst sync.WaitGroup
	for i := range ids {
		r := []client.Request{
			{ActionType: "refund", SlotValues: client.Slots{"amount": strconv.Itoa(i)}},
			{ActionType: "refund"},
			spend("10"), // takes a lock
		}[i%3]
		burst.Go(func() {
			created, err := agent.Create(h.Ctx, r)
			ids[i], errs[i] = created.TransactionID, err
		})
	}
	burst.Wait()

	withManager := 0
	for i := 0; i < len(ids); i += 3 {
		h.Must(errs[i])
		if got := h.Entries(ids[i])[0].Values["amount"]; got != strconv.Itoa(i) {
			t.Errorf("request %d was answered with the transaction of %s", i, got)
		}
		wantProblem(t, errs[i+1], "slot_required_missing", "amount")
		h.Must(errs[i+2])
		withManager += h.Result(ids[i+2]).Step.Count - 1
	}
	if created := len(only(h.Entries(""), "created")); created != 40 || withManager != 11 {
		t.Errorf("%d were created, and %d of 20 runs of 10 USD go to the manager; want 40 and 11", created, withManager)
	}
}

func TestAClientWhoseRequestsAreStuckDelaysNoOther(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	obstacle, err := h.DB.Begin(h.Ctx)
	h.Must(err)
	defer func() { _ = obstacle.Rollback(h.Ctx) }()
	_, err = obstacle.Exec(h.Ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "sum\n"+spend("1").ActionType+"\ndeveloper")
	h.Must(err)
	var burst sync.WaitGroup
	defer burst.Wait()
	noisy, err := h.Identities.Authenticate(h.Ctx, "agent", servertest.Secret)
	h.Must(err)
	for range 3 * h.DB.Config().MaxConns {
		burst.Go(func() { // not over HTTP, which would give up on them after a few seconds
			if _, err := h.Approvals.Clients.Create(h.Ctx, noisy, spend("1")); err != nil {
				t.Error(err)
			}
		})
	}
	blocked := func() (n int) {
		h.Must(obstacle.QueryRow(h.Ctx, `SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype = 'advisory'
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`).Scan(&n))
		return n
	}
	for blocked() < 8 { // the test's context ends the wait
		continue
	}

	for range 10 {
		_, err = h.Client("robot").Create(h.Ctx, client.Request{ActionType: "lenient"})
		h.Must(err)
	}
	if n := blocked(); n > 8 {
		t.Errorf("one client uses %d connections", n)
	}
	h.Must(obstacle.Rollback(h.Ctx))
}

func TestABurstPassesThePendingLimitByLittle(t *testing.T) {
	t.Parallel()
	const limit = 50
	h := servertest.New(t, func(c *server.Config) { c.MaxPending = limit })
	caller, err := h.Identities.Authenticate(h.Ctx, "agent", servertest.Secret)
	h.Must(err)
	var burst sync.WaitGroup
	for range 4 * limit {
		burst.Go(func() { _, _ = h.Approvals.Clients.Create(h.Ctx, caller, client.Request{ActionType: "lenient"}) })
	}
	burst.Wait()
	if n := len(only(h.Entries(""), "created")); n < limit || n > limit+7 {
		t.Errorf("%d were created, with a limit of %d", n, limit)
	}
}

func TestACredentialCannotBeClaimedForAnotherClient(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	r := client.Request{ActionType: "lenient", IdempotencyKey: "the agent's"}
	h.Ask(r)
	robot, err := h.Identities.Authenticate(h.Ctx, "robot", servertest.Secret)
	h.Must(err)
	robot.Client = "agent"
	_, err = h.Approvals.Clients.Create(h.Ctx, robot, r)
	wantError(t, err, identity.ErrUnauthorized)
}

// River fetches jobs by priority, and then oldest first.
func TestANoisyClientsCardsDoNotGoBeforeAnothers(t *testing.T) {
	t.Parallel()
	h := pausedHost(t, servertest.Policy)
	for range 150 {
		_, err := h.Client("robot").Create(h.Ctx, client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "noise"}, Requester: "manager"})
		h.Must(err)
	}
	token := cardOf(h, h.AskToPush("quiet"), "1001")

	var place, queued int
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT place, queued FROM (SELECT args, row_number() OVER (ORDER BY priority, scheduled_at, id) AS place,
		count(*) OVER () AS queued FROM river_job) jobs WHERE args->>'token' = $1`, token).Scan(&place, &queued))
	if place != 11 || queued != 151 {
		t.Errorf("the quiet client's card is number %d of %d; want only the other's first 10 before it", place, queued)
	}
}
