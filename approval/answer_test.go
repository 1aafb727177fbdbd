package approval_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/approval/rules"
	"assent/audit"
	"assent/internal/postgres/pgtest"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func telegram(id string) identity.Account { return identity.Account{Channel: "telegram", ID: id} }

// answerOf returns the answer that an account would give on the card that waits for it.
func answerOf(t *testing.T, h *servertest.Host, id, person string, approve bool) rules.Answer {
	t.Helper()
	from := telegram(id)
	from.Person = person
	cards, err := h.Approvals.People.Waiting(h.Ctx, from)
	if err != nil || len(cards) != 1 {
		t.Fatalf("%s has %d cards waiting, want 1 (error: %v)", person, len(cards), err)
	}
	return rules.Answer{Token: cards[0].Token, From: from, Chat: id, Approve: approve}
}

func only(entries []audit.Entry, events ...string) []audit.Entry {
	return slices.DeleteFunc(entries, func(e audit.Entry) bool { return !slices.Contains(events, e.Event) })
}

func wantRefusal(t *testing.T, h *servertest.Host, id, actor string, why rules.AnswerStatus) {
	t.Helper()
	refused := only(h.Entries(id), "refused")
	if len(refused) != 1 || refused[0].Actor != actor || refused[0].Reason != string(why) {
		t.Fatalf("refusals are %+v, want one of %s for %s", refused, actor, why)
	}
}

func wantPending(t *testing.T, h *servertest.Host, id string, waitingFor ...string) {
	t.Helper()
	if r := h.Result(id); r.Outcome != client.Pending || !slices.Equal(slices.Sorted(slices.Values(r.Step.WaitingFor)), waitingFor) {
		t.Fatalf("is %s at %+v, want it waiting for %v", r.Outcome, r.Step, waitingFor)
	}
}

func TestPeopleAreAskedInOrder(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("main")
	card := h.Phone("developer").NextCard()
	if early := h.Phone("reviewer").Messages(); len(early) > 0 {
		t.Fatalf("the reviewer heard before their turn: %v", early)
	}
	card.Tap("Approve")
	wantPending(t, h, id, "reviewer") // the developer is in the team too, but has been counted
	h.Phone("reviewer").NextCard().Tap("Approve")

	h.WantOutcome(id, client.Confirmed, "")
	h.WantEvents(id, "created", "step_started", "delivered", "approved", "step_started", "delivered", "approved", "confirmed")
}

func TestLateTapDoesNotApprove(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("topic")
	card := h.Phone("developer").NextCard()
	h.WaitForEvent(id, "delivered", 1)
	h.PassDeadline(id)
	card.Tap("Approve")
	h.WantOutcome(id, client.Expired, client.Unanswered)
	h.WantEvents(id, "created", "step_started", "delivered", "expired", "refused")
}

func TestSweeperExpiresWhatNobodyReads(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("topic")
	card := h.Phone("developer").NextCard()
	h.WaitForEvent(id, "delivered", 1)
	h.PassDeadline(id)
	card.Closed()
	h.WantEvents(id, "created", "step_started", "delivered", "expired")
}

func TestQuorumCountsEachPersonOnce(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	card := h.Phone("reviewer").NextCard()
	card.Tap("Approve")
	card.Tap("Approve")
	wantPending(t, h, id, "manager", "translator")

	h.Phone("manager").NextCard().Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	if approvals := only(h.Entries(id), "approved", "refused"); len(approvals) != 2 {
		t.Errorf("the log has the answers %+v, want two approvals", approvals)
	}
}

func TestApproverCanThinkAgainUntilTheStepIsComplete(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	card := h.Phone("reviewer").NextCard()
	card.Tap("Approve")
	card.Tap("Deny")
	h.WantOutcome(id, client.Declined, client.Denied)
}

func TestNobodyApprovesTheirOwnRequest(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	created, err := h.Client("robot").Create(h.Ctx, client.Request{ActionType: "deploy", Requester: "reviewer"})
	h.Must(err)
	h.Phone("reviewer").Scan(created.ChannelEntry.URL).Tap("Approve")
	wantRefusal(t, h, created.TransactionID, "person:reviewer", rules.WrongAccount)

	_, err = h.Client("robot").Create(h.Ctx, client.Request{ActionType: "lenient", Requester: "manager"})
	wantProblem(t, err, "chain_unsatisfiable", "manager")
}

func TestWrongAccountDeclines(t *testing.T) {
	t.Parallel()
	for phone, actor := range map[string]string{"stranger": "telegram:666", "reviewer": "person:reviewer"} {
		t.Run(phone, func(t *testing.T) { // the reviewer's turn would come later
			t.Parallel()
			h := servertest.New(t)
			created := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "main", "command": "git push --secret-plan"}})
			card := h.Phone(phone).Scan(created.ChannelEntry.URL)
			if strings.Contains(card.Text, "secret-plan") {
				t.Errorf("someone not entitled saw the details:\n%s", card.Text)
			}
			card.Tap("Approve")
			h.WantOutcome(created.TransactionID, client.Declined, client.WrongAccount)
			wantRefusal(t, h, created.TransactionID, actor, rules.WrongAccount)
		})
	}
}

func TestWrongAccountCanBeIgnored(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	created := h.Ask(client.Request{ActionType: "lenient"})
	card := h.Phone("stranger").Scan(created.ChannelEntry.URL)
	card.Tap("Deny")
	card.Tap("Deny") // adds no entry
	wantRefusal(t, h, created.TransactionID, "telegram:666", rules.WrongAccount)
	h.Phone("manager").NextCard().Tap("Approve")
	h.WantOutcome(created.TransactionID, client.Confirmed, "")
}

func TestLinkEndsWithItsStep(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	created := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "main"}})
	early := h.Phone("reviewer").Scan(created.ChannelEntry.URL)
	h.Phone("developer").NextCard().Tap("Approve")

	early.Tap("Approve") // it is the reviewer's turn now, but this card is of the first step
	wantRefusal(t, h, created.TransactionID, "person:reviewer", rules.StepOver)
	wantPending(t, h, created.TransactionID, "reviewer")
	_, token, _ := strings.Cut(created.ChannelEntry.URL, "start=")
	wantError(t, h.Approvals.People.Open(h.Ctx, token, telegram("666")), approval.ErrNoLink)
}

func TestCardWithoutDetailsCannotApprove(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	created, err := h.Client("robot").Create(h.Ctx, client.Request{ActionType: "push", Requester: "newcomer", SlotValues: client.Slots{"branch": "topic"}})
	h.Must(err)
	onlookers := h.Phone("newcomer").Scan(created.ChannelEntry.URL)
	enrol(h, "newcomer", "1005")
	onlookers.Tap("Approve")
	wantRefusal(t, h, created.TransactionID, "person:newcomer", rules.WrongCard)

	h.Phone("newcomer").NextCard().Tap("Approve")
	if got := only(h.Entries(created.TransactionID), "confirmed"); len(got) != 1 {
		t.Errorf("the full card did not confirm: %v", h.Events(created.TransactionID))
	}
}

func TestExpectedIdentityNarrowsAndNeverWidens(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	refund := client.Request{ActionType: "refund", SlotValues: client.Slots{"amount": "5"}, ExpectedIdentities: map[string]string{"channel_user_id": "1002"}}
	created := h.Ask(refund)
	h.Phone("stranger").Scan(created.ChannelEntry.URL).Tap("Approve")
	h.WantOutcome(created.TransactionID, client.Declined, client.WrongAccount)

	_, err := h.Client("agent").Create(h.Ctx, client.Request{ActionType: "lenient", ExpectedIdentities: refund.ExpectedIdentities})
	wantProblem(t, err, "chain_unsatisfiable", "expected_identities")
}

func TestAStepIsLeftToOthersByWhomALaterOneNeeds(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(strings.Replace(servertest.Policy,
		"- {name: two of three, approvers: [everyone], quorum: 2}",
		"- {name: first, approvers: [everyone]}\n      - {name: second, approvers: [manager]}", 1)))
	created, manager := h.Ask(client.Request{ActionType: "deploy"}), h.Phone("manager")
	id := created.TransactionID
	if waiting := h.Result(id).Step.WaitingFor; !slices.Equal(waiting, []string{"reviewer", "translator"}) {
		t.Errorf("the first step waits for %v", waiting)
	}
	h.Phone("reviewer").NextCard().Tap("Approve")
	manager.NextCard().Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
}

func TestHundredRacingAnswersGiveOneOutcome(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	replicas := []*approval.Service{h.Approvals, h.Replica().Approvals}
	id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	answers := []rules.Answer{
		answerOf(t, h, "1002", "reviewer", true), answerOf(t, h, "1003", "manager", true), answerOf(t, h, "1004", "translator", false),
	}
	var race sync.WaitGroup
	for i := range 100 {
		race.Go(func() {
			if _, err := replicas[i%2].People.Answer(h.Ctx, answers[i%3]); err != nil {
				t.Error(err)
			}
		})
	}
	race.Wait()

	var story []string
	for _, e := range only(h.Entries(id), "approved", "denied", "confirmed", "declined") {
		story = append(story, e.Event)
	}
	possible := map[string]client.Outcome{
		"approved approved confirmed": client.Confirmed, "approved denied declined": client.Declined, "denied declined": client.Declined,
	}
	if got := h.Result(id).Outcome; possible[strings.Join(story, " ")] != got {
		t.Errorf("the outcome is %s, and the log says %v", got, story)
	}
}

func TestDatabaseRefusesASecondOutcome(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("topic")
	h.Phone("developer").NextCard().Tap("Deny")
	if _, err := h.DB.Exec(h.Ctx, `UPDATE transactions SET outcome = 'confirmed'`); err == nil || !strings.Contains(err.Error(), "already declined") {
		t.Errorf("rewriting the outcome gave %v", err)
	}
	_, err := h.Client("agent").Cancel(h.Ctx, id)
	h.Must(err)
	h.WantOutcome(id, client.Declined, client.Denied)
}

func TestAnApprovalThatWaitsForTheLockPastTheDeadlineIsTooLate(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	id := h.AskToPush("topic")
	h.WaitForEvent(id, "delivered", 1)
	answer := answerOf(t, h, "1001", "developer", true)
	h.Rewrite("transactions", `expires_at = now() + '2 seconds'`)
	obstacle, err := h.DB.Begin(h.Ctx)
	h.Must(err)
	defer func() { _ = obstacle.Rollback(h.Ctx) }()
	_, err = obstacle.Exec(h.Ctx, `SELECT FROM transactions FOR NO KEY UPDATE`)
	h.Must(err)

	answered := make(chan error)
	go func() { _, err := h.Approvals.People.Answer(h.Ctx, answer); answered <- err }()
	_, err = obstacle.Exec(h.Ctx, `SELECT pg_sleep_until(expires_at) FROM transactions`)
	h.Must(errors.Join(err, obstacle.Rollback(h.Ctx), <-answered))
	h.WantOutcome(id, client.Expired, client.Unanswered)
}
