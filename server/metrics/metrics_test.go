package metrics_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"assent/approval/client"
	"assent/internal/postgres/pgtest"
	"assent/messenger/telegram/telegramsim"
	"assent/server/metrics"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

type prometheus struct {
	t      *testing.T
	h      *servertest.Host
	target http.Handler
}

func watch(t *testing.T, h *servertest.Host) prometheus {
	target, err := metrics.New(h.Ctx, h.DB, h.Audit, h.Approvals.Operator, slog.New(slog.DiscardHandler))
	h.Must(err)
	return prometheus{t, h, target}
}

func (p prometheus) get() *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	p.target.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return reply
}

// scrape reads the page with Prometheus's own parser, and names each series without its prefix.
func (p prometheus) scrape() map[string]float64 {
	reply := p.get()
	for reply.Code != http.StatusOK && p.h.Ctx.Err() == nil {
		reply = p.get()
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(reply.Body)
	p.h.Must(err)
	series := map[string]float64{}
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		p.h.Must(err)
		for _, s := range samples {
			series[strings.TrimPrefix(s.Metric.String(), "assent_")] = float64(s.Value)
		}
	}
	return series
}

// await scrapes until a series has reached a value, and returns that scrape.
func (p prometheus) await(name string, least float64) map[string]float64 {
	for {
		if series := p.scrape(); series[name] >= least {
			return series
		}
		p.h.Must(p.h.Ctx.Err())
	}
}

func (p prometheus) want(series, want map[string]float64) {
	p.t.Helper()
	for name, value := range want {
		if got, ok := series[name]; !ok || got != value {
			p.t.Errorf("%s is %v (present: %t), want %v", name, got, ok, value)
		}
	}
}

func TestEveryReplicaCountsWhatAnyDidOnce(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	other := h.Replica()
	first, second := watch(t, h), watch(t, other)
	before := first.scrape()

	id := h.AskToPush("main")
	h.Phone("developer").NextCard().Tap("Approve")
	h.Phone("reviewer").NextCard().Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
	h.Phone("manager").Block()
	other.WaitForEvent(other.Ask(client.Request{ActionType: "lenient"}).TransactionID, "delivery_failed", 1)
	id = other.Ask(client.Request{ActionType: "refund", SlotValues: client.Slots{"amount": "1"}}).TransactionID
	h.PassDeadline(id)
	h.WantOutcome(id, client.Expired, client.Unanswered)

	for _, p := range []prometheus{first, second, first} {
		series := p.await(`transactions_ended_total{outcome="expired"}`, 1)
		p.want(series, map[string]float64{
			"transactions_created_total": 3, "transactions_pending": 1,
			`transactions_ended_total{outcome="confirmed"}`: 1, `transactions_ended_total{outcome="declined"}`: 0,
			"answer_duration_seconds_count": 2, `answer_duration_seconds_bucket{le="300"}`: 2, "delivery_duration_seconds_count": 2,
			`delivery_failures_total{reason="blocked"}`: 1,
		})
		if len(series) != len(before) || series["answer_duration_seconds_sum"] <= 0 {
			t.Errorf("%d series became %v", len(before), series)
		}
	}
	late := watch(t, h)
	late.want(late.scrape(), map[string]float64{"transactions_created_total": 0, "transactions_pending": 1})
}

func TestAStuckCardShowsLongBeforeItIsGivenUp(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	p := watch(t, h)
	p.want(p.scrape(), map[string]float64{"deliveries_waiting": 0, "delivery_lag_seconds": 0})
	h.Telegram.Fail("sendMessage", 1000, telegramsim.Fault{Status: http.StatusInternalServerError})
	h.AskToPush("topic")
	if series := p.await("deliveries_failing", 1); series["deliveries_waiting"] != 1 || series["delivery_lag_seconds"] <= 0 {
		t.Errorf("got %v", series)
	}
}

func TestAStuckSealerShowsAndALostDatabaseFailsTheScrape(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	p := watch(t, h)
	_, err := h.DB.Exec(h.Ctx, `ALTER TABLE audit_checkpoints ADD CHECK (false) NOT VALID`)
	h.Must(err)
	h.AskToPush("topic")
	if series := p.scrape(); series["audit_unsealed_entries"] < 2 || series["audit_sealing_lag_seconds"] <= 0 {
		t.Errorf("got %v", series)
	}
	h.Must(h.Close())
	if status := p.get().Code; status != http.StatusServiceUnavailable {
		t.Errorf("with no database the scrape got %d", status)
	}
}
