package approval_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
	"assent/internal/wait"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

var onCall = telegram("1012")

func glassCard(h *servertest.Host, id string) string {
	card, err := h.Approvals.People.GlassCard(h.Ctx, id, onCall)
	h.Must(err)
	return card.Token
}

func breakGlass(t *testing.T, h *servertest.Host, token, reason string, want rules.AnswerStatus) {
	t.Helper()
	if got, err := h.Approvals.People.BreakGlass(h.Ctx, token, onCall, reason); err != nil || got.Status != want {
		t.Errorf("breaking the glass gives %q (error: %v), want %q", got.Status, err, want)
	}
}

func wantUnreviewed(t *testing.T, h *servertest.Host, want int, people ...string) {
	t.Helper()
	for _, person := range people {
		if list, err := h.Approvals.People.Unreviewed(h.Ctx, person); err != nil || len(list) != want {
			t.Errorf("%s sees %d to review (error: %v), want %d", person, len(list), err, want)
		}
	}
}

func TestBrokenGlassConfirmsTellsAndWaitsForSomeoneElsesReview(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam("notify: [security]", "notify: [security, developer]"))
	id := h.AskToRun("5000")
	setAway(h, "reviewer", time.Hour)
	token := glassCard(h, id)
	for _, reason := range []string{"", " \x00\n", "...", strings.Repeat("я", rules.MaxReason+1)} {
		breakGlass(t, h, token, reason, rules.NoReason)
	}
	if got, err := h.Approvals.People.Answer(h.Ctx, rules.Answer{Token: token, From: onCall, Chat: onCall.ID, Approve: true}); got.Status != rules.WrongCard {
		t.Errorf("an approval on that card gives %q (error: %v)", got.Status, err)
	}
	breakGlass(t, h, token, " The site is down ", rules.Counted)
	breakGlass(t, h, token, "The site is down", rules.Repeated)

	result := h.WantOutcome(id, client.Confirmed, "")
	receipt := receiptOf(h, result)
	for _, g := range []*client.BreakGlass{result.BreakGlass, receipt.BreakGlass} {
		if g == nil || g.Person != "on-call" || g.Reason != "The site is down" || !slices.Equal(g.SkippedSteps, []string{"budget", "review"}) || len(receipt.Approvers) > 0 {
			t.Fatalf("the glass is %+v, and the approvers %v", g, receipt.Approvers)
		}
	}
	for _, person := range []string{"manager", "reviewer", "security"} {
		h.Phone(person).WaitForText("on-call broke the glass, and confirmed this")
	}
	_, err := h.Approvals.Clients.Exchange(h.Ctx, identity.Credential{Client: "agent"}, id)
	wantProblem(t, err, "invalid_grant", "broke the glass")
	h.Must(h.Client("agent").Consume(h.Ctx, id, useOfRun("5000")))

	for _, person := range []string{"on-call", "developer", "deputy"} {
		wantError(t, h.Approvals.People.ReviewGlass(h.Ctx, id, rules.WebAccount(person), ""), approval.ErrNoCard)
	}
	wantUnreviewed(t, h, 1, "auditor", "security", "manager", "on-call", "developer")
	wantUnreviewed(t, h, 0, "deputy")
	h.Must(h.Approvals.People.ReviewGlass(h.Ctx, id, rules.WebAccount("auditor"), "It was"))
	h.Must(h.Approvals.People.ReviewGlass(h.Ctx, id, rules.WebAccount("security"), "Again"))
	wantUnreviewed(t, h, 0, "auditor")
	if reviews := only(h.Entries(id), "glass_reviewed"); len(reviews) != 1 || reviews[0].Note != "It was" {
		t.Errorf("the reviews are %+v", reviews)
	}
	wantLogFaults(t, h, map[string][]string{
		"break the glass":    {"people: [on-call]", "people: [deputy]"},
		"nobody approved it": {`"event":"glass_broken"`, `"event":"other"`},
	})
}

func TestOnlyANamedPersonBreaksTheGlassAndNotForThemselves(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	own, expecting, narrowed := servertest.Run("100"), servertest.Run("100"), servertest.Run("100")
	own.Requester, expecting.ExpectedIdentities, narrowed.RequestedChannelType = "on-call", map[string]string{"channel_user_id": "1003"}, "web"
	for _, r := range []client.Request{own, expecting, narrowed} {
		_, err := h.Approvals.People.GlassCard(h.Ctx, h.Ask(r).TransactionID, onCall)
		wantError(t, err, approval.ErrNoCard)
	}
	id := h.AskToRun("100")
	token := glassCard(h, id)
	for _, other := range []string{"1001", "1003", "1013", "999"} {
		_, err := h.Approvals.People.GlassCard(h.Ctx, id, telegram(other))
		wantError(t, err, approval.ErrNoCard)
		_, err = h.Approvals.People.BreakGlass(h.Ctx, token, telegram(other), "Because")
		wantError(t, err, approval.ErrNoCard)
	}
	_, err := h.Approvals.People.BreakGlass(h.Ctx, token, rules.WebAccount("on-call"), "Past the passkey")
	wantError(t, err, approval.ErrNoCard)

	h.Restart(servertest.WithTeam("people: [on-call]", "people: [deputy]"))
	breakGlass(t, h, token, "No longer on call", rules.WrongAccount)
	_, err = h.Approvals.People.GlassCard(h.Ctx, id, telegram("1011"))
	wantError(t, err, approval.ErrNoCard) // a later policy adds nobody
	wantPending(t, h, id, "manager")

	h.Restart(servertest.WithTeam("people: [on-call]", "people: [on-call], own_requests: true"))
	breakGlass(t, h, glassCard(h, h.Ask(own).TransactionID), "Mine, and allowed", rules.Counted)
	wantLogFaults(t, h, map[string][]string{"break the glass": {"own_requests: true", "own_requests: false"}})
}

func TestADenialAndBrokenGlassThatRaceLeaveOneOutcome(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam())
	for range 10 {
		id := h.AskToRun("100")
		token, denial := glassCard(h, id), answerOf(t, h, "1003", "manager", false)
		var (
			race           sync.WaitGroup
			broken, denied approval.Answered
		)
		race.Go(func() { broken, _ = h.Approvals.People.BreakGlass(h.Ctx, token, onCall, "Now") })
		race.Go(func() { denied, _ = h.Approvals.People.Answer(h.Ctx, denial) })
		race.Wait()
		want := map[[2]rules.AnswerStatus]client.Outcome{{rules.Counted, rules.Ended}: client.Confirmed, {rules.Ended, rules.Counted}: client.Declined}
		if got := h.Result(id).Outcome; got != want[[2]rules.AnswerStatus{broken.Status, denied.Status}] {
			t.Fatalf("it is %s, after the glass was %q and the denial %q", got, broken.Status, denied.Status)
		}
	}
}

func TestTheNewestRequestIsOfferedFirstAndAFailedNoticeIsSentAgain(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithTeam("security: {telegram: 1013}", "security: {telegram: 77}"))
	h.AskToRun("100")
	id := h.AskToRun("200")
	cards, err := h.Approvals.People.Breakable(h.Ctx, rules.Account{Channel: "telegram", ID: onCall.ID, Person: "on-call"})
	if err != nil || len(cards) != 2 || cards[0].Transaction != id {
		t.Fatalf("the list is %+v (error: %v)", cards, err)
	}
	breakGlass(t, h, glassCard(h, id), "Down", rules.Counted)
	h.Must(wait.Poll(h.Ctx, 10*time.Millisecond, func() (bool, error) { return slices.Contains(h.Events(id), "delivery_failed"), nil }))
	security := h.PhoneOf(telegramsim.User{ID: 77, Name: "security"})
	security.Send("/start")
	security.WaitForText("broke the glass, and confirmed this")
}
