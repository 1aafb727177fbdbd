package telegramsim_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"assent/messenger/telegram/telegramsim"
)

// A rig is a simulator with one open chat, reached by JSON and by a real client's multipart forms.
type rig struct {
	*testing.T
	ctx   context.Context
	sim   *telegramsim.Server
	url   string
	bot   *bot.Bot
	phone *telegramsim.Phone
}

func newRig(t *testing.T, c telegramsim.Config) rig {
	t.Helper()
	t.Parallel()
	sim := telegramsim.New(c)
	srv := httptest.NewServer(sim)
	t.Cleanup(func() { sim.Close(); srv.Close() })
	b, err := bot.New(telegramsim.DefaultToken, bot.WithServerURL(srv.URL))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	phone := sim.Phone(telegramsim.User{ID: 1, Name: "Developer"})
	phone.StartedEarlier()
	return rig{t, ctx, sim, srv.URL, b, phone}
}

type reply struct {
	OK          bool
	Description string
	Result      json.RawMessage
}

func (r rig) call(method, body string) (got reply) {
	resp, err := http.Post(r.url+"/bot"+telegramsim.DefaultToken+"/"+method, "application/json", strings.NewReader(body))
	if err != nil {
		r.Error(err)
		return got
	}
	defer func() { _ = resp.Body.Close() }()
	if err := json.NewDecoder(resp.Body).Decode(&got); err != nil {
		r.Error(err)
	}
	return got
}

// want makes a call, which must be refused with these words, or succeed if there are none.
func (r rig) want(words, method, body string) {
	r.Helper()
	if got := r.call(method, body); got.OK != (words == "") || !strings.Contains(got.Description, words) {
		r.Errorf("%s %.90s: ok=%t %q, want %q", method, body, got.OK, got.Description, words)
	}
}

func (r rig) updates(body string) (updates []models.Update) {
	r.Helper()
	r.must(json.Unmarshal(r.call("getUpdates", body).Result, &updates))
	return updates
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) send(text string) error {
	_, err := r.bot.SendMessage(r.ctx, &bot.SendMessageParams{ChatID: 1, Text: text})
	return err
}

func TestLimitsAreTelegrams(t *testing.T) {
	r := newRig(t, telegramsim.Config{})
	button := func(n int) string {
		return `"text":"x","reply_markup":{"inline_keyboard":[[{"text":"Go","callback_data":"` + strings.Repeat("я", n) + `"}]]}`
	}
	for fields, words := range map[string]string{
		`"text":"` + strings.Repeat("🚀", 2048) + `"`:  "",
		`"text":"` + strings.Repeat("🚀", 2048) + `a"`: "too long",
		`"text":" \n"`: "empty",
		`"text":"🚀a","entities":[{"type":"code","offset":2,"length":1}]`: "",
		`"text":"🚀a","entities":[{"type":"code","offset":1,"length":2}]`: "middle of a UTF-16",
		`"text":"🚀a","entities":[{"type":"code","offset":2,"length":2}]`: "after the end",
		`"text":"*a","parse_mode":"Markdown"`:                            "parse_mode",
		button(32):                                                       "",
		button(33):                                                       "BUTTON_DATA_INVALID",
		button(0):                                                        "BUTTON_DATA_INVALID",
	} {
		r.want(words, "sendMessage", `{"chat_id":1,`+fields+`}`)
	}
	if _, err := bot.New("1:other", bot.WithServerURL(r.url)); !errors.Is(err, bot.ErrorUnauthorized) {
		t.Errorf("another token: %v", err)
	}
	for _, link := range []string{"assent_bot?start=" + strings.Repeat("a", 65), "assent_bot?start=a.b", "other_bot?start=a"} {
		if r.phone.Open("https://t.me/"+link) == nil {
			t.Errorf("%s opened", link)
		}
	}
}

func TestBotCannotWriteFirstOrPastABlock(t *testing.T) {
	r := newRig(t, telegramsim.Config{})
	const hello = `{"chat_id":2,"text":"hello"}`
	r.want("chat not found", "sendMessage", hello)
	phone := r.sim.Phone(telegramsim.User{ID: 2})
	r.want("Forbidden: bot can't initiate", "sendMessage", hello)
	phone.Start()
	r.want("", "sendMessage", hello)
	phone.Block()
	r.want("Forbidden: bot was blocked", "sendMessage", hello)
}

func TestTapToastAndEdit(t *testing.T) {
	r := newRig(t, telegramsim.Config{})
	r.want("", "sendMessage", `{"chat_id":1,"text":" /start /stop ","entities":[{"type":"code","offset":8,"length":6}],
		"reply_markup":{"inline_keyboard":[[{"text":"✅ Go","callback_data":"go"}]]}}`)
	card := r.phone.Messages()[0]
	if !slices.Equal(card.Live(), []string{"/start"}) || !slices.Equal(card.Styled("code"), []string{"/stop"}) {
		t.Errorf("live %q, code %q", card.Live(), card.Styled("code"))
	}
	button, _ := card.Button("Go")
	press := r.phone.Press(card, button.Data)
	r.phone.Press(card, "late")
	got := r.updates(`{}`)
	answer := func(i int, text string) string {
		return `{"callback_query_id":"` + got[i].CallbackQuery.ID + `","text":"` + text + `"}`
	}
	r.want("TOO_LONG", "answerCallbackQuery", answer(0, strings.Repeat("a", 201)))
	r.want("", "answerCallbackQuery", answer(0, got[0].CallbackQuery.Data))
	if toast, err := press.Toast(r.ctx); toast != "go" {
		t.Errorf("toast %q, %v", toast, err)
	}
	r.sim.ExpirePresses()
	r.want("too old", "answerCallbackQuery", answer(1, ""))

	const edit = `{"chat_id":1,"message_id":1,"text":"done"}`
	r.want("", "editMessageText", edit)
	r.want("not modified", "editMessageText", edit)
	if m := r.phone.Messages()[0]; m.Edits != 1 || m.Buttons != nil {
		t.Errorf("after the edit: %+v", m)
	}
	r.phone.Delete(card)
	r.want("not found", "editMessageText", edit)
}

func TestUpdatesComeAgainUntilConfirmed(t *testing.T) {
	r := newRig(t, telegramsim.Config{})
	r.sim.RestartUpdateIDs(7)
	r.phone.Send("one")
	r.phone.Forward("two")
	for range 2 {
		if got := r.updates(`{}`); len(got) != 2 || got[0].ID != 7 {
			t.Fatalf("got %+v", got)
		}
	}
	if got := r.updates(`{"offset":8}`); len(got) != 1 || got[0].Message.ForwardOrigin == nil || r.sim.Unconfirmed() != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestSecondPollerEndsTheFirst(t *testing.T) {
	r := newRig(t, telegramsim.Config{})
	first := make(chan reply)
	go func() { first <- r.call("getUpdates", `{"timeout":50}`) }()
	r.must(r.sim.Wait(r.ctx, r.sim.Polling))
	r.want("", "getUpdates", `{}`)
	if got := <-first; !strings.HasPrefix(got.Description, "Conflict") {
		t.Errorf("the first poll got %+v", got)
	}
}

func TestWebhookIsRetriedUntilItSucceeds(t *testing.T) {
	r := newRig(t, telegramsim.Config{})
	secrets := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if secrets <- req.Header.Get("X-Telegram-Bot-Api-Secret-Token"); len(secrets) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer hook.Close()
	r.want("unallowed", "setWebhook", `{"url":"`+hook.URL+`","secret_token":"a=b"}`)
	r.want("", "setWebhook", `{"url":"`+hook.URL+`","secret_token":"s3"}`)
	r.want("Conflict", "getUpdates", `{}`)
	r.phone.Start()
	r.must(r.sim.Settle(r.ctx))
	if len(secrets) != 2 || <-secrets != "s3" {
		t.Error("want two deliveries with the secret")
	}
	r.want("", "deleteWebhook", `{}`)
	r.want("", "getUpdates", `{}`)
}

func TestFaults(t *testing.T) {
	r := newRig(t, telegramsim.Config{})
	r.sim.Fail("sendMessage", 1, telegramsim.Fault{Status: 500})
	r.sim.Fail("sendMessage", 1, telegramsim.Fault{LoseReply: true})
	r.sim.Fail("sendMessage", 1, telegramsim.Fault{RetryAfter: 90})
	if r.send("refused") == nil || r.send("lost") == nil {
		t.Error("a fault went unnoticed")
	}
	for range 2 { // the second comes too soon
		if limited, ok := errors.AsType[*bot.TooManyRequestsError](r.send("limited")); !ok || limited.RetryAfter == 0 {
			t.Errorf("want a 429 with retry_after, got %v", limited)
		}
	}
	if got := r.phone.Messages(); len(got) != 1 || got[0].Text != "lost" {
		t.Errorf("the chat holds%s", r.phone)
	}
}

func TestFloodIsLimited(t *testing.T) {
	r := newRig(t, telegramsim.Config{RateLimits: true})
	for range 100 {
		if bot.IsTooManyRequestsError(r.send("again")) {
			return
		}
	}
	t.Error("100 messages in a row got through")
}
