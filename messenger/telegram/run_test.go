package telegram_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/messenger/telegram"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

func conflicts(h *servertest.Host) int {
	return len(slices.DeleteFunc(h.Telegram.Calls("getUpdates"), func(c telegramsim.Call) bool { return c.Status != http.StatusConflict }))
}

func approveAPush(h *servertest.Host) {
	id := h.AskToPush("fix")
	h.Phone("developer").NextCard().Tap("Approve")
	h.WantOutcome(id, client.Confirmed, "")
}

// otherProgram calls the simulated Bot API with the host's token.
func otherProgram(h *servertest.Host, method string, params url.Values) {
	resp, err := http.PostForm(servertest.TelegramSettings(&h.Config).APIURL+"/bot"+telegramsim.DefaultToken+"/"+method, params)
	h.Must(err)
	h.Must(resp.Body.Close())
}

func heardAt(h *servertest.Host) (at time.Time) {
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT coalesce(heard_at, 'epoch') FROM channels`).Scan(&at))
	return at
}

func TestOneReplicaPollsAndTheOtherTakesOver(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Must(h.Telegram.Wait(h.Ctx, h.Telegram.Polling))
	replica := h.Replica()
	for range 3 {
		approveAPush(replica)
	}
	if n := conflicts(h); n != 0 {
		t.Errorf("the replicas' polls collided %d times", n)
	}
	id := replica.AskToPush("fix")
	phone := h.Phone("developer")
	card := phone.NextCard()
	h.Must(h.Close())
	press(phone, card, "Approve")
	replica.WantOutcome(id, client.Confirmed, "")
}

func TestPollerRecoversFromAnotherProgram(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	for method, params := range map[string]url.Values{"getUpdates": nil, "setWebhook": {"url": {h.URL + "/elsewhere"}}} {
		before := conflicts(h)
		h.Must(h.Telegram.Wait(h.Ctx, h.Telegram.Polling))
		otherProgram(h, method, params)
		approveAPush(h)
		if conflicts(h) == before {
			t.Errorf("%s caused no conflict", method)
		}
	}
	if !strings.Contains(h.Log(), "another program is using this bot's token") {
		t.Error("the log does not name the cause")
	}
}

func TestDeafPollerIsNotHeard(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	h.Must(h.Telegram.Wait(h.Ctx, h.Telegram.Polling))
	before := heardAt(h)
	if before.Unix() == 0 {
		t.Fatal("a polling bot was never heard")
	}
	h.Telegram.Fail("getUpdates", 1<<30, telegramsim.Fault{Status: http.StatusConflict})
	otherProgram(h, "setWebhook", url.Values{"url": {h.URL + "/elsewhere"}})
	h.Must(h.Telegram.Wait(h.Ctx, func() bool { return conflicts(h) >= 4 }))
	if got := heardAt(h); !got.Equal(before) {
		t.Errorf("heard at %v, in an outage that began after %v", got, before)
	}
	h.Telegram.Heal()
	approveAPush(h)
	h.Must(h.Telegram.Settle(h.Ctx))
	if !heardAt(h).After(before) {
		t.Error("not heard after the outage")
	}
}

func TestUpdateIDsMayStartAgain(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	approveAPush(h)
	h.Must(h.Telegram.Settle(h.Ctx))
	h.Telegram.RestartUpdateIDs(3)
	approveAPush(h)
}

func TestHostStartsWhileTelegramIsAway(t *testing.T) {
	bothWays(t, func(t *testing.T, mode servertest.Option) {
		h := servertest.New(t)
		h.Telegram.Fail("getMe", 2, telegramsim.Fault{LoseReply: true})
		h.Restart(mode)
		approveAPush(h)
	})
}

func TestReplicasShareTheWebhook(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithWebhook())
	h.Replica() // it sets the webhook last, and the first host must know its secret
	approveAPush(h)
	h.Must(h.Telegram.Settle(h.Ctx))
	if heardAt(h).Unix() == 0 {
		t.Error("the webhook was never heard")
	}
}

func TestWebhookWantsItsSecret(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithWebhook())
	id := h.AskToPush("fix")
	approve, _ := h.Phone("developer").NextCard().Button("Approve")
	update := `{"update_id": 1, "callback_query": {"id": "1", "from": {"id": 1001}, "data": "` + approve.Data + `",
		"message": {"message_id": 1, "date": 1, "chat": {"id": 1001, "type": "private"}}}}`
	for _, try := range []struct {
		method, secret string
		want           int
	}{
		{http.MethodPost, "", http.StatusUnauthorized},
		{http.MethodPost, "wrong", http.StatusUnauthorized},
		{http.MethodGet, "", http.StatusMethodNotAllowed},
	} {
		req, err := http.NewRequestWithContext(h.Ctx, try.method, h.URL+telegram.Descriptor.Route, strings.NewReader(update))
		h.Must(err)
		req.Header.Set("X-Telegram-Bot-Api-Secret-Token", try.secret)
		resp, err := http.DefaultClient.Do(req)
		h.Must(err)
		h.Must(resp.Body.Close())
		if got := h.Result(id).Outcome; resp.StatusCode != try.want || got != client.Pending {
			t.Errorf("%+v: status %d, outcome %s", try, resp.StatusCode, got)
		}
	}
}

func TestWebhookThatWasTakenAwayIsSetAgain(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithWebhook())
	h.Telegram.Fail("getWebhookInfo", 1<<30, telegramsim.Fault{Status: 500}) // so that it looks again soon
	h.Restart()
	otherProgram(h, "deleteWebhook", nil)
	h.Telegram.Heal()
	approveAPush(h)
}
