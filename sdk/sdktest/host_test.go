//go:build sdk

package sdktest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/audit"
	"assent/messenger/telegram/telegramsim"
	"assent/server"
	"assent/server/servertest"
)

const webhookSecret = "whsec_YSB0ZXN0J3Mga2V5LCB0aGlydHktdHdvIGJ5dGVzLiE="

// A controlledHost is a real host, whose approver and faults a test in another language controls over HTTP.
// Each command names an order, which is how a test finds its own cards and transactions.
type controlledHost struct {
	*servertest.Host
	t        *testing.T
	manager  *servertest.Phone
	answered []int // message ids
	webhooks chan webhook
	commands chan command
	control  string
}

type command struct {
	name  string
	query url.Values
	reply chan any
}

type webhook struct {
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

func newHost(t *testing.T, policy string) *controlledHost {
	h := &controlledHost{t: t, webhooks: make(chan webhook, 1000), commands: make(chan command)}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /webhook", h.receiveWebhook)
	routes.HandleFunc("POST /control/{command}", h.receiveCommand)
	control := httptest.NewServer(routes)
	t.Cleanup(control.Close)
	h.control = control.URL + "/control"

	secrets := map[string]string{"SHOP_SECRET": servertest.Secret, "WEBHOOK_URL": control.URL + "/webhook", "WEBHOOK_SECRET": webhookSecret}
	h.Host = servertest.New(t, servertest.WithPolicy(policy), func(c *server.Config) {
		c.Secret = func(name string) (string, error) { return secrets[name], nil }
	})
	h.manager = h.Phone("manager")
	return h
}

func (h *controlledHost) receiveWebhook(_ http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a part of one would fail its verification
	received := webhook{Headers: map[string]string{}, Body: string(body)}
	for name := range r.Header {
		received.Headers[name] = r.Header.Get(name)
	}
	h.webhooks <- received
}

// receiveCommand hands the command to the test's own goroutine, which alone may end the test.
func (h *controlledHost) receiveCommand(w http.ResponseWriter, r *http.Request) {
	c := command{name: r.PathValue("command"), query: r.URL.Query(), reply: make(chan any, 1)}
	select {
	case h.commands <- c:
	case <-h.t.Context().Done():
	}
	select {
	case reply := <-c.reply:
		_ = json.NewEncoder(w).Encode(reply)
	case <-h.t.Context().Done():
	}
}

// start starts a program with a login to the host and an empty home. The function that it returns obeys the
// program's commands until it exits, and returns its output.
func (h *controlledHost) start(dir string, args ...string) (finish func() string) {
	var output strings.Builder
	cmd := exec.CommandContext(h.Ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, &output, &output, time.Second
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + h.t.TempDir(), "PYTHONDONTWRITEBYTECODE=1",
		"ASSENT_URL=" + h.Address(), "ASSENT_CLIENT_ID=shop", "ASSENT_CLIENT_SECRET=" + servertest.Secret,
		"CONTROL_URL=" + h.control, "WEBHOOK_SECRET=" + webhookSecret,
		"LANGSMITH_TRACING=false", "LANGCHAIN_TRACING_V2=false", "OPENAI_AGENTS_DISABLE_TRACING=1",
	}
	h.Must(cmd.Start())
	var err error
	exited := make(chan struct{})
	go func() {
		err = cmd.Wait()
		close(exited)
	}()
	h.t.Cleanup(func() {
		<-exited
		h.t.Log(output.String())
	})
	return func() string {
		for {
			select {
			case c := <-h.commands:
				c.reply <- h.obey(c.name, c.query.Get("order"), c.query.Get("note"))
			case <-exited:
				h.Must(err)
				return output.String()
			}
		}
	}
}

func (h *controlledHost) obey(command, order, note string) any {
	switch command {
	case "card":
		return h.card(order).Text
	case "approve":
		return h.tap(order, "Approve")
	case "deny":
		h.tap(order, "Deny with a note")
		prompt := h.unanswered("the prompt for a note", func(m telegramsim.Message) bool { return m.WantsReply })
		h.answered = append(h.answered, prompt.ID)
		h.manager.Reply(prompt, note)
		_, err := h.Client("shop").Wait(h.Ctx, h.latest(order), nil)
		h.Must(err)
	case "lower":
		h.tap(order, "Approve less")
		prompt := h.unanswered("the prompt for a number", func(m telegramsim.Message) bool { return m.WantsReply })
		h.answered = append(h.answered, prompt.ID)
		h.manager.Reply(prompt, note)
		offer := h.unanswered("the lower number", func(m telegramsim.Message) bool { return strings.Contains(fmt.Sprint(m.Buttons), "Approve "+note) })
		h.answered = append(h.answered, offer.ID)
		_, err := h.manager.Tap(h.Ctx, offer, "Approve "+note)
		h.Must(err)
	case "asked":
		return h.asked(order)
	case "expire":
		h.PassDeadline(h.latest(order))
	case "age":
		h.Rewrite("transactions", `progress = jsonb_set(progress, '{ended_at}', to_jsonb(now() - interval '16 minutes')) WHERE id = $1`, h.latest(order))
	case "void":
		_, err := h.Approvals.Operator.Void(h.Ctx, client.Restored)
		h.Must(err)
	case "restart":
		h.awaitDelivery(h.latest(order)) // or the next host would send the card again
		h.Restart()
	case "webhook":
		return h.webhookFor(h.latest(order))
	default:
		h.t.Fatalf("no such command: %s", command)
	}
	return nil
}

func (h *controlledHost) unanswered(what string, match func(telegramsim.Message) bool) telegramsim.Message {
	return h.manager.WaitFor(what, func(m telegramsim.Message) bool { return match(m) && !slices.Contains(h.answered, m.ID) })
}

func (h *controlledHost) card(order string) telegramsim.Message {
	return h.unanswered("a card for "+order, func(m telegramsim.Message) bool { return len(m.Buttons) > 0 && strings.Contains(m.Text, order) })
}

// tap returns the card's text.
func (h *controlledHost) tap(order, button string) string {
	card := h.card(order)
	h.answered = append(h.answered, card.ID)
	_, err := h.manager.Tap(h.Ctx, card, button)
	h.Must(err)
	return card.Text
}

// asked returns the entry that created each of an order's transactions.
func (h *controlledHost) asked(order string) []audit.Entry {
	return slices.DeleteFunc(h.Entries(""), func(e audit.Entry) bool { return e.Event != "created" || e.Values["order"] != order })
}

func (h *controlledHost) latest(order string) string {
	asked := h.asked(order)
	if len(asked) == 0 {
		h.t.Fatalf("nobody was asked about %s", order)
	}
	return asked[len(asked)-1].Transaction
}

func (h *controlledHost) awaitDelivery(transaction string) {
	ctx, cancel := context.WithCancel(h.Ctx)
	defer cancel()
	_, err := h.Client("shop").Wait(ctx, transaction, func(client.Result) {
		if slices.Contains(h.Events(transaction), "delivered") {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		h.t.Fatalf("the card was never delivered: %v", err)
	}
}

func (h *controlledHost) webhookFor(transaction string) webhook {
	for {
		select {
		case received := <-h.webhooks:
			if strings.Contains(received.Body, transaction) {
				return received
			}
		case <-h.Ctx.Done():
			h.t.Fatal("no webhook came")
		}
	}
}
