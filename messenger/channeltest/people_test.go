package channeltest

import (
	"strings"
	"testing"
	"time"

	"assent/approval/client"
	"assent/gate/login"
)

// link is the address that opens a token in the channel under test.
func (w world) link(token string) string {
	channels, err := w.Approvals.Channels.List(w.Ctx)
	w.Must(err)
	prefixes := map[string]string{}
	for _, ch := range channels {
		prefixes[ch.Name] = ch.LinkPrefix
	}
	return prefixes[w.channel] + token
}

func TestEnrolmentAsksFirstAndWorksOnce(t *testing.T) {
	inEveryChannel(t, func(_ *testing.T, w world) {
		token, err := w.Identities.Invite(w.Ctx, "newcomer", time.Hour)
		w.Must(err)
		newcomer, stranger := w.person("newcomer"), w.person("stranger")
		newcomer.open(w.link(token))
		offer := w.seeButton(newcomer, "Confirm")
		newcomer.command("help")
		w.seeText(newcomer, "not registered")
		w.tap(newcomer, offer, "Confirm", "registered as newcomer")
		w.seeClosed(newcomer, offer, "registered as newcomer")
		stranger.open(w.link(token))
		w.seeText(stranger, "already used")
	})
}

func TestLoginIsConfirmedInChat(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		developer := w.person("developer")
		got, _, err := login.Login{URL: w.Address()}.Obtain(w.Ctx, "laptop", login.Login{}, func(a client.LoginAttempt) {
			developer.open(w.link(a.Link[strings.LastIndex(a.Link, "=")+1:]))
			w.tap(developer, w.seeText(developer, a.UserCode), "Confirm", "may ask as developer")
		})
		if err != nil || got.Person != "developer" {
			t.Fatalf("logged in as %q: %v", got.Person, err)
		}
	})
}

func TestWebSendsALinkThatCanBeClicked(t *testing.T) {
	inEveryChannel(t, func(t *testing.T, w world) {
		developer := w.person("developer")
		developer.command("web")
		if m := w.seeText(developer, "To sign in"); len(m.live) != 1 || !strings.HasPrefix(m.live[0], w.URL+"/") {
			t.Fatalf("what is live in %q is %q", m.text, m.live)
		}
	})
}

func TestPendingBringsACardBack(t *testing.T) {
	inEveryChannel(t, func(_ *testing.T, w world) {
		id, developer := w.AskToPush("fix"), w.person("developer")
		old := w.seeButton(developer, "Approve")
		w.WaitForEvent(id, "delivered", 1)
		developer.command("pending")
		list := w.seeButton(developer, "Show 1")
		developer.press(list, list.buttons["Show 1"])
		w.seeClosed(developer, old, "shown again below")
		w.approve(developer)
		w.WantOutcome(id, client.Confirmed, "")
	})
}

func TestGrantIsGivenListedAndRevoked(t *testing.T) {
	inEveryChannel(t, func(_ *testing.T, w world) {
		id, developer := w.AskToPush("fix"), w.person("developer")
		w.tap(developer, w.seeButton(developer, "Approve"), "Approve for 30 min", "Approved")
		w.WantOutcome(id, client.Confirmed, "")
		w.WantOutcome(w.AskToPush("fix"), client.Confirmed, "")
		developer.command("grants")
		w.tap(developer, w.seeButton(developer, "Revoke 1"), "Revoke 1", "Revoked")
		w.wantPending(w.AskToPush("fix"))
	})
}
