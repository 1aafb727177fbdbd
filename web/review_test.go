package web_test

import (
	"encoding/csv"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"assent/approval/client"
	"assent/audit"
	"assent/server/servertest"
)

// reviewed starts a host on which the manager is the auditor.
func reviewed(t *testing.T) *servertest.Host {
	policy := regexp.MustCompile(`(?m)^auditors:.*$`).ReplaceAllString(servertest.Policy, "")
	return servertest.New(t, servertest.WithPolicy(policy+"\nauditors: [manager]\n"))
}

// shows checks a page for each phrase, or for its absence if it begins with !.
func shows(t *testing.T, b *servertest.Browser, page string, wantStatus int, phrases ...string) string {
	t.Helper()
	status, body := b.Get(page)
	if status != wantStatus {
		t.Fatalf("%s gave %d, want %d:\n%s", page, status, wantStatus, body)
	}
	for _, phrase := range phrases {
		if text, absent := strings.CutPrefix(phrase, "!"); strings.Contains(body, text) == absent {
			t.Errorf("%s: want %q in:\n%s", page, phrase, body)
		}
	}
	return body
}

func TestFiltersAndExportsSelectTheSameRows(t *testing.T) {
	t.Parallel()
	h := reviewed(t)
	denied := h.AskToPush("release/1.4")
	h.Phone("developer").NextCard().Tap("Deny")
	open := h.Ask(client.Request{ActionType: "deploy"}).TransactionID
	auditor, today := h.Browser("manager"), time.Now().UTC()

	for query, want := range map[string][]string{
		"":                  {denied, open},
		"outcome=declined":  {denied, "!" + open},
		"outcome=pending":   {open, "!" + denied},
		"action=push":       {denied, "!" + open},
		"person=translator": {open, "!" + denied},
		"client=robot":      {"!" + open, "!" + denied},
		"q=RELEASE/1.4":     {denied, "!" + open},
		"q=%27%22%25%00%ff": {"!" + denied},
		"action=push&to=" + today.Add(time.Minute).Format(time.DateOnly):   {denied},
		"action=push&from=" + today.AddDate(0, 0, 1).Format(time.DateOnly): {"!" + denied},
	} {
		for _, page := range []string{"/web/log", "/web/log/export.csv", "/web/log/export.jsonl"} {
			shows(t, auditor, page+"?"+query, http.StatusOK, want...)
		}
	}
	shows(t, auditor, "/web/log?from=31/01/2026", http.StatusBadRequest, "year-month-day")
	shows(t, auditor, "/web/log?from=2026-02-01&to=2026-01-31", http.StatusBadRequest, "From is after To")
	shows(t, auditor, "/web/log?from=2026-02-01&tz=Mars", http.StatusBadRequest, "no such time zone")
	shows(t, auditor, "/web/log?outcome=maybe", http.StatusBadRequest, "confirmed")
	shows(t, auditor, "/web/log?before=nonsense", http.StatusBadRequest)
}

func TestOlderPagesKeepTheFilterAndMissNothing(t *testing.T) {
	t.Parallel()
	h := reviewed(t)
	for i := range 55 {
		h.Ask(client.Request{ActionType: "refund", SlotValues: client.Slots{"amount": fmt.Sprint(i)}})
	}
	auditor := h.Browser("manager")
	first := shows(t, auditor, "/web/log?action=refund", http.StatusOK, "Refund 54?", "Refund 5?", "!Refund 4?")
	older := regexp.MustCompile(`rel="next" href="([^"]+)"`).FindStringSubmatch(first)[1]
	shows(t, auditor, html.UnescapeString(older), http.StatusOK, "Refund 4?", "Refund 0?", "!Refund 5?", "!came into force", `!rel="next"`)
}

func TestOthersSeeOnlyWhatTheyAskedOrWereAsked(t *testing.T) {
	t.Parallel()
	h := reviewed(t)
	id := h.Ask(client.Request{ActionType: "spend", SlotValues: client.Slots{"cost_usd": "42.5"}}).TransactionID
	h.Phone("developer").NextCard().Tap("Approve")
	asker, outsider := h.Browser("developer"), h.Browser("reviewer")

	for _, page := range []string{"/web/log", "/web/log?person=developer", "/web/log?q=" + id, "/web/log/export.csv", "/web/log/export.jsonl"} {
		shows(t, asker, page, http.StatusOK, "42.5")
		shows(t, outsider, page, http.StatusOK, "!42.5", "!policy_text", "!came into force")
	}
	for _, page := range []string{"/web/transactions/" + id, "/web/transactions/" + id + "/evidence.jsonl"} {
		shows(t, asker, page, http.StatusOK, "42.5", "!policy_text")
		shows(t, outsider, page, http.StatusNotFound, "!42.5")
	}
	shows(t, asker, "/web/overview", http.StatusOK, "$42.50")
	shows(t, outsider, "/web/overview", http.StatusOK, "$0.00", "!42.5")
	shows(t, outsider, "/web/people", http.StatusOK, "telegram:1002", "!telegram:1001")
	shows(t, outsider, "/web/policy", http.StatusForbidden, "!secret_env")
}

func TestTransactionTellsItsStoryAndCallersTextStaysText(t *testing.T) {
	t.Parallel()
	h := reviewed(t)
	const hostile = "<script>alert(1)</script>{who}\u202e"
	created := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": hostile, "command": hostile}, ClientContext: hostile})
	h.WaitForEvent(created.TransactionID, "delivered", 1)
	h.Phone("stranger").Scan(created.ChannelEntry.URL).Tap("Approve")

	auditor, safe := h.Browser("manager"), []string{"&lt;script&gt;alert(1)", "!<script>alert", "!\u202e"}
	shows(t, auditor, "/web/transactions/"+created.TransactionID, http.StatusOK, append(safe,
		"The card reached developer in telegram.", "telegram:666 pressed approve, which did not count: wrong account.", "Declined: wrong account.", "!proof of this record fails")...)
	shows(t, auditor, "/web/log", http.StatusOK, safe...)
	shows(t, auditor, "/web/log?q="+url.QueryEscape(`"><script>alert(1)`), http.StatusOK, "!<script>alert")
}

func TestPeoplePageShowsWhoCannotBeReached(t *testing.T) {
	t.Parallel()
	h := reviewed(t)
	auditor, developer := h.Browser("manager"), h.Phone("developer")
	shows(t, auditor, "/web/people", http.StatusOK, "assent enroll newcomer", "!has blocked", "!· agent")

	_, _, err := h.Client("agent").GateRules(h.Ctx, "")
	h.Must(err)
	developer.Block()
	h.WaitForEvent(h.AskToPush("topic"), "delivery_failed", 1)
	shows(t, auditor, "/web/people", http.StatusOK, "has blocked", "· agent")

	developer.Start()
	developer.NextCard()
	shows(t, auditor, "/web/people", http.StatusOK, "!has blocked")
	shows(t, auditor, "/web/policy", http.StatusOK, "auditors: [manager]")
}

func TestReplacingAPinnedAccountEndsItsSessions(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	b := h.Browser("reviewer")
	h.Restart(servertest.WithPolicy(strings.Replace(servertest.Policy, "telegram: 1002", "telegram: 2002", 1)))
	if b.Get("/web/inbox"); b.URL.Path != "/web/signin" {
		t.Errorf("the old session still opens %s", b.URL)
	}
}

func TestSearchFindsPeopleAmountsAndTheBotsLabel(t *testing.T) {
	t.Parallel()
	h := reviewed(t)
	other := h.AskToPush("topic")
	h.Phone("developer").NextCard()
	id := h.Ask(client.Request{ActionType: "spend", SlotValues: client.Slots{"cost_usd": "1200.50"}}).TransactionID
	h.Phone("developer").NextCard().Tap("Approve")
	card := h.Phone("manager").NextCard()
	card.Tap("Deny with a note")
	prompt := strings.Fields(h.Phone("manager").WaitForText("Reply to this message").Text)
	card.Tap("Deny")

	auditor := h.Browser("manager")
	for _, q := range []string{"manager", "Engineering manager", "engin", "manager spend", "1200.50", "$1,200.50", "1200,50", prompt[len(prompt)-1]} {
		shows(t, auditor, "/web/log?q="+url.QueryEscape(q), http.StatusOK, id, "!"+other, "denied by Engineering manager")
	}
	shows(t, auditor, "/web/log?person=engineering+manager", http.StatusOK, id, "!"+other)
	for _, q := range []string{"manager topic", "1200.55", "translator", "en"} {
		shows(t, auditor, "/web/log?q="+url.QueryEscape(q), http.StatusOK, "!"+id, "!"+other)
	}
	shows(t, h.Browser("reviewer"), "/web/log?q="+prompt[len(prompt)-1], http.StatusOK, "!"+id)
}

func record(h *servertest.Host, entries ...audit.Entry) {
	h.Must(pgx.BeginFunc(h.Ctx, h.DB, func(tx pgx.Tx) error { return h.Audit.Append(h.Ctx, tx, entries...) }))
}

func TestDaysSelectWholeTransactionsInTheReadersZone(t *testing.T) {
	t.Parallel()
	h := reviewed(t)
	midnight := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	record(h, audit.Entry{Event: "created", Transaction: "late", Question: "Over midnight?", Time: midnight.Add(-time.Minute)},
		audit.Entry{Event: "declined", Transaction: "late", Reason: "overnight", Time: midnight.Add(time.Minute)})
	auditor := h.Browser("manager")
	for _, page := range []string{"/web/log", "/web/log/export.csv", "/web/log/export.jsonl"} {
		shows(t, auditor, page+"?from=2026-03-01&to=2026-03-01", http.StatusOK, "Over midnight?", "overnight")
		shows(t, auditor, page+"?from=2026-03-02&to=2026-03-02", http.StatusOK, "!Over midnight?", "!overnight")
		shows(t, auditor, page+"?from=2026-03-02&to=2026-03-02&tz=Asia/Tokyo", http.StatusOK, "Over midnight?", "overnight")
	}
	auditor.Client.Jar.SetCookies(auditor.URL, []*http.Cookie{{Name: "assent-zone", Value: "Asia/Tokyo", Path: "/"}})
	shows(t, auditor, "/web/log", http.StatusOK, ">2026-03-02 08:59:00<", `name="tz" value="Asia/Tokyo"`)
}

func TestSpendingAddsUpOnThePageAndInASpreadsheet(t *testing.T) {
	t.Parallel()
	h := reviewed(t)
	for i := 1; i <= 14; i++ {
		id, values := fmt.Sprint("t", i), map[string]string{"cost_usd": fmt.Sprint(i), "project": fmt.Sprint("проект ", i), "reason": "=1+1"}
		record(h, audit.Entry{Event: "created", Transaction: id, Requester: fmt.Sprint("p", i), Values: values}, audit.Entry{Event: "confirmed", Transaction: id})
	}
	auditor := h.Browser("manager")
	page := shows(t, auditor, "/web/overview", http.StatusOK, "$105.00", "4 others")
	var bars int
	for _, amount := range regexp.MustCompile(`class="amount">\$(\d+)`).FindAllStringSubmatch(page, -1) {
		n, _ := strconv.Atoi(amount[1])
		bars += n
	}
	if bars != 2*105 {
		t.Errorf("the bars of both lists add up to %d", bars)
	}

	rows, err := csv.NewReader(strings.NewReader(shows(t, auditor, "/web/log/export.csv?outcome=confirmed", http.StatusOK, "\uFEFFtime,"))).ReadAll()
	h.Must(err)
	cells := func(row int) []string { return rows[row][slices.Index(rows[0], "outcome") : len(rows[0])-1] }
	for row, want := range [][]string{{"outcome", "cost_usd", "project", "slot_values.reason"}, {"confirmed", "1", "проект 1", "'=1+1"}, {"", "", "", ""}} {
		if !slices.Equal(cells(row), want) {
			t.Errorf("row %d has %q, want %q", row, cells(row), want)
		}
	}
}
