package gate_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/gate"
	"assent/gate/login"
	"assent/server/servertest"
	"assent/server/servertest/answertest"
)

const budgetPolicy = `
people:
  developer: {telegram: 1001}
  manager: {telegram: 1003}
clients:
  agent: {secret_env: AGENT_SECRET, owner: developer, actions: [costly-run]}
  other: {secret_env: OTHER_SECRET, owner: developer, actions: [costly-run]}
actions:
  costly-run:
    slots:
      run: {type: string, max_length: 64, required: true}
      cost_usd: {type: number, min: 0, required: true}
    wordings: {en: ["Spend {cost_usd} USD on {run}?"]}
    steps:
      - {name: developer, approvers: [requester]}
      - {name: manager, approvers: [manager], when: {cost_usd: {at_least: 100, over: 24h}}}
gate:
  budget: {usd: 50, top_up: 30, ask: costly-run, prices: {"*": {input: 1, output: 1}}}
`

// A spender is one conversation of a team that has a budget.
type spender struct {
	team
	session string
}

func newSpender(t *testing.T) spender { return newSpenderUnder(t, budgetPolicy) }

func newSpenderUnder(t *testing.T, policy string) spender {
	t.Parallel()
	h, l := servertest.New(t, servertest.WithPolicy(policy)), newLaptop(t)
	l.cfg.Login = &login.Login{URL: h.URL, ClientID: "agent", Secret: servertest.Secret}
	return spender{team{h, l, h.Phone("developer")}, "first"}
}

func (s spender) transcript() string { return filepath.Join(s.cfg.Home, s.session+".jsonl") }

func (s spender) record(format string, values ...any) {
	file, err := os.OpenFile(s.transcript(), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	s.Must(err)
	_, err = fmt.Fprintf(file, format+"\n", values...)
	s.Must(errors.Join(err, file.Close()))
}

func (s spender) spend(usd int) {
	s.record(`{"type":"assistant","message":{"id":%q,"model":"m","usage":{"output_tokens":%d000000}}}`, rand.Text(), usd)
}

func (s spender) use(tool, input string) <-chan gate.Verdict {
	return s.hook(s.Ctx, gate.Call{Agent: "Claude Code", Session: s.session, Dir: s.project, Transcript: s.transcript(), Tool: tool, Input: json.RawMessage(input)})
}

func (s spender) work() <-chan gate.Verdict { return s.use("Read", "{}") }

func (s spender) answer(person *servertest.Phone, answer string, texts ...string) {
	s.t.Helper()
	card := person.NextCard()
	for _, text := range texts {
		if !strings.Contains(card.Text, text) {
			s.t.Errorf("the card lacks %q:\n%s", text, card.Text)
		}
	}
	card.Tap(answer)
}

func (s spender) wantQuestions(n int) {
	s.t.Helper()
	if got := len(s.transactions()); got != n {
		s.t.Errorf("people were asked %d times, want %d", got, n)
	}
}

func TestParallelCallsShareOneTopUpThatOutlivesTheCache(t *testing.T) {
	s := newSpender(t)
	s.spend(50)
	wantDecision(t, <-s.work(), gate.Passed)
	s.spend(31)
	calls := []<-chan gate.Verdict{s.work(), s.work(), s.work()}
	s.answer(s.developer, "Approve", "Spend 60 USD", "has spent 81 USD")
	for _, verdict := range calls {
		wantDecision(t, <-verdict, gate.Passed) // not Approved, which would skip the harness's own prompt
	}
	s.Must(os.RemoveAll(s.cfg.CacheDir))
	s.spend(29)
	wantDecision(t, <-s.work(), gate.Passed)
	s.wantQuestions(1)
}

func TestWithTheHostDownWorkGoesOnUpToTheLimit(t *testing.T) {
	s := newSpender(t)
	s.spend(60)
	verdict := s.work()
	s.answer(s.developer, "Approve")
	wantDecision(t, <-verdict, gate.Passed)
	s.Must(s.Close())
	s.spend(20)
	wantDecision(t, <-s.work(), gate.Passed)
	s.spend(1)
	wantRefusal(t, <-s.work(), "cannot get an answer", "81 USD")
}

func TestDeniedTopUpStopsTheWorkUntilAPersonWrites(t *testing.T) {
	s := newSpender(t)
	s.spend(60)
	calls := []<-chan gate.Verdict{s.work(), s.work()}
	s.answer(s.developer, "Deny")
	for _, verdict := range calls {
		wantRefusal(t, <-verdict, "denied", "60 USD")
	}
	s.spend(1)
	wantRefusal(t, <-s.work(), "denied")
	for _, tool := range []string{"ToolSearch", "mcp__assent__show_qr", "mcp__plugin_assent_assent__approve_run"} {
		wantDecision(t, <-s.use(tool, "{}"), gate.Passed)
	}
	wantRefusal(t, <-s.use("mcp__shop__show_qr", "{}"), "denied")
	s.wantQuestions(1)

	s.record(`{"type":"user","message":{"content":"Ask again."}}`)
	verdict := s.work()
	s.answer(s.developer, "Approve", "61 USD")
	wantDecision(t, <-verdict, gate.Passed)
}

var lowerablePolicy = strings.Replace(budgetPolicy, "min: 0,", "min: 0, adjust: lower,", 1)

func TestLoweredTopUpRaisesTheLimitByOnlyThatMuch(t *testing.T) {
	s := newSpenderUnder(t, lowerablePolicy)
	s.spend(60)
	verdict := s.work()
	answertest.ApproveLess(s.Host, s.developer, "15")
	wantRefusal(t, <-verdict, "only 15 USD of the 30 USD top-up", "leaves 5 USD")
	s.spend(5)
	wantDecision(t, <-s.work(), gate.Passed)
	s.spend(1)
	verdict = s.work()
	s.developer.WaitForText("has spent 66 USD")
	answertest.ApproveLess(s.Host, s.developer, "0.5")
	wantRefusal(t, <-verdict, "stopped the work", "only 0.5 USD", "limit of 65.5 USD")
	wantRefusal(t, <-s.work(), "stopped the work")
	s.wantQuestions(2)
}

func TestLoweredDailyTopUp(t *testing.T) {
	s := newSpenderUnder(t, lowerablePolicy).spendTheDay().clear()
	s.spend(10)
	verdict := s.work()
	answertest.ApproveLess(s.Host, s.developer, "12")
	wantRefusal(t, <-verdict, "only 12 USD of the 30 USD top-up", "leaves 2 USD")
	wantDecision(t, <-s.work(), gate.Passed)
	s.spend(3)
	verdict = s.work()
	s.developer.WaitForText("have spent 213 USD")
	answertest.ApproveLess(s.Host, s.developer, "0.5")
	wantRefusal(t, <-verdict, "daily limit of 212.5 USD")
}

func TestLoweringAnotherSlotThanTheCostRaisesNoLimit(t *testing.T) {
	s := newSpenderUnder(t, strings.Replace(budgetPolicy, "      cost_usd:", "      output_mtok: {type: number, adjust: lower}\n      cost_usd:", 1))
	s.spend(60)
	verdict := s.work()
	answertest.ApproveLess(s.Host, s.developer, "15")
	wantRefusal(t, <-verdict, "lowered output_mtok from 60 to 15")
	if slices.Contains(s.Events(""), "consumed") {
		t.Error("the whole cost was consumed")
	}
}

func TestApprovedRunLiftsAStopAndRaisesOnlyItsConversationsLimit(t *testing.T) {
	s := newSpender(t)
	s.spend(60)
	verdict := s.work()
	s.answer(s.developer, "Deny")
	wantRefusal(t, <-verdict, "denied")

	wantDecision(t, <-s.use("mcp__assent__approve_run", `{"name": "eval", "output_mtok": 20.0}`), gate.Passed)
	approved := make(chan gate.Verdict)
	go func() {
		ask := gate.Ask{Action: "costly-run", Slots: client.Slots{"run": "eval", "cost_usd": "20"}, Binding: "eval"}
		approved <- gate.New(s.cfg).ApproveRun(s.Ctx, json.RawMessage(`{"output_mtok":20,"name":"eval"}`), ask)
	}()
	s.answer(s.developer, "Approve", "eval")
	wantDecision(t, <-approved, gate.Approved)
	wantDecision(t, <-s.work(), gate.Passed)

	s.session = "second"
	s.spend(60)
	verdict = s.work()
	s.answer(s.developer, "Deny")
	wantRefusal(t, <-verdict, "limit of 50 USD")
}

func TestSmallTopUpsAddUpAndReachTheManager(t *testing.T) {
	s := newSpender(t)
	for i := range 4 {
		s.session = fmt.Sprint(i)
		s.spend(51)
		verdict := s.work()
		s.answer(s.developer, "Approve", "Spend 30 USD")
		if i == 3 {
			s.answer(s.Phone("manager"), "Approve", "Spend 30 USD", "120")
		}
		wantDecision(t, <-verdict, gate.Passed)
	}
}

func TestTopUpSurvivesAScanThoughSpendingMoves(t *testing.T) {
	s := newSpender(t)
	s.developer.Block()
	s.spend(60)
	wantRefusal(t, <-s.work(), "show_qr")
	s.spend(1)
	s.developer.Scan(s.Result(s.transactions()[0]).Step.URL).Tap("Approve")
	wantDecision(t, <-s.work(), gate.Passed)
	s.wantQuestions(1)
}

func TestHostCountsOnlyWhatThisClientHasConsumed(t *testing.T) {
	s := newSpender(t)
	want := func(caller, usd string) {
		t.Helper()
		if got, err := s.Client(caller).Spend(s.Ctx, "c-1"); err != nil || got.ApprovedUSD != usd {
			t.Errorf("%s has %v, %v; want %s", caller, got, err, usd)
		}
	}
	use := client.Use{ActionType: "costly-run", SlotValues: client.Slots{"run": "eval", "cost_usd": "1.25"}, Binding: client.SpendBinding("c-1", "x")}
	id := s.Ask(client.Request{ActionType: use.ActionType, SlotValues: use.SlotValues, Binding: use.Binding}).TransactionID
	s.answer(s.developer, "Approve")
	want("agent", "0")
	s.Must(s.Client("agent").Consume(s.Ctx, id, use))
	want("agent", "1.25")
	want("other", "0")
	if _, err := s.Client("agent").Spend(s.Ctx, "c\x00%1"); err == nil || !strings.Contains(err.Error(), "letters, digits") {
		t.Errorf("a bad name gives %v", err)
	}
}
