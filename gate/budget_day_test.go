package gate_test

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/approval/policy"
	"assent/gate"
	"assent/server/servertest"
)

// clear starts a new conversation.
func (s spender) clear() spender {
	s.session = rand.Text()
	return s
}

// spendTheDay uses 200 USD, all that budgetPolicy allows in a day, and returns the last conversation.
func (s spender) spendTheDay() spender {
	s.t.Helper()
	for range 4 {
		s = s.clear()
		s.spend(50)
		wantDecision(s.t, <-s.work(), gate.Passed)
	}
	return s
}

func TestFreshConversationsShareADailyLimit(t *testing.T) {
	s := newSpender(t)
	s.spendTheDay()
	s.spend(10)
	first := s.work()
	card := s.developer.NextCard()
	second := s.clear().work()
	if !strings.Contains(card.Text, "Spend 30 USD on today's conversations, which have spent 210 USD") {
		t.Errorf("the card says:\n%s", card.Text)
	}
	card.Tap("Approve")
	wantDecision(t, <-first, gate.Passed)
	wantDecision(t, <-second, gate.Passed)

	s.Must(os.RemoveAll(s.cfg.CacheDir))
	s = s.clear()
	s.spend(20)
	wantDecision(t, <-s.work(), gate.Passed)
	s.wantQuestions(1)
	s.spend(1)
	verdict := s.work()
	s.answer(s.developer, "Deny", "231 USD")
	wantRefusal(t, <-verdict, "daily limit of 230 USD")
}

func TestDailyLimitFollowsAPersonToAnotherMachine(t *testing.T) {
	s := newSpender(t)
	s.spendTheDay()
	other := s.clear()
	other.cfg.CacheDir, other.cfg.Login = t.TempDir(), new(*s.cfg.Login)
	other.cfg.Login.ClientID = "other"
	other.spend(1)
	verdict := other.work()
	s.answer(s.developer, "Approve", "201 USD")
	wantDecision(t, <-verdict, gate.Passed)

	s.spend(29)
	wantDecision(t, <-s.work(), gate.Passed)
	s.wantQuestions(1)
}

func TestSpendingAfterAConversationsLastCallCountsWithTheHostDown(t *testing.T) {
	s := newSpender(t)
	wantDecision(t, <-s.work(), gate.Passed)
	s.Must(s.Close())
	for range 5 {
		s = s.clear()
		wantDecision(t, <-s.work(), gate.Passed)
		s.spend(45)
	}
	wantRefusal(t, <-s.clear().work(), "225 USD", "daily limit of 200 USD", "cannot get an answer")
}

func TestDeniedDailyTopUpStopsEachConversationUntilItsNextPrompt(t *testing.T) {
	s := newSpender(t)
	earlier := s.spendTheDay()
	s.spend(1)
	verdict := s.work()
	s.answer(s.developer, "Deny")
	wantRefusal(t, <-verdict, "denied")
	wantRefusal(t, <-earlier.work(), "denied")
	s.wantQuestions(1)

	earlier.record(`{"type":"user","message":{"content":"Ask again."}}`)
	verdict = earlier.work()
	s.answer(s.developer, "Approve")
	wantDecision(t, <-verdict, gate.Passed)
	wantDecision(t, <-s.work(), gate.Passed)
	s.wantQuestions(2)
}

func TestYesterdaysSpendingIsNotTodays(t *testing.T) {
	s := newSpender(t)
	s.spendTheDay()
	resumed := s.clear()
	resumed.record(`{"type":"assistant","timestamp":%q,"message":{"id":"a","model":"m","usage":{"output_tokens":40000000}}}`,
		time.Now().Add(-24*time.Hour).Format(time.RFC3339))
	wantDecision(t, <-resumed.work(), gate.Passed)
	resumed.spend(1)
	verdict := resumed.work()
	s.answer(s.developer, "Approve", "which have spent 201 USD")
	wantDecision(t, <-verdict, gate.Passed)
}

func TestOneTopUpServesAConversationThatPassesBothLimits(t *testing.T) {
	s := newSpenderUnder(t, strings.Replace(budgetPolicy, "top_up: 30", "daily_usd: 55, top_up: 90", 1))
	s.spend(60)
	verdict := s.work()
	s.answer(s.developer, "Approve", "this conversation")
	wantDecision(t, <-verdict, gate.Passed)

	other := s.clear()
	other.spend(45)
	wantDecision(t, <-other.work(), gate.Passed)
	other = s.clear()
	other.spend(45)
	verdict = other.work()
	s.answer(s.developer, "Deny", "90 USD so far")
	wantRefusal(t, <-verdict, "daily limit of 55 USD")
	wantDecision(t, <-s.work(), gate.Passed) // it has 30 approved USD left
}

func TestStarterAsksAboutTheDayInItsOwnWords(t *testing.T) {
	starter := strings.NewReplacer("  developer: {}", "  developer: {telegram: 1001}", "  cli:", "  agent:\n    secret_env: AGENT_SECRET")
	s := newSpenderUnder(t, starter.Replace(string(policy.Starter("developer"))))
	var verdict <-chan gate.Verdict
	for i := range 5 {
		s = s.clear()
		s.record(`{"type":"assistant","message":{"id":"a","model":"claude-opus-5-5","usage":{"output_tokens":2250000}}}`)
		if verdict = s.work(); i < 4 {
			wantDecision(t, <-verdict, gate.Passed)
		}
	}
	s.answer(s.developer, "Approve", "has spent 225 USD today across conversations, over the daily limit of 200 USD")
	wantDecision(t, <-verdict, gate.Passed)
}

func TestARunKeepsTheBasisOfItsFirstCall(t *testing.T) {
	s := newSpender(t)
	const arguments = `{"name": "eval"}`
	for range 2 {
		s.record(`{"type":"assistant","message":{"id":%q,"model":"m","usage":{"input_tokens":10,"cache_read_input_tokens":90}}}`, rand.Text())
		wantDecision(t, <-s.use("mcp__assent__approve_run", arguments), gate.Passed)
		if got := gate.New(s.cfg).RunBasis(json.RawMessage(arguments)); got != (gate.RunBasis{Model: "m", Input: 100, Cached: 90}) {
			t.Errorf("the basis is %+v", got)
		}
	}
}

func TestHostKeepsEachPersonsDayApart(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(strings.Replace(budgetPolicy, "OTHER_SECRET, owner: developer", "OTHER_SECRET, owner: manager", 1)))
	today, yesterday := time.Now().UTC().Format(time.DateOnly), time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	for _, c := range []struct{ caller, day, conversation, usd, want string }{
		{"agent", today, "a", "1.5", "1.5"},
		{"agent", today, "a", "2.5", "2.5"},
		{"agent", today, "b", "1", "3.5"},
		{"agent", yesterday, "a", "7", "7"},
		{"other", today, "a", "9", "9"},
		{"agent", today, "b", "1", "3.5"},
		{"agent", today, "b", "-1", "decimals of 0 or more"},
		{"agent", today, "b", "NaN", "decimals of 0 or more"},
		{"agent", today, "b\x00", "1", "letters, digits"},
		{"agent", "2001-01-01", "b", "1", "clock"},
	} {
		total, err := h.Client(c.caller).ReportSpend(h.Ctx, client.SpendReport{Day: c.day, UnaskedUSD: map[string]string{c.conversation: c.usd}})
		if total.UnaskedUSD != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%v gives %v, %v", c, total, err)
		}
	}
}
