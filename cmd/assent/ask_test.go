package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"assent/approval/client"
	"assent/gate/ask"
	"assent/messenger/telegram/telegramsim"
	"assent/server"
	"assent/server/servertest"
)

func (p *process) decided(outcome client.Outcome) ask.Ending {
	p.m.t.Helper()
	var d ask.Ending
	p.m.must(json.Unmarshal([]byte(p.stdout.String()), &d))
	if d.Outcome != outcome || d.TransactionID == "" {
		p.m.t.Fatalf("want a transaction that is %s: %s", outcome, p)
	}
	return d
}

func TestAskExitsZeroWhenConfirmed(t *testing.T) {
	m, _ := servedTeam(t)
	asking := m.assent("ask", "push", "branch=a,b=c", "--json", "--no-qr", "--ttl", "10m")
	m.answer(m.developer, "a,b=c", "Approve")
	if asking.exits(0).decided(client.Confirmed).Receipt == "" {
		t.Error("no receipt")
	}
	asking.stderr.lacks("\x1b")
}

func TestAskExitsOneWithTheNoteWhenDeclined(t *testing.T) {
	m, _ := servedTeam(t)
	asking := m.assent("ask", "push", "branch=fix", "--", "echo", "ran")
	asking.stderr.await("▀|▄")
	m.answer(m.developer, "fix", "Deny with a note")
	prompt, err := m.developer.Wait(m.ctx, func(c telegramsim.Message) bool { return c.WantsReply })
	m.must(err)
	m.developer.Reply(prompt, "not today")
	asking.exits(1, "Note: not today").stdout.lacks("ran")
}

func TestAskExitsThreeWhenExpired(t *testing.T) {
	m, url := servedTeam(t)
	asking := m.assent("ask", "lenient", "--", "echo", "ran")
	asking.stderr.await("Cannot reach manager: they have blocked the bot, or never started it")
	store, err := server.Open(m.ctx, server.Config{Data: filepath.Join(m.dir, "the data"), DatabaseURL: url})
	m.must(err)
	defer store.Close()
	m.must(servertest.Rewrite(m.ctx, store, "transactions", `expires_at = now()`))
	asking.exits(3, "undelivered").stdout.lacks("ran")
}

func TestInterruptCancelsTheTransaction(t *testing.T) {
	m, _ := servedTeam(t)
	asking := m.assent("ask", "push", "branch=fix", "--json", "--", "echo", "ran")
	m.card(m.developer, "fix")
	if d := asking.signal(os.Interrupt).exits(2, "is cancelled").decided(client.Failed); *d.Reason != client.Cancelled {
		t.Errorf("the reason is %s", *d.Reason)
	}
}

func TestAnApprovedCommandRunsOnceWithNoShellAndNoSecret(t *testing.T) {
	m, _ := servedTeam(t)
	request := []string{"ask", "push", "branch=fix", "--idempotency-key", "one", "--"}
	command := slices.Concat(request, []string{"sh", "-c", `echo "[$ASSENT_CLIENT_SECRET]" "$@"; exit 42`, "sh", "$HOME;*", "--json", "--", "\xff"})
	asking := m.assent(command...)
	m.answer(m.developer, "fix", "Approve")
	if got, want := asking.exits(42).stdout.String(), "[] $HOME;* --json -- \xff\n"; got != want {
		t.Fatalf("the command printed %q, want %q", got, want)
	}
	m.assent(command...).exits(2, "already_consumed").stdout.lacks("[]")
	m.assent(append(request, "echo", "another")...).exits(2, "idempotency_key_conflict")
}

func TestARepeatOfAUsedApprovalDoesNotExitZero(t *testing.T) {
	m, _ := servedTeam(t)
	request := []string{"ask", "push", "branch=fix", "--idempotency-key", "one", "--binding", "abc"}
	asking := m.assent(slices.Concat(request, []string{"--", "true"})...)
	m.answer(m.developer, "fix", "Approve")
	asking.exits(0)
	m.assent(request...).exits(2, "has been used")
}

func TestEveryMistakeExitsTwoAndAsksNobody(t *testing.T) {
	m, _ := servedTeam(t)
	for want, args := range map[string][]string{
		"expected":              {},
		"unknown flag":          {"push", "--frce"},
		"Usage:":                {"push", "branch=fix", "-h"},
		"given twice":           {"push", "branch=a", "branch=b"},
		"not slot=value":        {"push", "branch=a", "echo"},
		"not UTF-8":             {"push", "branch=\xff"},
		"must be positive":      {"push", "branch=a", "--ttl", "0s"},
		"no command follows":    {"push", "branch=a", "--"},
		"nobody was asked":      {"push", "branch=a", "--", "./no-such-program"},
		"action_type_unknown":   {"pull"},
		"slot_required_missing": {"push"},
	} {
		m.assent(append([]string{"ask"}, args...)...).exits(2, want)
	}
	m.set("ASSENT_CLIENT_SECRET=wrong" + servertest.Secret)
	m.assent("ask", "push", "branch=a").exits(2, "secret").stderr.lacks(servertest.Secret)
	m.set("ASSENT_CLIENT_SECRET=", "ASSENT_URL=")
	m.assent("ask", "push", "branch=a").exits(2, "set ASSENT_URL, ASSENT_CLIENT_SECRET")
	m.assent("ask", "--help").exits(0, "Examples:")
	m.assent("audit", "export").exits(0).stdout.lacks(`"created"`)
}

func TestAskSendsNoPasswordAndRunsTheCommandAsGiven(t *testing.T) {
	m, _ := servedTeam(t)
	ask := func(password string) *process {
		return m.assent("ask", "push", "branch=fix?access_token="+password, "--idempotency-key", "one", "--", "echo", "--password", password)
	}
	asking := ask("hunter2")
	card := m.card(m.developer, "fix?access_token=***")
	ask("hunter3").exits(2, "idempotency_key_conflict")
	m.tap(m.developer, card, "Approve")
	asking.exits(0, "--password hunter2")
	guess := fmt.Sprintf("%x", sha256.Sum256([]byte("echo\x00--password\x00hunter2")))
	m.assent("audit", "export").exits(0, "access_token=***").stdout.lacks("hunter2", guess)
}

func TestAskSendsNoSecretOverPlainHTTPToAnotherMachine(t *testing.T) {
	m := newMachine(t)
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	defer proxy.Close()
	m.set("HTTP_PROXY="+proxy.URL, "ASSENT_URL=http://assent.invalid", "ASSENT_CLIENT_ID=cli", "ASSENT_CLIENT_SECRET=hush")
	m.assent("ask", "deploy").exits(2, "could forge an approval over plain HTTP")
}
