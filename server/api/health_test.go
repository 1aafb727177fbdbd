package api_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"assent/approval"
	"assent/internal/postgres/pgtest"
	"assent/server/servertest"
)

func TestWithPostgresAwayTheAPIAnswers503AndThenRecovers(t *testing.T) {
	t.Parallel()
	link := pgtest.Proxy(t, pgtest.URL(t))
	h := servertest.New(t, servertest.WithDatabase(link.URL()))
	agent := signIn(t, h, "agent")
	id := approvedPush(h)

	link.Cut()
	for _, r := range []reply{
		agent.grant(url.Values{"grant_type": {"client_credentials"}}),
		agent.exchange(id),
		agent.post(createPath, pushTopic),
		agent.get(route(id, "result")),
		agent.get(route(id, "qr.png")),
		agent.post(route(id, "cancel"), ""),
		agent.post(route(id, "consume"), use("topic", "k")),
		agent.get("/health/ready"),
		agent.get("/health/channels"),
	} {
		r.wantError(503, "store_unavailable")
	}
	agent.get("/health/live").want(http.StatusOK)

	link.Restore()
	for r := agent.get("/health/ready"); r.status != http.StatusOK; r = agent.get("/health/ready") {
		r.wantError(503, "store_unavailable") // each failure discards one dead connection
	}
	h.Must(h.Client("agent").Consume(h.Ctx, id, useTopic))
}

func TestUnforeseenFailureIsLoggedAndNotShown(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	agent := signIn(t, h, "agent")
	_, err := h.DB.Exec(h.Ctx, `ALTER TABLE transactions ADD CONSTRAINT broken CHECK (false)`)
	h.Must(err)
	r := agent.post(createPath, pushTopic).wantError(500, "internal_error")
	if strings.Contains(r.body, "broken") || !strings.Contains(h.Log(), "broken") {
		t.Errorf("the cause belongs in the log alone; the reply is %s", r.body)
	}
}

func TestTheInboxNeedsNoBotAndNoHeartbeat(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot())
	agent := signIn(t, h, "agent")
	if r := agent.get("/health/channels").want(http.StatusOK); !strings.Contains(r.body, `{"name":"web","status":"ok"}`) {
		t.Errorf("got %s, want the web to be healthy", r.body)
	}
	if r := agent.post(createPath, pushTopic).want(http.StatusCreated); !strings.Contains(r.body, `"kind":"page_url","channel_type":null,"display_name":null`) {
		t.Errorf("got %s, want a page_url", r.body)
	}
}

func TestHostWithNoBotSaysSoAndStoresNothing(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithoutBot())
	agent := signIn(t, h, "agent")
	agent.get("/health/ready").want(http.StatusOK)
	if r := agent.get("/health/channels").want(http.StatusServiceUnavailable); !strings.Contains(r.body, "no_channel") {
		t.Errorf("got %s, want no_channel", r.body)
	}
	agent.post(createPath, pushTopic).wantError(503, "channel_display_failed", "TELEGRAM_BOT_TOKEN")
	wantTransactions(t, h, 0)
}

func TestChannelThatHasStoppedHearingIsShown(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithoutBot())
	monitor := caller{t: t, h: h}
	h.Must(h.Approvals.Channels.Record(h.Ctx, approval.Channel{Name: "telegram"}))
	monitor.get("/health/channels").want(http.StatusServiceUnavailable)

	h.Must(h.Approvals.Channels.Heard(h.Ctx, "telegram"))
	monitor.get("/health/channels").want(http.StatusOK)

	_, err := h.DB.Exec(h.Ctx, `UPDATE channels SET heard_at = now() - interval '3 minutes'`)
	h.Must(err)
	if r := monitor.get("/health/channels").want(http.StatusServiceUnavailable); !strings.Contains(r.body, `"name":"telegram","status":"silent"`) {
		t.Errorf("got %s, want a silent telegram", r.body)
	}
}
