package api_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"assent/approval/client"
	"assent/internal/postgres/pgtest"
	"assent/server"
	"assent/server/servertest"
)

var useTopic = client.Use{ActionType: "push", SlotValues: client.Slots{"branch": "topic"}}

// intercept counts the requests whose path ends in suffix, and has handle serve the nth of them.
func intercept(suffix string, count *atomic.Int32, handle func(n int32, api http.Handler, w http.ResponseWriter, r *http.Request)) servertest.Option {
	return func(c *server.Config) {
		c.Wrap = func(api http.Handler) http.Handler {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, suffix) {
					handle(count.Add(1), api, w, r)
				} else {
					api.ServeHTTP(w, r)
				}
			})
		}
	}
}

// dropFirstReply lets the host do the work, and then breaks the connection.
func dropFirstReply(n int32, api http.Handler, w http.ResponseWriter, r *http.Request) {
	if n == 1 {
		api.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}
	api.ServeHTTP(w, r)
}

func wantProblem(t *testing.T, err error, status int, code string) {
	t.Helper()
	if p, ok := errors.AsType[*client.Problem](err); !ok || p.Code != code || p.Status != status {
		t.Errorf("got %v, want %d %s", err, status, code)
	}
}

// waitInBackground returns once the wait has seen the transaction pending. The function returns its end.
func waitInBackground(h *servertest.Host, id string) func() (client.Result, error) {
	var (
		result        client.Result
		err           error
		waiting, done = make(chan struct{}, 1), make(chan struct{})
		agent, ctx    = h.Client("agent"), h.Ctx
	)
	go func() {
		defer close(done)
		result, err = agent.Wait(ctx, id, func(client.Result) {
			select {
			case waiting <- struct{}{}:
			default:
			}
		})
	}()
	select {
	case <-waiting:
	case <-done:
	}
	return func() (client.Result, error) {
		<-done
		return result, err
	}
}

func TestClientAsksOnceThoughTheReplyIsDropped(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	h := servertest.New(t, intercept("/confirmation", &calls, dropFirstReply))
	id := approvedPush(h)
	if calls.Load() != 2 {
		t.Errorf("the client called %d times, want 2", calls.Load())
	}
	wantTransactions(t, h, 1)
	if cards := strings.Count(strings.Join(h.Events(id), " "), "delivered"); cards != 1 {
		t.Errorf("%d cards were delivered, want 1", cards)
	}
}

func TestClientConsumesOnceThoughTheReplyIsDropped(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	h := servertest.New(t, intercept("/consume", &calls, dropFirstReply))
	agent, id := h.Client("agent"), approvedPush(h)
	h.Must(agent.Consume(h.Ctx, id, useTopic))
	if calls.Load() != 2 {
		t.Errorf("the client called %d times, want 2", calls.Load())
	}
	wantProblem(t, agent.Consume(h.Ctx, id, useTopic), 409, "already_consumed")
}

func TestClientAsksOnceThoughTheCommitIsLostOrSeemsLost(t *testing.T) {
	t.Parallel()
	for _, lose := range []func(*pgtest.Link){(*pgtest.Link).LoseNextCommit, (*pgtest.Link).LoseNextCommitReply} {
		link := pgtest.Proxy(t, pgtest.URL(t))
		h := servertest.New(t, servertest.WithDatabase(link.URL()))
		lose(link)
		h.AskToPush("topic")
		if link.Armed() {
			t.Error("no commit was lost")
		}
		wantTransactions(t, h, 1)
	}
}

func TestClientKeepsItsTokenUntilTheHostRefusesIt(t *testing.T) {
	t.Parallel()
	var tokens atomic.Int32
	h := servertest.New(t, intercept("/connect/token", &tokens, func(_ int32, api http.Handler, w http.ResponseWriter, r *http.Request) {
		api.ServeHTTP(w, r)
	}))
	agent := h.Client("agent")
	ask := func(wantTokens int32) error {
		t.Helper()
		_, err := agent.Create(h.Ctx, client.Request{ActionType: "lenient"})
		if tokens.Load() != wantTokens {
			t.Errorf("the client has asked for %d tokens, want %d", tokens.Load(), wantTokens)
		}
		return err
	}
	h.Must(ask(1))
	h.Must(ask(1))

	// The same secret under a new id: the token is dead, and the client can get another.
	h.Rewrite("credentials", `id = id || 'X'`)
	h.Must(ask(2))

	h.Must(h.Identities.Revoke(h.Ctx, "agent"))
	wantProblem(t, ask(3), 401, "invalid_client")
}

func TestClientWaitsThroughARestart(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("main")
	end := waitInBackground(h, id)
	card := h.Phone("developer").NextCard()

	h.Restart()
	card.Tap("Approve")
	h.Phone("reviewer").NextCard().Tap("Approve")
	if result, err := end(); err != nil || result.Outcome != client.Confirmed {
		t.Errorf("got %q, %v; want confirmed", result.Outcome, err)
	}
}

func TestClientRevokedWhileWaitingLearnsNoOutcome(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("topic")
	h.WaitForEvent(id, "delivered", 1)
	end := waitInBackground(h, id)
	card := h.Phone("developer").NextCard()

	h.Must(h.Identities.Revoke(h.Ctx, "agent"))
	card.Tap("Approve")
	result, err := end()
	wantProblem(t, err, 401, "invalid_client")
	if result.Outcome != "" {
		t.Errorf("got the outcome %s", result.Outcome)
	}
}
