package approval_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/rules"
	"assent/server/servertest"
)

// crowdPolicy has the developer and then any one of n people approve, or only the latter.
func crowdPolicy(n int) string {
	var people, group strings.Builder
	for i := range n {
		fmt.Fprintf(&people, "  person-%d:\n    telegram: %d\n", i, 100_000+i)
		fmt.Fprintf(&group, "    - person-%d\n", i)
	}
	return "people:\n  developer: {telegram: 1001}\n" + people.String() + "groups:\n  everyone:\n" + group.String() + `auditors: [developer]
clients: {agent: {secret_env: AGENT_SECRET, owner: developer, actions: [first, second]}}
actions:
  first: {wordings: {en: ["Go ahead?"]}, steps: [{name: crowd, approvers: [everyone]}]}
  second:
    wordings: {en: ["Go ahead?"]}
    channels: [web, telegram]
    steps: [{name: own, approvers: [requester]}, {name: crowd, approvers: [everyone]}]
`
}

// pausedHost has Telegram as a channel, but works no job.
func pausedHost(t testing.TB, policy string) *servertest.Host {
	h := servertest.New(t, servertest.WithPolicy(policy), servertest.WithoutBot())
	h.Must(h.Jobs.QueuePause(h.Ctx, river.QueueDefault, nil))
	h.Restart()
	h.Must(h.Approvals.Channels.Record(h.Ctx, approval.Channel{Name: "telegram", DisplayName: "Telegram", LinkPrefix: h.URL + "/"}))
	return h
}

func cardOf(h *servertest.Host, id, account string) (token string) {
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT token FROM cards WHERE transaction_id = $1 AND card->'to'->>'id' = $2`, id, account).Scan(&token))
	return token
}

func approveAs(h *servertest.Host, token, account string) {
	answered, err := h.Approvals.People.Answer(h.Ctx, rules.Answer{Token: token, From: telegram(account), Chat: account, Approve: true})
	if h.Must(err); answered.Status != rules.Counted {
		h.Must(fmt.Errorf("the answer was %s", answered.Status))
	}
}

func TestAStepForAThousandPeopleAsksEachAndNamesAFew(t *testing.T) {
	t.Parallel()
	h := pausedHost(t, crowdPolicy(1000))
	id := h.Ask(client.Request{ActionType: "first"}).TransactionID
	if step := h.Result(id).Step; len(step.WaitingFor) != 1000 || len(step.Unreachable) > 0 {
		t.Fatalf("it waits for %d, and cannot reach %d", len(step.WaitingFor), len(step.Unreachable))
	}
	token := cardOf(h, id, "100999")
	card, err := h.Approvals.Cards.Get(h.Ctx, token)
	if h.Must(err); len(card.For) != 21 || card.For[20] != "+980" {
		t.Errorf("the card names %v", card.For)
	}
	approveAs(h, token, "100999")
	h.WantOutcome(id, client.Confirmed, "")
}

// BenchmarkLargeGroup reports each operation's time for 500 and for 5,000 people, and their ratio.
// Linear work gives 10 at most.
func BenchmarkLargeGroup(b *testing.B) {
	times := map[string]map[int]time.Duration{}
	for _, n := range []int{500, 5000} {
		h := pausedHost(b, crowdPolicy(n))
		browser := h.Browser("developer")
		timed := func(name string, work func()) { // keeps the best of the rounds
			began := time.Now()
			work()
			if times[name] == nil {
				times[name] = map[int]time.Duration{}
			}
			if took := time.Since(began); times[name][n] == 0 || took < times[name][n] {
				times[name][n] = took
			}
		}
		for range 3 {
			var id string
			timed("create", func() { id = h.Ask(client.Request{ActionType: "first"}).TransactionID })
			timed("result", func() { h.Result(id) })
			token := cardOf(h, id, "100001")
			timed("deliver-one", func() {
				card, err := h.Approvals.Cards.Get(h.Ctx, token)
				h.Must(err)
				h.Must(h.Approvals.Cards.Shown(h.Ctx, card, "ref", true))
			})
			timed("answer", func() { approveAs(h, token, "100001") })
			token = cardOf(h, h.Ask(client.Request{ActionType: "second"}).TransactionID, "1001")
			timed("start-second-step", func() { approveAs(h, token, "1001") })
			timed("people-page", func() {
				if status, _ := browser.Get("/web/people"); status != http.StatusOK {
					b.Fatalf("the page gave %d", status)
				}
			})
		}
		h.Must(h.Close())
	}
	for name, took := range times {
		b.Logf("%-18s %8.1f ms %8.1f ms %5.1fx", name, took[500].Seconds()*1e3, took[5000].Seconds()*1e3, float64(took[5000])/float64(took[500]))
	}
}
