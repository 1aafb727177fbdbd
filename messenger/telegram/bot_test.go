package telegram_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"assent/internal/postgres/pgtest"
	"assent/messenger"
	"assent/messenger/telegram"
	"assent/messenger/telegram/telegramsim"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func newBot(t *testing.T, token string) (messenger.Bot, *telegramsim.Server, *httptest.Server) {
	t.Helper()
	sim := telegramsim.New(telegramsim.Config{})
	sim.Phone(telegramsim.User{ID: 1}).StartedEarlier()
	api := httptest.NewServer(sim)
	t.Cleanup(api.Close)
	bot, err := (&telegram.Settings{Token: token, APIURL: api.URL + "/"}).NewBot(messenger.Deps{})
	if err != nil {
		t.Fatal(err)
	}
	return bot, sim, api
}

func hello(ctx context.Context, bot messenger.Bot, chat string) error {
	_, err := bot.Show(ctx, chat, "", messenger.Message{Text: []messenger.Span{{Text: "hello"}}})
	return err
}

func TestTokenAsSavedInAFileWorks(t *testing.T) {
	t.Parallel()
	bot, _, _ := newBot(t, "\uFEFF"+telegramsim.DefaultToken+" \r\n")
	if err := hello(t.Context(), bot, "1"); err != nil {
		t.Error(err)
	}
}

func TestBadSettingsAreNamedWithoutTheToken(t *testing.T) {
	t.Parallel()
	const local = "http://127.0.0.1:1"
	for _, token := range []string{"", "hunter2", `"1:hunter2"`, "bot1:hunter2", "1:hunter2/x", "1:hunter2 x"} {
		if _, err := (&telegram.Settings{Token: token, APIURL: local}).NewBot(messenger.Deps{}); !errors.Is(err, messenger.ErrBadToken) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("token %q: %v", token, err)
		}
	}
	for want, cfg := range map[string]*telegram.Settings{
		"API address":  {Token: "1:a", APIURL: "localhost:8081"},
		"public https": {Token: "1:a", APIURL: local, Webhook: true},
	} {
		if _, err := cfg.NewBot(messenger.Deps{PublicURL: "http://assent.example.com", Secret: strings.ToUpper}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	bot, _, _ := newBot(t, "1:revoked")
	if err := bot.Connect(t.Context()); !errors.Is(err, messenger.ErrBadToken) {
		t.Errorf("a token that Telegram rejects: %v", err)
	}
}

func TestPassingErrorsHoldNoToken(t *testing.T) {
	t.Parallel()
	bot, sim, api := newBot(t, telegramsim.DefaultToken)
	sim.Fail("getMe", 1, telegramsim.Fault{LoseReply: true})
	sim.Fail("sendMessage", 1, telegramsim.Fault{LoseReply: true})
	errs := []error{bot.Connect(t.Context()), hello(t.Context(), bot, "1")}
	api.Close()
	_, secret, _ := strings.Cut(telegramsim.DefaultToken, ":")
	for _, err := range append(errs, bot.Connect(t.Context()), hello(t.Context(), bot, "1")) {
		if err == nil || errors.Is(err, messenger.ErrBadToken) || errors.Is(err, messenger.ErrRejected) || strings.Contains(fmt.Sprint(err), secret) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAccountThatNeverStartedTheBotIsBlocked(t *testing.T) {
	t.Parallel()
	bot, sim, _ := newBot(t, telegramsim.DefaultToken)
	sim.Phone(telegramsim.User{ID: 2})
	for _, chat := range []string{"2", "3"} { // Telegram says 403 of the first, and 400 of the second
		if err := hello(t.Context(), bot, chat); !errors.Is(err, messenger.ErrBlocked) {
			t.Errorf("chat %s: %v", chat, err)
		}
	}
}
