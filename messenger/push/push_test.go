package push_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/internal/postgres/pgtest"
	"assent/messenger/push"
	"assent/messenger/push/pushsim"
	"assent/server"
	"assent/server/servertest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// A world is a host with no messenger, whose only push service is simulated.
type world struct {
	*servertest.Host
	t       *testing.T
	service *pushsim.Service
}

func newWorld(t *testing.T) world {
	t.Parallel()
	service := pushsim.New(t)
	h := servertest.New(t, servertest.WithInbox(), servertest.WithoutBot(), func(c *server.Config) { c.PushServices = []string{service.URL} })
	return world{h, t, service}
}

func (w world) post(b *servertest.Browser, sub identity.Subscription) (int, string) {
	text, err := json.Marshal(sub)
	w.Must(err)
	return b.Post("/web/devices/notifications/add", url.Values{"subscription": {string(text)}, "name": {"Phone"}})
}

func (w world) subscribe(b *servertest.Browser) *pushsim.Browser {
	_, page := b.Get("/web/devices")
	phone := w.service.Subscribe(regexp.MustCompile(`data-push-key="([^"]+)"`).FindStringSubmatch(page)[1])
	if status, body := w.post(b, phone.Subscription); status != http.StatusOK {
		w.t.Fatalf("subscribing gives %d:\n%s", status, body)
	}
	return phone
}

func (w world) next(phone *pushsim.Browser) (n struct{ Title, Body, URL string }) {
	message, err := phone.Next(w.Ctx)
	w.Must(err)
	w.Must(json.Unmarshal(message, &n))
	return n
}

func TestANotificationHasTheQuestionAndOpensItsCard(t *testing.T) {
	w := newWorld(t)
	developer := w.Browser("developer")
	if w.Result(w.AskToPush("before")).Step.Pushed {
		t.Error("with no subscription, a request counts as pushed")
	}
	phone, reviewers := w.subscribe(developer), w.subscribe(w.Browser("reviewer"))
	w.post(developer, phone.Subscription) // again

	id := w.Ask(client.Request{ActionType: "push", SlotValues: client.Slots{"branch": "hush", "command": "git push hush"}}).TransactionID
	n := w.next(phone)
	if n.Title != "push" || n.Body != "The agent wants to push •••." || !w.WaitForEvent(id, "delivered", 1).Step.Pushed {
		t.Errorf("got %+v, and the step is %+v", n, w.Result(id).Step)
	}
	if _, page := developer.Get(n.URL); !strings.Contains(page, "git push hush") || strings.Contains(page, ">before<") {
		t.Errorf("it opens:\n%s", page)
	}
	if status, _ := w.Browser("manager").Get(n.URL); status != http.StatusNotFound {
		t.Errorf("for someone else it gives %d", status)
	}
	w.PassDeadline(id)
	if _, page := developer.Get(n.URL); !strings.Contains(page, "expired") {
		t.Errorf("after the end it opens:\n%s", page)
	}
	if w.WantEvents(id, "created", "step_started", "delivered", "expired"); phone.Unread()+reviewers.Unread() > 0 {
		t.Error("more notifications were sent")
	}
}

func TestAFailingServiceIsRetriedOrGivenUpOn(t *testing.T) {
	w := newWorld(t)
	developer := w.Browser("developer")
	phone := w.subscribe(developer)
	phone.FailOnce(http.StatusServiceUnavailable)
	w.AskToPush("retried")
	w.next(phone)

	for _, status := range []int{http.StatusTemporaryRedirect, http.StatusGone} {
		phone.FailOnce(status)
		if step := w.WaitForEvent(w.AskToPush("topic"), "delivery_failed", 1).Step; step.Pushed || len(step.Unreachable) > 0 {
			t.Errorf("after %d the step is %+v", status, step)
		}
		if _, page := developer.Get("/web/devices"); strings.Contains(page, "Stop notifying") == (status == http.StatusGone) {
			t.Errorf("after %d the devices are:\n%s", status, page)
		}
	}
	var stored int
	w.Must(w.DB.QueryRow(w.Ctx, `SELECT count(*) FROM audit_entries WHERE position('/send/' IN body) > 0`).Scan(&stored))
	if stored > 0 || strings.Contains(w.Log(), "/send/") {
		t.Error("the endpoint reached a log")
	}
}

func TestUnenrollingEndsNotifications(t *testing.T) {
	w := newWorld(t)
	w.subscribe(w.Browser("developer"))
	_, err := w.Approvals.Operator.Unenroll(w.Ctx, "developer", "")
	w.Must(err)
	if w.Result(w.AskToPush("topic")).Step.Pushed {
		t.Error("a request is still pushed")
	}
}

// Check only compares text: nothing is sent to these addresses.
func TestOnlyAListedServiceIsAnEndpoint(t *testing.T) {
	w := newWorld(t)
	sender, err := push.New(push.Config{Keys: w.Keys, Services: []string{"https://push.example", "https://*.cloud.example"}})
	w.Must(err)
	sub := w.service.Subscribe("").Subscription
	for endpoint, allowed := range map[string]bool{
		"https://push.example/a?b": true, "https://eu-1.cloud.example/a": true,
		"http://push.example/a": false, "https://push.example:8443/a": false, "https://push.example.evil.example/a": false, "https://evilcloud.example/a": false,
		"https://push.example@evil.example/a": false, "https://user@push.example/a": false, "https://evil.example/.cloud.example": false,
		"https://evil.example#.cloud.example": false, "https://a.cloud.example:1/a": false, "https:push.example": false, "": false,
		"https://push.example/" + strings.Repeat("a", 2048): false,
	} {
		if sub.Endpoint = endpoint; (sender.Check(sub) == nil) != allowed {
			t.Errorf("%.60q gives %v", endpoint, sender.Check(sub))
		}
	}
	if _, err := push.New(push.Config{Keys: w.Keys, Services: []string{"http://push.example"}}); err == nil {
		t.Error("a service with no TLS is accepted")
	}

	elsewhere, badKey := pushsim.New(t).Subscribe("").Subscription, w.service.Subscribe("").Subscription
	badKey.Keys.P256dh = badKey.Keys.Auth
	for _, sub := range []identity.Subscription{elsewhere, badKey, {}} {
		if status, _ := w.post(w.Browser("developer"), sub); status != http.StatusBadRequest {
			t.Errorf("%+v gives %d", sub, status)
		}
	}
}

func TestBrokenGlassIsAnnouncedWithoutItsValuesOrReason(t *testing.T) {
	w := newWorld(t)
	w.Restart(servertest.WithTeam())
	security := w.Browser("security")
	phone, id := w.subscribe(security), w.AskToRun("777")
	w.Browser("on-call").Post("/web/inbox/glass", url.Values{"transaction": {id}, "reason": {"Down"}})
	n := w.next(phone)
	if _, page := security.Get(n.URL); n.Title != "🚨 on-call: run" || n.Body != "Spend ••• USD?" || !strings.Contains(page, "Mark as reviewed") {
		t.Errorf("got %+v, which opens:\n%s", n, page)
	}
}
