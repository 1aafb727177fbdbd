package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"assent/messenger/telegram/telegramsim"
	"assent/server"
	"assent/server/servertest"
)

// sees returns a check of what a request gave: sees(t, 200, "Inbox")(b.Get("/web/inbox")).
func sees(t *testing.T, status int, texts ...string) func(int, string) {
	return func(got int, body string) {
		t.Helper()
		if got != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(body, text) }) {
			t.Fatalf("want %d with %q, got %d:\n%s", status, texts, got, body)
		}
	}
}

func wantSignedIn(t *testing.T, b *servertest.Browser, name string) {
	t.Helper()
	sees(t, http.StatusOK, `class="who">`+name, "Sign out")(b.Get("/web/inbox"))
}

func wantSignedOut(t *testing.T, b *servertest.Browser) {
	t.Helper()
	sees(t, http.StatusOK, "<h1>Sign in</h1>")(b.Get("/web/inbox"))
}

func wantSessionsAudited(t *testing.T, h *servertest.Host, want ...string) {
	t.Helper()
	var got []string
	for _, e := range h.Entries("") {
		if strings.HasPrefix(e.Event, "signed_") {
			got = append(got, strings.TrimSpace(fmt.Sprintln(e.Event, e.Person, e.Reason)))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("audited %q, want %q", got, want)
	}
}

// wantNotStored looks through every table, for the secret as text and as bytes.
func wantNotStored(t *testing.T, h *servertest.Host, secret string) {
	t.Helper()
	var tables string
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT coalesce(string_agg(tablename, ' '), '') FROM pg_tables, LATERAL
		(SELECT query_to_xml(format('SELECT t::text FROM %I.%I t', schemaname, tablename), false, false, '')::text AS dump) d
		WHERE schemaname = current_schema() AND (strpos(dump, $1) > 0 OR strpos(dump, $2) > 0)`, secret, fmt.Sprintf("%x", secret)).Scan(&tables))
	if tables != "" || strings.Contains(h.Log(), secret) {
		t.Errorf("the secret is in the log or in the tables %q", tables)
	}
}

func linkFromBot(p *servertest.Phone) (string, telegramsim.Message) {
	p.Send("/web")
	m := p.WaitForText("/web/signin/")
	return regexp.MustCompile(`http\S+`).FindString(m.Text), m
}

func TestBotGivesALinkThatSignsInOnce(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	b := h.Visitor()
	sees(t, 200, "From Telegram", "<code>/web</code>", "assent signin-link PERSON")(b.Get("/"))

	link, message := linkFromBot(h.Phone("manager"))
	if message.Previews {
		t.Error("Telegram would fetch the link for a preview")
	}
	wantNotStored(t, h, link[strings.Index(link, "=")+1:])
	scanner := h.Visitor()
	sees(t, 200)(scanner.Do(http.MethodHead, link, nil))
	sees(t, 200, "Sign in as Engineering manager?")(scanner.Get(link))

	b.SignIn(link)
	wantSignedIn(t, b, "Engineering manager")
	wantSignedOut(t, scanner)
	sees(t, 410, "already used")(scanner.Get(link))
	sees(t, 410, "already used")(scanner.SignIn(link))
	wantNotStored(t, h, b.Client.Jar.Cookies(b.URL)[0].Value)
	wantSessionsAudited(t, h, "signed_in manager link")
}

func TestBotAnswersWebInRussianAndGivesAStrangerNoLink(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	if _, m := linkFromBot(h.Phone("translator")); !strings.Contains(m.Text, "один раз, 10 мин") {
		t.Errorf("the translator read %q", m.Text)
	}
	h.Phone("stranger").Send("/web")
	if m := h.Phone("stranger").WaitForText("not registered"); strings.Contains(m.Text, "http") {
		t.Errorf("the stranger read %q", m.Text)
	}
}

func TestOneOfManyBrowsersGetsALink(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	link := h.SignInLink("developer")
	var (
		racing   sync.WaitGroup
		admitted atomic.Int32
	)
	for range 8 {
		racing.Go(func() {
			if _, body := h.Visitor().SignIn(link); strings.Contains(body, "Sign out") {
				admitted.Add(1)
			}
		})
	}
	racing.Wait()
	if admitted.Load() != 1 {
		t.Errorf("%d browsers were signed in", admitted.Load())
	}
}

func TestOtherKindsOfTokenSignNobodyIn(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	enrolment, err := h.Identities.Invite(h.Ctx, "developer", 1<<40)
	h.Must(err)
	login, err := h.Identities.StartLogin(h.Ctx, "laptop", "")
	h.Must(err)
	h.Phone("developer").Scan("https://t.me/assent_bot?start=" + login.Link).Tap("Confirm")
	for _, token := range []string{enrolment, login.Link, login.Device, login.Code, "", "\x00\xff"} {
		sees(t, 410)(h.Visitor().Post("/web/signin/link", url.Values{"token": {token}}))
	}
	wantSessionsAudited(t, h)
}

func TestSignInLeadsOnOnlyToTheHostsOwnPages(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	b := h.Visitor()
	b.Get("/web/inbox?answered=deny")
	waiting := b.URL.String()
	b.SignIn(h.SignInLink("developer"))
	if b.Get(waiting); b.URL.RequestURI() != "/web/inbox?answered=deny" {
		t.Errorf("reloading the sign-in page led to %s", b.URL)
	}

	b.Client.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		b.Header.Set("Last-Location", r.Response.Header.Get("Location"))
		return http.ErrUseLastResponse
	}
	for next, want := range map[string]string{
		"/web/log?text=a+b": "/web/log?text=a+b", `/web/\..\..\x`: "/web/%5C..%5C..%5Cx",
		"https://elsewhere.invalid/web/": "/web/", "//elsewhere.invalid": "/web/", `/\elsewhere.invalid`: "/web/",
		"/web/..//elsewhere.invalid": "/web/", "/web/%2e%2e/api": "/web/", "/web/\r\nX: y": "/web/", "/web/signin/link?token=x": "/web/",
	} {
		b.SignIn(h.SignInLink("developer") + "&next=" + url.QueryEscape(next))
		if got := b.Header.Get("Last-Location"); got != want {
			t.Errorf("next=%q led to %q, want %q", next, got, want)
		}
	}
}

func TestAnotherSiteCanNeitherSignInNorPost(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	link, developer := h.SignInLink("reviewer"), h.Browser("developer")
	for _, header := range []http.Header{
		{"Origin": {"https://elsewhere.invalid"}},
		{"Origin": {"null"}},
		{"Origin": {"http://127.0.0.1:1"}, "Sec-Fetch-Site": {"same-site"}},
	} {
		developer.Header = header
		sees(t, 403, "Another site")(developer.SignIn(link))
		sees(t, 403, "Another site")(developer.Post("/web/signout", nil))
		sees(t, 403, "Another site")(developer.Post("/web/inbox/answer", nil))
	}
	developer.Header = nil
	_, page := h.Browser("developer").Get("/web/inbox")
	for _, csrf := range []string{"", regexp.MustCompile(`"csrf" value="(.+?)"`).FindStringSubmatch(page)[1]} {
		sees(t, 403, "out of date")(developer.Post("/web/signout", url.Values{"csrf": {csrf}}))
		sees(t, 403, "out of date")(developer.Post("/web/inbox/answer", url.Values{"csrf": {csrf}}))
	}
	wantSignedIn(t, developer, "developer")
	sees(t, 200, "Sign in as reviewer?")(developer.Get(link))
}

func TestCookieIsOutOfReachOfScriptsAndPlainHTTP(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, func(c *server.Config) { c.PublicURL = "https://assent.invalid" })
	b := h.Visitor()
	b.Header = http.Header{"Origin": {"https://assent.invalid"}} // a proxy has rewritten Host
	var cookie string
	b.Client.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		cookie = r.Response.Header.Get("Set-Cookie")
		return http.ErrUseLastResponse
	}
	b.SignIn(h.SignInLink("developer"))
	if !regexp.MustCompile(`^__Host-assent-session=\w{52}; Path=/; Max-Age=43200; HttpOnly; Secure; SameSite=Lax$`).MatchString(cookie) {
		t.Errorf("the cookie is %q", cookie)
	}
}

func TestSigningOutEndsTheSessionOnEveryReplica(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	b, other, copied := h.Browser("developer"), h.Browser("developer"), h.Replica().Visitor()
	copied.Client.Jar.SetCookies(b.URL, b.Client.Jar.Cookies(b.URL))
	wantSignedIn(t, copied, "developer")

	sees(t, 200, "<h1>Sign in</h1>")(b.Post("/web/signout", nil))
	wantSignedOut(t, copied)
	sees(t, 403, "nothing was done")(copied.Post("/web/inbox/answer", nil))
	wantSignedIn(t, other, "developer")
	wantSessionsAudited(t, h, "signed_in developer link", "signed_in developer link", "signed_out developer")
}

func TestLinksAndSessionsRunOut(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	b, link := h.Browser("developer"), h.SignInLink("developer")
	h.Rewrite("sessions", `expires_at = expires_at - interval '12 hours'`)
	h.Rewrite("challenges", `expires_at = expires_at - interval '10 minutes'`)
	wantSignedOut(t, b)
	sees(t, 410, "expired")(b.SignIn(link))
}

func TestUnenrollingOrRemovingAPersonEndsTheirSessionsAndLinks(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(strings.Replace(servertest.Policy, "people:\n", "people:\n  leaver: {}\n", 1)))
	with := h.Config.Policy
	browsers := []*servertest.Browser{h.Browser("developer"), h.Browser("leaver")}
	links := []string{h.SignInLink("developer"), h.SignInLink("leaver")}

	_, err := h.Approvals.Operator.Unenroll(h.Ctx, "developer", "")
	h.Must(err)
	h.Restart(servertest.WithPolicy(servertest.Policy))
	h.Restart(servertest.WithPolicy(string(with)))
	for i, b := range browsers {
		wantSignedOut(t, b)
		sees(t, 410)(b.SignIn(links[i]))
	}
	wantSessionsAudited(t, h, "signed_in developer link", "signed_in leaver link", "signed_out developer command", "signed_out leaver person_removed")
}

func TestAnAuditorIsWhoeverTheNewestPolicySays(t *testing.T) {
	t.Parallel()
	h := servertest.New(t, servertest.WithPolicy(servertest.Policy+"\nauditors: [team]\n"))
	b := h.Browser("reviewer")
	sees(t, 200, "· auditor")(b.Get("/web/inbox"))
	h.Restart(servertest.WithPolicy(servertest.Policy + "\nauditors: [manager]\n"))
	wantSignedIn(t, b, "reviewer</span>")
}

func TestFailedSignInsAreNotAuditedAndLockOutNoGoodLink(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	link, b := h.SignInLink("developer"), h.Visitor()
	before, failures := len(h.Entries("")), 0
	for status := 0; status != http.StatusTooManyRequests; failures++ {
		status, _ = b.SignIn(link + "X")
	}
	if after := len(h.Entries("")); failures < 30 || after != before {
		t.Errorf("%d failures were let through, and added %d entries", failures-1, after-before)
	}
	if status, _ := b.SignIn(link); status != http.StatusOK {
		t.Errorf("a good link from the same address got %d", status)
	}
}

func TestADoubleTapOnSignInCountsAsOne(t *testing.T) {
	t.Parallel()
	h := servertest.New(t)
	link, first, second := h.SignInLink("developer"), h.Visitor(), h.Visitor()
	_, page := first.Get(link)
	form := url.Values{}
	for _, field := range regexp.MustCompile(`name="(token|attempt)" value="(\w+)"`).FindAllStringSubmatch(page, -1) {
		form.Set(field[1], field[2])
	}
	for _, b := range []*servertest.Browser{first, first, second} { // second stands for a browser that dropped the first reply
		b.Post("/web/signin/link", form)
		wantSignedIn(t, b, "developer")
	}
	wantSessionsAudited(t, h, "signed_in developer link")

	sees(t, http.StatusOK, "<h1>Inbox</h1>")(first.Get(link + "&next=/web/inbox"))
	sees(t, http.StatusGone)(h.Visitor().SignIn(link))
	first.Post("/web/signout", nil)
	sees(t, http.StatusGone)(h.Visitor().Post("/web/signin/link", form))
}
