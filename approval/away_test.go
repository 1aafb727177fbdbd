package approval_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/rules"
	"assent/server/servertest"
)

func setAway(h *servertest.Host, person string, length time.Duration) time.Time {
	until, err := h.Approvals.People.SetAway(h.Ctx, rules.WebAccount(person), length)
	h.Must(err)
	return until
}

func TestAStandInJoinsAtOnceForSomeoneWhoIsAway(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	before := h.AskToRun("100")
	h.WaitForEvent(before, "delivered", 1)
	until := setAway(h, "manager", 72*time.Hour)
	after := h.AskToRun("100")
	for _, id := range []string{before, after} {
		wantPending(t, h, id, "deputy", "manager")
		if got := h.Result(id).Step.Unreachable; len(got) != 1 || got[0].Person != "manager" || got[0].Cause != "away" || !got[0].Until.Equal(until) {
			t.Errorf("the caller is told %+v", got)
		}
	}
	h.Phone("deputy").WaitForText("Engineering manager is away until")
	h.WaitForEvent(after, "delivered", 1)
	h.WantEvents(after, "created", "step_started", "away", "escalated", "delivered")

	setAway(h, "manager", 0)
	if step := h.WaitForEvent(after, "delivered", 2).Step; len(step.Unreachable) > 0 {
		t.Errorf("after their return the caller is told %+v", step)
	}
	if events := h.Events(""); !slices.Contains(events, "away") || !slices.Contains(events, "back") {
		t.Errorf("the log has %v", events)
	}
}

func TestBeingAwayGivesNobodyARightAndTakesNone(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam("escalate: {after: 1h, to: [deputy]}", ""))
	setAway(h, "manager", time.Hour)
	id, unseen := h.AskToRun("100"), h.AskToRun("200")
	wantPending(t, h, id, "manager")
	inbox(t, h, "deputy", 0)
	h.PassDeadline(unseen)
	h.WantOutcome(unseen, client.Expired, client.Undelivered)

	approveOnWeb(t, h, inbox(t, h, "manager", 1)[0], rules.Counted)
	h.WantEvents(id, "created", "step_started", "away", "approved", "confirmed")
}

func TestTheCardComesWhenTheTimeAwayIsOver(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam("escalate: {after: 1h, to: [deputy]}", ""))
	setAway(h, "manager", time.Hour)
	id := h.AskToRun("100")
	h.Rewrite("absences", `until = now()`)
	h.Rewrite("transactions", `progress = jsonb_set(progress, '{away,manager}', to_jsonb(now())), wake_at = now()`)
	h.Phone("manager").NextCard().Tap("Approve")
	h.WantEvents(id, "created", "step_started", "away", "back", "delivered", "approved", "confirmed")
}

func TestOnlyAnAbsenceThatThePolicyAllowsAndTheHostWroteCounts(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	_, err := h.Approvals.People.SetAway(h.Ctx, rules.WebAccount("manager"), 31*24*time.Hour)
	wantError(t, err, approval.ErrAwayTooLong)
	_, err = h.DB.Exec(h.Ctx, `INSERT INTO absences VALUES ('manager', now() + '1h', 'forged')`)
	h.Must(err)
	wantPending(t, h, h.AskToRun("100"), "manager")

	setAway(h, "manager", time.Hour)
	h.Restart(servertest.WithTeam("away: {max: 30d}", ""))
	wantPending(t, h, h.AskToRun("100"), "manager")
	_, err = h.Approvals.People.SetAway(h.Ctx, rules.WebAccount("manager"), time.Hour)
	wantError(t, err, approval.ErrAwayTooLong)
}

func TestARequestThatRacesAnAbsenceEndsUpKnowingOfIt(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam(", over: 24h", "", "grant: {for: 30m, scope: [cost_usd]}", ""), servertest.WithoutBot())
	for round := range 12 {
		var race sync.WaitGroup
		length := time.Duration(1-round%2) * time.Hour
		race.Go(func() { setAway(h, "manager", length) })
		ids := createTogether(t, h, 6, servertest.Run("100"))
		race.Wait()
		for _, id := range ids {
			if away := len(h.Result(id).Step.Unreachable) > 0; away != (length > 0) {
				t.Fatalf("after an absence of %s the events are %v", length, h.Events(id))
			}
			h.PassDeadline(id)
		}
	}
}
