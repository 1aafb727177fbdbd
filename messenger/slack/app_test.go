package slack_test

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/internal/postgres/pgtest"
	"assent/messenger"
	"assent/messenger/slack"
	"assent/messenger/slack/slacksim"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// A world is a host whose developer is in Slack alone.
type world struct {
	*servertest.Host
	sim       *slacksim.Server
	developer *slacksim.Person
}

func start(t *testing.T) world {
	t.Parallel()
	sim, withSlack := servertest.Slack(t)
	developer := sim.Person(slacksim.User{ID: "U0DEV", Name: "dev"})
	policy := strings.Replace(servertest.Policy, "{telegram: 1001}", "{slack: U0DEV}", 1)
	return world{servertest.New(t, withSlack, servertest.WithPolicy(policy)), sim, developer}
}

func (w world) wait(done func() bool) { w.Must(w.sim.Wait(w.Ctx, done)) }

func (w world) see(text string) (found slacksim.Message) {
	w.wait(func() bool {
		return slices.ContainsFunc(w.developer.Messages(), func(m slacksim.Message) bool {
			found = m
			return m.User == slacksim.Bot && strings.Contains(m.Text, text)
		})
	})
	return found
}

// press presses a card's nth button, and waits until the host has dealt with it.
func (w world) press(p *slacksim.Person, card slacksim.Message, n int) {
	w.wait(p.Press(card.Conversation, card.TS, card.Buttons[n].Value).Acknowledged)
}

func (w world) approveAPush(branch string) {
	id := w.AskToPush(branch)
	w.press(w.developer, w.see(branch), 0)
	w.WantOutcome(id, client.Confirmed, "")
}

// newApp returns an app with no host around it.
func newApp(t *testing.T, botToken, appToken string) (messenger.Bot, *slacksim.Server, error) {
	sim := slacksim.New()
	api := httptest.NewServer(sim)
	t.Cleanup(api.Close)
	app, err := (&slack.Settings{BotToken: botToken, AppToken: appToken, APIURL: api.URL}).NewBot(messenger.Deps{Log: slog.New(slog.DiscardHandler)})
	return app, sim, err
}

func TestTheDeadlineIsADateForSlackToPutInTheReadersZone(t *testing.T) {
	w := start(t)
	w.AskToPush("fix")
	if times := w.see("Answer by").Times; len(times) != 1 || !times[0].After(time.Now()) {
		t.Errorf("the card's dates are %v, want the deadline", times)
	}
}

func TestBadTokensAreNamedAndNeverShown(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ bot, app, want string }{
		{slacksim.AppToken, slacksim.BotToken, "bot token should begin"},
		{`"` + slacksim.BotToken + `"`, slacksim.AppToken, "no quotes"},
		{slacksim.BotToken, "", "app token should begin"},
		{"xoxb-simulated-old", slacksim.AppToken, "rejects the bot token"},
		{"\uFEFF" + slacksim.BotToken + "\r\n", "xapp-simulated-old", "rejects the app token"},
	} {
		app, _, err := newApp(t, c.bot, c.app)
		if err == nil {
			err = app.Connect(t.Context())
		}
		if !errors.Is(err, messenger.ErrBadToken) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "simulated") {
			t.Errorf("%q and %q: got %v, want %q", c.bot, c.app, err, c.want)
		}
	}
}

func TestRefusalsKeepTheChannelContract(t *testing.T) {
	t.Parallel()
	app, sim, err := newApp(t, slacksim.BotToken, slacksim.AppToken)
	if err != nil {
		t.Fatal(err)
	}
	show := func(chat, ref, text string) error {
		_, err := app.Show(t.Context(), chat, ref, messenger.Message{Text: []messenger.Span{{Text: text}}})
		return err
	}
	sim.Channel("C0TEAM")
	for want, got := range map[error]error{
		messenger.ErrBlocked:  show("U0NOBODY", "", "hello"),
		messenger.ErrGone:     show("C0TEAM", "1.0", "hello"),
		messenger.ErrRejected: show("C0TEAM", "", strings.Repeat("x", 3001)),
		nil:                   show("C0TEAM", "", strings.Repeat("&", app.Limits().Size)),
	} {
		if !errors.Is(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	for _, fault := range []slacksim.Fault{{Status: http.StatusBadGateway}, {Error: "echo " + slacksim.BotToken}} {
		sim.Fail("chat.postMessage", 1, fault)
		if err := show("C0TEAM", "", "hello"); err == nil || errors.Is(err, messenger.ErrRejected) || strings.Contains(err.Error(), slacksim.BotToken) {
			t.Errorf("%+v: got %v", fault, err)
		}
	}
	sim.Fail("chat.update", 1, slacksim.Fault{RetryAfter: 7})
	if limit, ok := errors.AsType[*messenger.RetryAfterError](show("C0TEAM", "1.0", "hello")); !ok || limit.Wait != 7*time.Second {
		t.Errorf("told to wait 7 s, got %v", limit)
	}
}

func TestLinkPageOnlySaysWhatToSend(t *testing.T) {
	t.Parallel()
	app, sim, err := newApp(t, slacksim.BotToken, slacksim.AppToken)
	if err != nil {
		t.Fatal(err)
	}
	const token = "e_ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for _, c := range []struct{ method, token, want string }{
		{http.MethodGet, token, "<code>/assent " + token + "</code>"},
		{http.MethodGet, "", "incomplete"},
		{http.MethodGet, token + "%20%3Cb%3E", "incomplete"},
		{http.MethodPost, token, "only be read"},
	} {
		page := httptest.NewRecorder()
		app.ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), c.method, slack.Descriptor.Route+"?start="+c.token, nil))
		if !strings.Contains(page.Body.String(), c.want) || page.Header().Get("Referrer-Policy") != "no-referrer" || len(sim.Calls("")) > 0 {
			t.Errorf("%s %q: got %s", c.method, c.token, page.Body)
		}
	}
}
