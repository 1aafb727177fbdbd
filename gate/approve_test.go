package gate_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/login"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

//go:embed testdata/policy.yaml
var policyText string

// A team is a host, and a laptop that is logged in to it.
type team struct {
	*servertest.Host
	*laptop
	developer *servertest.Phone
}

func newTeam(t *testing.T) team {
	h := servertest.New(t, servertest.WithPolicy(policyText))
	l := newLaptop(t)
	l.cfg.Login = &login.Login{URL: h.URL, ClientID: "agent", Secret: servertest.Secret}
	return team{h, l, h.Phone("developer")}
}

// hook judges a call as a new process would.
func (tm team) hook(ctx context.Context, call gate.Call) <-chan gate.Verdict {
	verdict := make(chan gate.Verdict, 1)
	go func() { verdict <- gate.New(tm.cfg).Decide(ctx, call) }()
	return verdict
}

func (tm team) run(script string) <-chan gate.Verdict { return tm.hook(tm.Ctx, tm.bash(script)) }

func (tm team) transactions() (ids []string) {
	for _, e := range tm.Entries("") {
		if e.Event == "created" {
			ids = append(ids, e.Transaction)
		}
	}
	return ids
}

func TestCallRunsOnlyOnAnApprovalOfItsOwn(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	verdict := tm.run("make deploy URL=https://bot:hunter2hunter2@example.com")
	card := tm.developer.NextCard()
	if !strings.Contains(card.Text, "make deploy") || strings.Contains(card.Text, "hunter2") {
		t.Errorf("the card is:\n%s", card.Text)
	}
	card.Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
	tm.WantEvents(tm.transactions()[0], "created", "step_started", "delivered", "approved", "confirmed", "consumed")

	verdict = tm.run("make deploy URL=https://bot:hunter2hunter2@example.com")
	tm.developer.NextCard().Tap("Deny")
	wantRefusal(t, <-verdict, "A person (developer) denied")
}

func TestDenialNoteReachesTheAgentAndDoesNotBlockForEver(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	verdict := tm.run("make deploy")
	tm.developer.NextCard().Tap("Deny with a note")
	tm.developer.Reply(tm.developer.WaitFor("the prompt", func(m telegramsim.Message) bool { return m.WantsReply }), "Run the tests first")
	wantRefusal(t, <-verdict, "Run the tests first")

	verdict = tm.run("make deploy")
	tm.developer.NextCard().Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
}

func TestExpiryAndTheWrongAccountRefuse(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	verdict := tm.run("make deploy")
	tm.developer.NextCard()
	tm.WaitForEvent(tm.transactions()[0], "delivered", 1)
	tm.PassDeadline(tm.transactions()[0])
	wantRefusal(t, <-verdict, "expired", "nobody answered")

	verdict = tm.run("make deploy")
	tm.developer.NextCard()
	tm.Phone("stranger").Scan(tm.Result(tm.transactions()[1]).Step.URL).Tap("Approve")
	wantRefusal(t, <-verdict, "wrong account")
}

func TestWithTheHostDownOnlyGuardedCallsStop(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	wantDecision(t, <-tm.run("ls"), gate.Passed)
	tm.Must(tm.Close())
	wantDecision(t, <-tm.run("ls"), gate.Passed)
	wantRefusal(t, <-tm.run("terraform destroy"), "Use the release pipeline.")
	guarded := tm.run("make deploy")

	uncached := team{tm.Host, newLaptop(t), nil}
	uncached.cfg.Login = tm.cfg.Login
	wantRefusal(t, <-uncached.run("terraform destroy"), "cannot get an answer")
	wantRefusal(t, <-guarded, "cannot get an answer")
}

func TestOldRulesAreRefreshedBehindTheCall(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	refreshes := 0
	tm.cfg.RefreshLater = func() { refreshes++ }
	<-tm.run("ls")
	<-tm.run("ls")
	cached, _ := filepath.Glob(filepath.Join(tm.cfg.CacheDir, "rules-*"))
	tm.Must(os.Chtimes(cached[0], time.Time{}, time.Now().Add(-time.Hour)))
	<-tm.run("ls")
	<-tm.run("ls")
	if refreshes != 1 {
		t.Errorf("refreshed %d times, want once", refreshes)
	}
}

func TestWaitOutlastsARestart(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	verdict := tm.run("make deploy")
	card := tm.developer.NextCard()
	tm.Restart()
	card.Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
}

func TestIdenticalCallsAtOnceEachGetTheirOwnAnswer(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	first := tm.run("make deploy")
	firstCard := tm.developer.NextCard()
	second := tm.run("make deploy")
	tm.developer.NextCard().Tap("Approve")
	wantDecision(t, <-second, gate.Approved)
	firstCard.Tap("Deny")
	wantRefusal(t, <-first, "denied")
}

func TestCallThatNeedsTwoApprovalsSpendsNoneUnlessBothAreGiven(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.write("shop/.assent.yaml", `rules: [{id: fee, command: [make, deploy], ask: refund, slots: {amount: "5"}}]`)
	verdict := tm.run("make deploy")
	one, other := tm.developer.NextCard(), tm.Phone("manager").NextCard()
	one.Tap("Approve")
	other.Tap("Deny")
	wantRefusal(t, <-verdict, "denied")
	if events := tm.Events(""); slices.Contains(events, "consumed") {
		t.Errorf("the log has %v", events)
	}
}

func TestInterruptWithdrawsTheQuestion(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	ctx, interrupt := context.WithCancel(tm.Ctx)
	verdict := tm.hook(ctx, tm.bash("make deploy"))
	card := tm.developer.NextCard()
	interrupt()
	wantRefusal(t, <-verdict, "interrupted")
	card.Closed()
	tm.WantOutcome(tm.transactions()[0], client.Failed, client.Cancelled)
}

// refusedForAScan runs a call whose approver has blocked the bot, and returns its transaction.
func refusedForAScan(t *testing.T, tm team, script string) string {
	t.Helper()
	tm.developer.Block()
	v := <-tm.run(script)
	wantRefusal(t, v, "show_qr")
	return regexp.MustCompile(`transaction_id (\w{43})`).FindStringSubmatch(v.Reason)[1]
}

func TestRepeatAfterAScanMeetsTheSameTransaction(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]gate.Decision{"Approve": gate.Approved, "Deny": gate.Refused} {
		t.Run(answer, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t)
			id := refusedForAScan(t, tm, "make deploy")
			tm.developer.Scan(tm.Result(id).Step.URL).Tap(answer)
			wantDecision(t, <-tm.run("make deploy"), want)
			if ids := tm.transactions(); len(ids) != 1 {
				t.Errorf("there are %d transactions", len(ids))
			}
		})
	}
}

func TestTicketProvesNothing(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	mild := refusedForAScan(t, tm, "make deploy TO=staging")
	harsh := refusedForAScan(t, tm, "make deploy TO=production")
	_, err := tm.Client("agent").Cancel(tm.Ctx, harsh)
	tm.Must(err)
	tm.developer.Scan(tm.Result(mild).Step.URL).Tap("Approve")
	pending, err := os.ReadFile(filepath.Join(tm.cfg.CacheDir, "tickets", "1.json"))
	tm.Must(err)
	tm.write("cache/assent/tickets/1.json", strings.Replace(string(pending), harsh, mild, 1))

	verdict := tm.run("make deploy TO=production")
	asked := tm.developer.WaitFor("a new question", func(m telegramsim.Message) bool { return len(m.Buttons) > 0 && strings.Contains(m.Text, "production") })
	_, err = tm.developer.Tap(tm.Ctx, asked, "Deny")
	tm.Must(err)
	wantRefusal(t, <-verdict, "denied")
}

func TestRulesFillSlotsFromTheCall(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	verdict := tm.hook(tm.Ctx, gate.Call{Dir: tm.project, Tool: "mcp__shop__refund", Input: json.RawMessage(`{"amount": 12345678901234567.89}`)})
	card := tm.Phone("manager").NextCard()
	card.Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)

	verdict = tm.hook(tm.Ctx, gate.Call{Dir: tm.project, Slash: "cycle", Arguments: "tidy up", Typed: true})
	typed := tm.developer.NextCard()
	typed.Tap("Approve")
	wantDecision(t, <-verdict, gate.Approved)
	if !strings.Contains(card.Text, "Refund 12345678901234567.89?") || !slices.Equal(typed.Styled("code")[:2], []string{"/cycle", "person"}) {
		t.Errorf("the cards are:\n%s\n%s", card.Text, typed.Text)
	}
}

func TestCommandTooLongToShowIsNotAsked(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	wantRefusal(t, <-tm.run("make deploy # "+strings.Repeat("x ", 100_000)), "split it")
	if ids := tm.transactions(); len(ids) > 0 {
		t.Errorf("it was asked: %v", ids)
	}
}
