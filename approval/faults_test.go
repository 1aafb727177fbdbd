package approval_test

import (
	"testing"

	"assent/approval/client"
	"assent/internal/postgres"
	"assent/internal/postgres/pgtest"
	"assent/server/servertest"
)

func TestNothingChangesWithoutItsAuditEntry(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := askTopic(h)
	h.WaitForEvent(id, "delivered", 1)
	answer := answerOf(t, h, "1001", "developer", true)
	_, err := h.DB.Exec(h.Ctx, `ALTER TABLE audit_entries ADD CHECK (false) NOT VALID`)
	h.Must(err)

	_, answerErr := h.Approvals.People.Answer(h.Ctx, answer)
	_, createErr := h.Client("agent").Create(h.Ctx, spend("1"))
	_, cancelErr := h.Client("agent").Cancel(h.Ctx, id)
	_, unenrollErr := h.Approvals.Operator.Unenroll(h.Ctx, "developer", "")
	_, addErr := h.Identities.AddSecret(h.Ctx, "scripts")
	for i, err := range []error{answerErr, createErr, cancelErr, unenrollErr, addErr, h.Identities.Revoke(h.Ctx, "agent")} {
		if err == nil {
			t.Errorf("write %d went through with no audit entry", i)
		}
	}
	wantPending(t, h, id, "developer")
	answerOf(t, h, "1001", "developer", true) // still registered, with still one card
}

func TestEveryWriteSurvivesALostCommit(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*pgtest.Link){
		"lost": (*pgtest.Link).LoseNextCommit, "saved but reported lost": (*pgtest.Link).LoseNextCommitReply,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			link := pgtest.Proxy(t, pgtest.URL(t))
			h := servertest.New(t, servertest.WithDatabase(link.URL()))

			lose(link)
			id := askTopic(h) // the client retries
			h.WaitForEvent(id, "delivered", 1)

			lose(link)
			answer := answerOf(t, h, "1001", "developer", true)
			if _, err := h.Approvals.People.Answer(h.Ctx, answer); !postgres.Unavailable(err) {
				t.Fatalf("the lost answer gave %v", err)
			}
			h.Restart()
			_, err := h.Approvals.People.Answer(h.Ctx, answer)
			h.Must(err)

			lose(link)
			h.Must(h.Client("agent").Consume(h.Ctx, id, topic))
			if link.Armed() || len(only(h.Entries(""), "created")) != 1 {
				t.Errorf("armed: %v, and the log has %v", link.Armed(), h.Events(""))
			}
			h.WantEvents(id, "created", "step_started", "delivered", "approved", "confirmed", "consumed")
		})
	}
}

func TestCallerOnAnotherReplicaIsWokenAfterAnOutage(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	link := pgtest.Proxy(t, h.Config.DatabaseURL)
	replica := h.Replica()
	replica.Restart(servertest.WithDatabase(link.URL()))
	id := askTopic(h)
	h.WaitForEvent(id, "delivered", 1)
	answer := answerOf(t, h, "1001", "developer", true)

	outcome := make(chan client.Outcome)
	waiting := make(chan struct{}, 1)
	go func() {
		r, _ := replica.Client("agent").Wait(h.Ctx, id, func(client.Result) { waiting <- struct{}{} })
		outcome <- r.Outcome
	}()
	<-waiting
	link.Cut()
	_, err := h.Approvals.People.Answer(h.Ctx, answer)
	h.Must(err)
	link.Restore()
	if got := <-outcome; got != client.Confirmed {
		t.Errorf("the caller got %q", got)
	}
}
