package web_test

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/server/servertest"
)

// overviewRow returns the words of the row with this name, and where it links to.
func overviewRow(t *testing.T, b *servertest.Browser, name string) (text, link string) {
	t.Helper()
	_, body := b.Get("/web/overview")
	row := regexp.MustCompile(`(?s)<td class="wide">(?:<a href="([^"]+)">)?` + regexp.QuoteMeta(html.EscapeString(name)) + `<.*?</tr>`).FindStringSubmatch(body)
	if row == nil {
		t.Fatalf("no row for %s in:\n%s", name, body)
	}
	words := strings.Fields(regexp.MustCompile(`<[^>]+>`).ReplaceAllString(row[0], " "))
	return html.UnescapeString(strings.Join(words, " ")), html.UnescapeString(row[1])
}

func wantOverviewRow(t *testing.T, b *servertest.Browser, name, beginning string) (link string) {
	t.Helper()
	text, link := overviewRow(t, b, name)
	if !strings.HasPrefix(text, name+" "+beginning) {
		t.Errorf("the row is %q, want %q after its name", text, beginning)
	}
	return link
}

func TestTheOverviewMarksARuleThatIsOnlyWavedThrough(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(servertest.Policy+"\nauditors: [manager]\n"), servertest.WithInbox(), servertest.WithoutBot())
	developer, manager := h.Browser("developer"), h.Browser("manager")
	rules, _, err := h.Client(servertest.Caller).GateRules(h.Ctx, "")
	h.Must(err)
	action := rules.Packs["git"]
	ask := func(reply string, findings ...client.Finding) string {
		values := client.Slots{"tool": "Bash", "target": "make reset", client.SlotFindings: client.EncodeFindings(findings)}
		id := h.Ask(client.Request{ActionType: action, SlotValues: values}).TransactionID
		answer(developer, formOf(t, developer, "/web/inbox", reply))
		return id
	}
	const marked, markup = "git/uncommitted-changes", `<b>a&b="c"`
	var approved string
	for range 10 {
		approved = ask("approve", client.Finding{Rule: marked, Count: 2})
	}
	denied := ask("deny", client.Finding{Rule: markup, Words: "wipe it"}, client.Finding{Rule: "?!", Words: "drop it"})

	link := wantOverviewRow(t, manager, marked, "waved through 10 0 0 ")
	if page := wantInPage(t, manager, link, approved); strings.Contains(page, denied) {
		t.Errorf("%s lists another rule's transaction", link)
	}
	wantInPage(t, manager, wantOverviewRow(t, manager, markup, "1 1 0 "), denied)
	wantInPage(t, manager, wantOverviewRow(t, manager, action, "11 1 0 "), approved, denied)
	if link := wantOverviewRow(t, manager, "?!", "1 1 0 "); link != "" {
		t.Errorf("a name with no word links to %s, which finds nothing", link)
	}
	wantInPage(t, manager, "/web/overview", "gate.packs")

	wantInPage(t, developer, "/web/overview", marked, "in what you can see")
	if page := wantInPage(t, h.Browser("translator"), "/web/overview", "No question ended"); strings.Contains(page, marked) || strings.Contains(page, action) {
		t.Errorf("someone who was not involved sees:\n%s", page)
	}
}

func TestWhatAGrantConfirmsWasNotAsked(t *testing.T) {
	h := grantingHost(t)
	developer := h.Browser("developer")
	askUnforced(h, "topic")
	answer(developer, formOf(t, developer, "/web/inbox", "grant"))
	for range 10 {
		askUnforced(h, "topic")
	}
	wantOverviewRow(t, developer, "push", "1 0 0 ")
}
