package api_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"assent/approval/client"
	"assent/internal/edge"
	"assent/server"
	"assent/server/servertest"
)

const pollPath = "/api/login/poll"

func (c caller) startLogin(machine string, current client.Login) client.LoginAttempt {
	c.t.Helper()
	form := url.Values{"machine": {machine}, "client_id": {current.ClientID}, "client_secret": {current.Secret}}
	return decode[client.LoginAttempt](c.post("/api/login", form.Encode()).want(http.StatusOK))
}

func (c caller) poll(a client.LoginAttempt) reply {
	c.t.Helper()
	return c.post(pollPath, "device_code="+a.DeviceCode)
}

func (c caller) logIn(person string, current client.Login) client.Login {
	c.t.Helper()
	attempt := c.startLogin("laptop", current)
	c.h.Phone(person).OpenLogin(attempt).Tap("Confirm")
	return decode[client.Login](c.poll(attempt).want(http.StatusOK))
}

func (c caller) tokenOf(l client.Login) reply {
	c.t.Helper()
	return c.post("/connect/token", url.Values{"grant_type": {"client_credentials"}, "client_id": {l.ClientID}, "client_secret": {l.Secret}}.Encode())
}

func (c caller) as(l client.Login) caller {
	c.t.Helper()
	return c.with(decode[tokens](c.tokenOf(l).want(http.StatusOK)).AccessToken)
}

func stranger(t *testing.T, options ...servertest.Option) (caller, *servertest.Host) {
	t.Helper()
	t.Parallel()
	h := servertest.New(t, options...)
	return caller{t: t, h: h}, h
}

func policyWith(replacements ...string) servertest.Option {
	return servertest.WithPolicy(strings.NewReplacer(replacements...).Replace(servertest.Policy))
}

func wantAudited(t *testing.T, h *servertest.Host, want ...string) {
	t.Helper()
	var got []string
	for _, e := range h.Entries("") {
		if strings.HasPrefix(e.Event, "login_") || e.Transaction == "" && strings.HasPrefix(e.Client, client.LoginPrefix) {
			got = append(got, strings.Join(strings.Fields(fmt.Sprintln(e.Event, e.Person, e.Reason, e.Note)), " "))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("audited %q, want %q", got, want)
	}
}

func TestMachineAsksAsWhoeverConfirmedItsLogin(t *testing.T) {
	machine, h := stranger(t)
	attempt := machine.startLogin("*desk* https://example.com", client.Login{})
	card := h.Phone("reviewer").OpenLogin(attempt)
	for _, want := range []string{"as reviewer?", "*desk* https://example.com", "Refuse unless you ran"} {
		if !strings.Contains(card.Text, want) {
			t.Errorf("the card lacks %q: %s", want, card.Text)
		}
	}
	machine.poll(attempt).wantError(400, "authorization_pending")
	if first, again := card.Tap("Confirm"), card.Tap("Confirm"); first != again || !strings.Contains(card.Closed().Text, "may ask as") {
		t.Errorf("told %q, then %q", first, again)
	}
	_, linkToken, _ := strings.Cut(attempt.Link, "start=")
	machine.post(pollPath, "device_code="+linkToken).wantError(400, "expired_token")
	login := decode[client.Login](machine.poll(attempt).want(http.StatusOK))
	machine.poll(attempt).wantError(400, "expired_token")

	machine = machine.as(login)
	machine.post(createPath, `{"action_type": "deploy"}`).wantError(400, "action_type_unknown")
	id := machine.create(pushTopic).TransactionID
	h.Phone("reviewer").NextCard().Tap("Approve")
	if got := machine.result(id).Outcome; got != client.Confirmed {
		t.Errorf("the push is %s", got)
	}
	wantAudited(t, h, "login_confirmed reviewer *desk* https://example.com", "credential_added reviewer login *desk* https://example.com")

	var rows string
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT concat((SELECT json_agg(c) FROM challenges c), (SELECT json_agg(c) FROM credentials c),
		(SELECT json_agg(args) FROM river_job), (SELECT string_agg(encode(body, 'escape'), '') FROM audit_entries))`).Scan(&rows))
	for _, secret := range []string{login.Secret, attempt.DeviceCode, linkToken} {
		if strings.Contains(rows, secret) {
			t.Errorf("the database contains %q", secret)
		}
	}
}

func TestOthersCannotAnswerALogin(t *testing.T) {
	machine, h := stranger(t)
	attempt := machine.startLogin("laptop", client.Login{})
	_, token, _ := strings.Cut(attempt.Link, "start=")
	for _, name := range []string{"stranger", "manager"} {
		phone := h.Phone(name)
		h.Must(phone.Open(attempt.Link))
		told := phone.WaitForText("cannot log a machine in")
		for _, button := range []string{"l:", "r:", "e:"} {
			_, err := phone.Press(told, button+token).Toast(h.Ctx)
			h.Must(err)
		}
	}
	machine.poll(attempt).wantError(400, "authorization_pending")
	wantAudited(t, h)
	h.Phone("developer").OpenLogin(attempt).Tap("Confirm")
	machine.poll(attempt).want(http.StatusOK)
}

func TestRefusedLoginStaysRefused(t *testing.T) {
	machine, h := stranger(t, policyWith("people: [team]", "people: [team, translator]"))
	attempt := machine.startLogin("laptop", client.Login{})
	russian, other := h.Phone("translator").OpenLogin(attempt), h.Phone("developer").OpenLogin(attempt)
	russian.Tap("Отказать")
	russian.Tap("Подтвердить")
	other.Tap("Confirm")
	machine.poll(attempt).wantError(400, "access_denied")
	wantAudited(t, h, "login_refused translator laptop")
}

func TestUnansweredLoginsLeaveNothingBehind(t *testing.T) {
	machine, h := stranger(t)
	attempt := machine.startLogin("laptop", client.Login{})
	card := h.Phone("developer").OpenLogin(attempt)
	h.Rewrite("challenges", `expires_at = now()`)
	if toast := card.Tap("Confirm"); !strings.Contains(toast, "expired") {
		t.Errorf("told %q", toast)
	}
	machine.poll(attempt).wantError(400, "expired_token")

	machine.startLogin("laptop", client.Login{})
	var rows int
	h.Must(h.DB.QueryRow(h.Ctx, `SELECT count(*) FROM challenges`).Scan(&rows))
	if rows != 1 {
		t.Errorf("%d logins are stored, want only the open one", rows)
	}
	wantAudited(t, h)
}

func TestRacingPollsCollectOneCredential(t *testing.T) {
	machine, h := stranger(t)
	attempt := machine.startLogin("laptop", client.Login{})
	h.Phone("developer").OpenLogin(attempt).Tap("Confirm")
	var (
		polls     sync.WaitGroup
		collected atomic.Int32
	)
	for range 8 {
		polls.Go(func() {
			if machine.poll(attempt).status == http.StatusOK {
				collected.Add(1)
			}
		})
	}
	if polls.Wait(); collected.Load() != 1 {
		t.Errorf("%d polls got a credential", collected.Load())
	}
}

func TestLoginReplacesOnlyTheLoginThatTheMachineHas(t *testing.T) {
	machine, _ := stranger(t)
	first := machine.logIn("developer", client.Login{})
	machine.logIn("developer", client.Login{ClientID: first.ClientID, Secret: "a guess"})
	agent := client.Login{ClientID: "agent", Secret: servertest.Secret}
	machine.logIn("developer", agent)
	machine.tokenOf(agent).want(http.StatusOK)

	attempt := machine.startLogin("laptop", first)
	card := machine.h.Phone("developer").OpenLogin(attempt)
	card.Tap("Confirm")
	machine.tokenOf(first).want(http.StatusOK)
	second := decode[client.Login](machine.poll(attempt).want(http.StatusOK))
	if second.Replaced != first.ClientID || !strings.Contains(card.Text, first.ClientID) {
		t.Errorf("replaced %q after the card %q", second.Replaced, card.Text)
	}
	machine.tokenOf(first).wantError(401, "invalid_client", "assent login")
}

func TestLoginEndsForGoodWithThePersonsRightToIt(t *testing.T) {
	for reason, change := range map[string]servertest.Option{
		"policy":         policyWith("people: [team]", "people: [developer]"),
		"person_removed": policyWith("reviewer", "successor"),
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			h := servertest.New(t)
			machine := caller{t: t, h: h}
			ended := machine.logIn("reviewer", client.Login{})
			signedIn, uncollected := machine.as(ended), machine.startLogin("desk", client.Login{})
			h.Phone("reviewer").OpenLogin(uncollected).Tap("Confirm")
			kept := machine.logIn("developer", client.Login{})

			h.Restart(change)
			h.Restart(servertest.WithPolicy(servertest.Policy))
			http.DefaultClient.CloseIdleConnections()
			signedIn.post(createPath, pushTopic).wantError(401, "unauthorized")
			machine.poll(uncollected).wantError(400, "expired_token")
			machine.as(kept).create(pushTopic)
			wantAudited(t, h, "login_confirmed reviewer laptop", "credential_added reviewer login laptop", "login_confirmed reviewer desk",
				"login_confirmed developer laptop", "credential_added developer login laptop", "credential_revoked reviewer "+reason)
		})
	}
}

func TestBadLoginsAreToldWhy(t *testing.T) {
	machine, _ := stranger(t, policyWith("login:\n  people: [team]\n  actions: [push, spend]\n", ""))
	for _, name := range []string{"", "+", "a%0Ab", "a%00", "%FF", "a%E2%80%AEb", strings.Repeat("я", 65)} {
		machine.post("/api/login", "machine="+name).wantError(400, "invalid_request", "1 to 64")
	}
	machine.post("/api/login", "machine=laptop").wantError(400, "login_disabled")
	machine.post(pollPath, "").wantError(400, "invalid_request", "device_code")
}

func TestLoginsAreLimitedByAddressAndInAll(t *testing.T) {
	machine, _ := stranger(t, func(c *server.Config) { c.TrustedProxies = edge.Proxies{netip.MustParsePrefix("127.0.0.0/8")} })
	// served counts calls until one is turned away. They are malformed, so that they are quick.
	served := func(address func(n int) string) (n int) {
		for ; n < 1000; n++ {
			req := machine.request(http.MethodPost, "/api/login", "{")
			req.Header.Set("X-Forwarded-For", address(n))
			if r := machine.send(req); r.status == http.StatusTooManyRequests && r.header.Get("Retry-After") != "" {
				break
			}
		}
		return n
	}
	if n := served(func(n int) string { return fmt.Sprintf("2001:db8::%x", n) }); n < 20 || n > 40 {
		t.Errorf("one network was served %d times, want about 20", n)
	}
	if n := served(func(n int) string { return fmt.Sprintf("203.0.113.%d", n%250) }); n < 160 || n > 400 {
		t.Errorf("all others were served %d times, want about 180", n)
	}
}
