package messenger_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/internal/postgres/pgtest"
	"assent/messenger/telegram/telegramsim"
	"assent/server/servertest"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line can still override it
		panic(err)
	}
	os.Exit(pgtest.Main(m))
}

func askToRun(h *servertest.Host, command string) string {
	return h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "fix", "command": command}}).TransactionID
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Fatalf("got %q, want it to hold %q", got, want)
	}
}

func wantPending(t *testing.T, h *servertest.Host, ids ...string) {
	t.Helper()
	for _, id := range ids {
		if got := h.Result(id).Outcome; got != client.Pending {
			t.Fatalf("the request is %s; events: %v", got, h.Events(id))
		}
	}
}

func refused(calls []telegramsim.Call) []telegramsim.Call {
	return slices.DeleteFunc(calls, func(c telegramsim.Call) bool { return c.Error == "" })
}

// blocks joins all the preformatted text in a chat.
func blocks(p *servertest.Phone) string {
	var all []string
	for _, m := range p.Messages() {
		all = append(all, m.Styled("pre")...)
	}
	return strings.Join(all, "")
}
