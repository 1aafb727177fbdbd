package telegram_test

import (
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/internal/postgres/pgtest"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

// bothWays runs a story once by long polling and once by webhook.
func bothWays(t *testing.T, story func(*testing.T, servertest.Option)) {
	t.Parallel()
	for name, mode := range map[string]servertest.Option{"polling": servertest.WithPolicy(servertest.Policy), "webhook": servertest.WithWebhook()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t, mode)
		})
	}
}

// press taps a button without waiting for the bot.
func press(p *servertest.Phone, card servertest.Card, label string) *telegramsim.Press {
	b, _ := card.Button(label)
	return p.Press(card.Message, b.Data)
}

func TestChainSurvivesARestart(t *testing.T) {
	bothWays(t, func(t *testing.T, mode servertest.Option) {
		h := servertest.New(t, mode)
		id := h.AskToPush("main")
		h.Phone("developer").NextCard().Tap("Approve")
		reviewer := h.Phone("reviewer")
		card := reviewer.NextCard()
		h.Must(h.Close())
		press(reviewer, card, "Approve")
		h.Telegram.ExpirePresses() // so its toast will be refused
		h.Start()
		h.WantOutcome(id, client.Confirmed, "")
		card.Closed()
		h.Must(h.Telegram.Settle(h.Ctx))
		if got := h.Telegram.Commands("ru"); !slices.Contains(got, "pending") {
			t.Errorf("the menu holds %q", got)
		}
	})
}

func TestRepeatedUpdateChangesNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, mode servertest.Option) {
		h := servertest.New(t, mode)
		id := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
		h.WaitForEvent(id, "delivered", 3)
		h.Phone("reviewer").NextCard().Tap("Approve")
		h.Telegram.RepeatUpdate()
		h.Must(h.Telegram.Settle(h.Ctx))
		h.WantEvents(id, "created", "step_started", "delivered", "delivered", "delivered", "approved")
	})
}

func TestHopelessUpdateBlocksNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, mode servertest.Option) {
		h := servertest.New(t, mode)
		id := h.AskToPush("fix")
		for _, update := range []string{
			`{"message": 7}`, `{"message": {}}`, `{"callback_query": {"id": "1"}}`, `{"something_new": {}}`,
			`{"message": {"from": {"id": 1002, "first_name": "Postgres refuses \u0000"}, "chat": {"id": 1002, "type": "private"}, "text": "hi"}}`,
		} {
			h.Must(h.Telegram.Inject(update))
		}
		h.Phone("developer").NextCard().Tap("Approve")
		h.WantOutcome(id, client.Confirmed, "")
		if n := strings.Count(h.Log(), "dropped a Telegram update"); n != 2 {
			t.Errorf("%d updates were logged as dropped, want 2", n)
		}
	})
}

func TestTapWaitsForPostgres(t *testing.T) {
	bothWays(t, func(t *testing.T, mode servertest.Option) {
		link := pgtest.Proxy(t, pgtest.URL(t))
		h := servertest.New(t, mode, servertest.WithDatabase(link.URL()))
		phone := h.Phone("developer")
		for _, lose := range []func(){link.LoseNextCommit, link.LoseNextCommitReply} {
			id := h.AskToPush("fix")
			card := phone.NextCard()
			h.WaitForEvent(id, "delivered", 1)
			lose()
			card.Tap("Approve")
			h.WantEvents(id, "created", "step_started", "delivered", "approved", "confirmed")
			if link.Armed() {
				t.Fatal("no commit was lost")
			}
		}

		id := h.AskToPush("fix")
		card := phone.NextCard()
		link.Cut()
		tap := press(phone, card, "Approve")
		h.Must(h.Telegram.Wait(h.Ctx, func() bool {
			address, failure := h.Telegram.Webhook()
			return strings.Contains(failure, "503") || address == "" && !h.Telegram.Polling()
		}))
		link.Restore()
		_, err := tap.Toast(h.Ctx)
		h.Must(err)
		h.WantOutcome(id, client.Confirmed, "")
	})
}

func TestForwardedAndGroupMessagesDoNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, mode servertest.Option) {
		h := servertest.New(t, mode)
		asked := h.Ask(client.Request{ActionType: "refund", SlotValues: client.Slots{"amount": "5"}})
		_, token, _ := strings.Cut(asked.ChannelEntry.URL, "start=")
		phone := h.Phone("developer")
		for _, text := range []string{"/start " + token, "/pending"} {
			phone.Forward(text)
			phone.SendInGroup(-100, text)
		}
		h.Must(h.Telegram.Settle(h.Ctx))
		var work int
		h.Must(h.DB.QueryRow(h.Ctx, `SELECT count(*) FROM river_job`).Scan(&work))
		if work != 0 {
			t.Fatalf("%d jobs were queued; the chat holds%s", work, phone)
		}
		phone.Scan(asked.ChannelEntry.URL).Tap("Approve")
		h.WantOutcome(asked.TransactionID, client.Confirmed, "")
	})
}
