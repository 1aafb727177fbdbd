package approval_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/messenger/telegram/telegramsim"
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
			spend("10"), // takes a lock, and so an intake of its own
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

func TestAClientWhoseRequestsAreStuckHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	obstacle, err := h.DB.Begin(h.Ctx)
	h.Must(err)
	defer func() { _ = obstacle.Rollback(h.Ctx) }()
	_, err = obstacle.Exec(h.Ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "key\nagent\nstuck")
	h.Must(err)
	stuck := spend("1")
	stuck.IdempotencyKey = "stuck"
	var burst sync.WaitGroup
	defer burst.Wait()
	burst.Go(func() { createTogether(t, h, 3*int(h.DB.Config().MaxConns), stuck) })
	blocked := func() (n int) {
		h.Must(obstacle.QueryRow(h.Ctx, `SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype = 'advisory'
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`).Scan(&n))
		return n
	}
	for blocked() == 0 {
		continue
	}

	for range 10 {
		_, err = h.Client("robot").Create(h.Ctx, client.Request{ActionType: "lenient"})
		h.Must(err)
	}
	_, err = h.Client("agent").Create(h.Ctx, client.Request{ActionType: "lenient"}) // nor its own other requests
	h.Must(err)
	if n := blocked(); n > 4 {
		t.Errorf("one client holds %d connections", n)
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
		burst.Go(func() { _, _ = h.Approvals.Create(h.Ctx, caller, client.Request{ActionType: "lenient"}) })
	}
	burst.Wait()
	if n := len(only(h.Entries(""), "created")); n < limit || n > limit+20 {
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
	_, err = h.Approvals.Create(h.Ctx, robot, r)
	wantError(t, err, identity.ErrUnauthorized)
}

func TestANoisyClientsCardsDoNotGoBeforeAnothers(t *testing.T) {
	t.Parallel()
	const backlog = 150
	var people strings.Builder
	for i := range backlog {
		fmt.Fprintf(&people, "  p%d: {telegram: %d}\n", i, 2000+i)
	}
	h := servertest.New(t, servertest.WithPolicy(strings.Replace(servertest.Policy, "people:\n", "people:\n"+people.String(), 1)))
	leave := make(chan struct{}) // each value lets one card through
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/sendMessage") {
			// A send that the host has given up on takes no turn. The server sees that only once the body is read.
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			select {
			case <-leave:
			case <-r.Context().Done():
				return
			}
		}
		h.Telegram.ServeHTTP(w, r)
	}))
	h.Restart(func(c *server.Config) { servertest.TelegramSettings(c).APIURL = slow.URL })
	defer slow.Close()
	defer func() { h.Must(h.Close()) }()
	defer close(leave)

	robot := h.Client("robot")
	for i := range backlog {
		h.PhoneOf(telegramsim.User{ID: int64(2000 + i)}).StartedEarlier()
		_, err := robot.Create(h.Ctx, client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "noise"}, Requester: fmt.Sprint("p", i)})
		h.Must(err)
	}
	id := h.AskToPush("quiet")

	// The 32 cards that workers already hold cannot be overtaken, and each lets one more be taken up.
	for sent := 1; len(h.Phone("developer").Messages()) == 0; sent++ {
		if sent > backlog/2 {
			t.Fatalf("%d of the noisy client's cards have gone first", sent)
		}
		leave <- struct{}{}
		h.Must(h.Telegram.Wait(h.Ctx, func() bool { return len(h.Telegram.Calls("sendMessage")) >= sent }))
	}
	h.WaitForEvent(id, "delivered", 1)
}
