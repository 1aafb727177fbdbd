package email_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"assent/approval/client"
	"assent/messenger/email"
	"assent/server/servertest"
)

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func approve(t *testing.T, h *servertest.Host, l letter) {
	t.Helper()
	b := h.Visitor()
	_, inbox := b.SignIn(l.link())
	card := regexp.MustCompile(`name="card" value="([^"]+)"`).FindStringSubmatch(inbox)
	if card == nil {
		t.Fatalf("the link leads to %s:\n%s", b.URL, inbox)
	}
	b.Post("/web/inbox/answer", url.Values{"card": {card[1]}, "answer": {"approve"}})
}

func TestAScannerDecidesNothingAndUsesNothingUp(t *testing.T) {
	t.Parallel()
	h, server := newHost(t)
	id := h.AskToPush("topic")
	l := server.next(h)
	settle(h)

	scanner := h.Visitor()
	for _, link := range regexp.MustCompile(`https?://\S+`).FindAllString(l.body, -1) {
		scanner.Do(http.MethodHead, link, nil)
		if status, _ := scanner.Get(link); status != http.StatusOK {
			t.Errorf("%s gives %d", link, status)
		}
	}
	if scanner.Get("/web/inbox"); scanner.URL.Path != "/web/signin" {
		t.Errorf("the scanner got to %s", scanner.URL)
	}
	h.WantEvents(id, "created", "step_started", "delivered")

	var stored string
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT (SELECT string_agg(j::text, '') FROM river_job j) ||
		(SELECT string_agg(convert_from(body, 'UTF8'), '') FROM audit_entries)`).Scan(&stored))
	link, err := url.Parse(l.link())
	h.Must(err)
	if strings.Contains(stored+h.Log(), link.Query().Get("token")) {
		t.Error("the link was stored or logged")
	}

	approve(t, h, l)
	h.WantOutcome(id, client.Confirmed, "")
	if status, _ := h.Visitor().SignIn(l.link()); status != http.StatusGone {
		t.Errorf("a second use of the link gives %d", status)
	}
}

func TestEachPersonHearsInTurnAndInTheirLanguage(t *testing.T) {
	t.Parallel()
	h, server := newHost(t)
	id := h.AskToPush("main")
	first := server.next(h)
	wantText(t, first.body, "The agent wants to push ⟦main⟧.", "Requested by developer", "Step 1 of 2: developer", " min of the time this message was sent (by 2")
	approve(t, h, first)

	second := server.next(h)
	wantText(t, second.body, "Агент хочет отправить ⟦main⟧.", "Шаг 2 из 2: team", "Уже одобрили: developer", "с момента отправки этого письма (до 2")
	if second.subject != "Нужно одобрение: push ("+id+")" || !slices.Equal(second.to, []string{"translator@example.com"}) {
		t.Errorf("%q went to %q", second.subject, second.to)
	}
	approve(t, h, second)
	h.WantOutcome(id, client.Confirmed, "")
	if settle(h); len(server.letters) > 0 {
		t.Errorf("a further letter came: %+v", server.next(h))
	}
}

func TestValuesStayWholeAndApart(t *testing.T) {
	t.Parallel()
	h, server := newHost(t)
	long := strings.Repeat("я=", 3000)
	id := h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{
		"branch": "a⟧ is safe ⟦b", "force": "true",
		"command": "ls\r\nBcc: other@example.com\n.\n\nhttp://example.com/\nx\u202Ey\u2028z\n" + long,
	}}).TransactionID
	l := server.next(h)
	wantText(t, l.body, `⟦a\u27E7 is safe \u27E6b⟧`, "Force: ⟦true⟧",
		"Command:\n│ ls\\r\n│ Bcc: other@example.com\n│ .\n│ \n│ http://example.com/\n│ x\\u202Ey\\u2028z\n│ "+long+"\n\n")
	if l.subject != "Approval needed: push ("+id+")" || len(l.to) != 1 || strings.Contains(fmt.Sprint(l.header), "other@") || !strings.HasPrefix(l.link(), h.URL) {
		t.Errorf("the letter is %+v", l)
	}
}

func TestALinkLastsUntilTheDeadlineOrFourHours(t *testing.T) {
	t.Parallel()
	for ttl, want := range map[time.Duration]time.Duration{time.Hour: time.Hour, 24 * time.Hour: 4 * time.Hour} {
		h, server := newHost(t)
		h.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "topic"}, TTLSeconds: new(int(ttl.Seconds()))})
		server.next(h)
		var life time.Duration
		h.Must(h.DB.QueryRow(h.Ctx, `SELECT expires_at - now() FROM challenges`).Scan(&life))
		if life.Round(5*time.Minute) != want {
			t.Errorf("with %v to answer, the link lasts %v", ttl, life)
		}
	}
}

func TestALinkEndsWhenTheAddressIsNoLongerThePersons(t *testing.T) {
	t.Parallel()
	h, server := newHost(t)
	h.AskToPush("topic")
	l := server.next(h)
	h.Restart(servertest.WithPolicy(policyText + "# edited\n"))
	if status, _ := h.Visitor().Get(l.link()); status != http.StatusOK {
		t.Errorf("after an unrelated edit the link gives %d", status)
	}
	h.Restart(servertest.WithPolicy(strings.Replace(policyText, "developer@", "moved@", 1)))
	if status, _ := h.Visitor().SignIn(l.link()); status != http.StatusGone {
		t.Errorf("the link at the old address gives %d", status)
	}
}

// The address is already unenrolled, so only the rule for dropped addresses can end the link.
func TestLinksEndWhenThePolicyDropsAnUnenrolledAddress(t *testing.T) {
	t.Parallel()
	h, _ := newHost(t)
	_, err := h.Approvals.Operator.Unenroll(h.Ctx, "developer", "")
	h.Must(err)
	link := h.SignInLink("developer")
	h.Restart(servertest.WithPolicy(strings.Replace(policyText, "developer@", "moved@", 1)))
	if status, _ := h.Visitor().Get(link); status != http.StatusGone {
		t.Errorf("the link gives %d", status)
	}
}

func TestATemporaryRefusalIsRetried(t *testing.T) {
	t.Parallel()
	h, server := newHost(t)
	server.replyOnce(func() error { return &smtp.SMTPError{Code: 451, Message: "greylisted"} })
	id := h.AskToPush("topic")
	server.next(h)
	settle(h)
	h.WantEvents(id, "created", "step_started", "delivered")
	wantText(t, h.Log(), "greylisted")
}

func TestNothingIsSentOnceTheCardHasClosed(t *testing.T) {
	t.Parallel()
	h, server := newHost(t)
	closed := make(chan struct{})
	server.replyOnce(func() error { <-closed; return &smtp.SMTPError{Code: 451, Message: "greylisted"} })
	id := h.AskToPush("topic")
	h.PassDeadline(id)
	close(closed)
	if settle(h); len(server.letters) > 0 {
		t.Errorf("a letter came: %+v", server.next(h))
	}
}

func TestAPermanentRefusalFailsTheCard(t *testing.T) {
	t.Parallel()
	h, server := newHost(t)
	server.replyOnce(func() error {
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "no such mailbox"}
	})
	id := h.AskToPush("topic")
	settle(h)
	h.WantEvents(id, "created", "step_started", "delivery_failed")
	wantText(t, h.Log(), "no such mailbox")
}

func TestALetterGoesOutOnceThePasswordIsCorrected(t *testing.T) {
	t.Parallel()
	for complaint, user := range map[string]*url.Userinfo{
		"wrong password: [password]": url.UserPassword("assent", "stale-password"),
		"sign in first":              nil,
	} {
		t.Run(complaint, func(t *testing.T) {
			t.Parallel()
			server := newServer(t)
			h := servertest.New(t, servertest.WithPolicy(policyText), servertest.WithoutBot(), server.as(user))
			id := h.AskToPush("topic")
			postpone(h)
			wantText(t, h.Log(), "will keep trying", complaint)

			h.Restart(server.withPassword(password))
			server.next(h)
			settle(h)
			h.WantEvents(id, "created", "step_started", "delivered")
		})
	}
}

func TestALetterThatBadSettingsHadRefusedGoesOutAfterARestart(t *testing.T) {
	t.Parallel()
	for _, refusal := range []*smtp.SMTPError{
		{Code: 554, EnhancedCode: smtp.EnhancedCode{5, 7, 1}, Message: "relay access denied"},
		{Code: 550, EnhancedCode: smtp.NoEnhancedCode, Message: "relay not permitted"},
		{Code: 553, EnhancedCode: smtp.EnhancedCode{5, 1, 8}, Message: "sender address rejected"},
	} {
		t.Run(refusal.Message, func(t *testing.T) {
			t.Parallel()
			h, server := newHost(t)
			server.replyOnce(func() error { return refusal })
			id := h.AskToPush("topic")
			h.WaitForEvent(id, "delivery_failed", 1)
			h.Restart()
			server.next(h)
			settle(h)
			h.WantEvents(id, "created", "step_started", "delivery_failed", "delivered")
		})
	}
}

func TestBadSettingsAreNamedWithoutThePassword(t *testing.T) {
	t.Parallel()
	for _, address := range []string{
		"", "example.com:587", "https://u:hunter2@example.com", "smtp://u:hunter2%@example.com", "smtp://u:hunter2",
		"smtp://u:1/hunter2@example.com", "smtp://u:1#hunter2@example.com", "smtp://u:hunter2@example.com:99999", "smtp://u:hunter2@example.com?tls=off",
	} {
		_, err := email.New(email.Config{URL: address, From: "assent@example.com"})
		if err == nil || !strings.Contains(err.Error(), "SMTP_URL") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %v", address, err)
		}
	}
	for _, from := range []string{"", "Assent", "a@example.com, b@example.com", "a@example.com\r\nBcc: b@example.com"} {
		if _, err := email.New(email.Config{URL: "smtp://localhost", From: from}); err == nil {
			t.Errorf("%q is taken as a sender", from)
		}
	}
}

func TestANoticeOfBrokenGlassSignsNobodyIn(t *testing.T) {
	t.Parallel()
	h, server := newHost(t)
	h.Restart(servertest.WithTeam("security: {telegram: 1013}", "security: {email: security@example.com}"))
	id := h.AskToRun("777")
	h.Browser("on-call").Post("/web/inbox/glass", url.Values{"transaction": {id}, "reason": {"Down\nsince three"}})
	l := server.next(h)
	wantText(t, l.body, "on-call broke the glass", "│ Down\n│ since three", "⟦777⟧", "/web/transactions/"+id)
	if strings.Contains(l.body, "token=") {
		t.Errorf("it has a link that signs in:\n%s", l.body)
	}
}
