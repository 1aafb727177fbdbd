package servertest

import (
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"

	"assent/approval/identity"
	"assent/web"
)

// A Browser keeps cookies and follows redirects, and runs no scripts.
type Browser struct {
	Client *http.Client
	// Header is sent with every request.
	Header http.Header
	// URL is where the last request ended up.
	URL *url.URL

	h    *Host
	csrf string
}

// SignInLink returns a fresh one-time link for a person.
func (h *Host) SignInLink(person string) string {
	h.t.Helper()
	token, err := h.Identities.InviteSignIn(h.Ctx, person, identity.SignInTTL)
	h.Must(err)
	return web.SignInLink(h.Address(), token)
}

// Session signs a person in, with no browser.
func (h *Host) Session(person string) identity.Session {
	h.t.Helper()
	token, err := h.Identities.InviteSignIn(h.Ctx, person, identity.SignInTTL)
	h.Must(err)
	session, err := h.Identities.SignIn(h.Ctx, token, "")
	h.Must(err)
	return session
}

// Visitor returns a browser that is not signed in.
func (h *Host) Visitor() *Browser {
	h.t.Helper()
	jar, err := cookiejar.New(nil)
	h.Must(err)
	transport := &http.Transport{DisableKeepAlives: true} // so that it outlasts a restart
	return &Browser{Client: &http.Client{Jar: jar, Transport: transport}, Header: http.Header{}, h: h}
}

// Browser returns a browser that is signed in as a person.
func (h *Host) Browser(person string) *Browser {
	h.t.Helper()
	b := h.Visitor()
	if status, body := b.SignIn(h.SignInLink(person)); b.csrf == "" {
		h.t.Fatalf("signing in as %s gave %d:\n%s", person, status, body)
	}
	return b
}

// SignIn presses the button of a sign-in link's page.
func (b *Browser) SignIn(link string) (status int, body string) {
	b.h.t.Helper()
	u, err := url.Parse(link)
	b.h.Must(err)
	return b.Post(u.Path, u.Query())
}

// Get opens a path, such as "/web/inbox", or a whole URL.
func (b *Browser) Get(page string) (status int, body string) {
	b.h.t.Helper()
	return b.Do(http.MethodGet, page, nil)
}

// Post sends a form, with the CSRF token of the last page that had one unless it has its own.
func (b *Browser) Post(page string, form url.Values) (status int, body string) {
	b.h.t.Helper()
	filled := url.Values{"csrf": {b.csrf}}
	maps.Copy(filled, form)
	return b.Do(http.MethodPost, page, filled)
}

var csrfField = regexp.MustCompile(`name="csrf" value="([^"]+)"`)

// Do makes any request, with exactly this form.
func (b *Browser) Do(method, page string, form url.Values) (status int, body string) {
	b.h.t.Helper()
	if strings.HasPrefix(page, "/") {
		page = b.h.Address() + page
	}
	r, err := http.NewRequestWithContext(b.h.Ctx, method, page, strings.NewReader(form.Encode()))
	b.h.Must(err)
	if method == http.MethodPost {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		r.Header.Set("Origin", b.h.Address())
	}
	maps.Copy(r.Header, b.Header)
	response, err := b.Client.Do(r)
	b.h.Must(err)
	text, err := io.ReadAll(response.Body)
	b.h.Must(err)
	b.h.Must(response.Body.Close())
	b.URL = response.Request.URL
	if match := csrfField.FindSubmatch(text); match != nil {
		b.csrf = html.UnescapeString(string(match[1]))
	}
	return response.StatusCode, string(text)
}
