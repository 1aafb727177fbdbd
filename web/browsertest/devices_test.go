//go:build browser

package browsertest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/serviceworker"
	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"

	"assent/approval"
	"assent/approval/client"
	"assent/audit"
	"assent/messenger/push/pushsim"
	"assent/server"
	"assent/server/servertest"
)

func (b *tab) addAuthenticator(transport webauthn.AuthenticatorTransport) webauthn.AuthenticatorID {
	b.t.Helper()
	call(b, webauthn.Enable, webauthn.EnableParams{})
	return call(b, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
		Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: transport,
		HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
	}}).AuthenticatorID
}

func TestAPasskeyIsMadeUsedAndRemoved(t *testing.T) {
	t.Parallel()
	h := newHost(t, servertest.WithoutBot())
	b := signIn(t, h, "developer")
	phone := b.addAuthenticator(webauthn.AuthenticatorTransportInternal)
	b.press("Make a passkey")
	b.checkShown("devices-passkey", "Add another passkey")

	b.press("Sign out")
	approved, denied := h.AskToPush("invoices"), h.AskToPush("coupons")
	b.press("Use a passkey")
	b.press("Approve")
	h.WantOutcome(approved, client.Confirmed, "")

	call(b, webauthn.SetUserVerified, webauthn.SetUserVerifiedParams{AuthenticatorID: phone})
	b.do(chromedp.Click(b.control("Approve")))
	b.wantText("Nothing was done")
	b.press("Deny")
	h.WantEvents(denied, "created", "step_started", "denied", "declined")

	h.Must(h.Audit.Seal(h.Ctx))
	check := approval.NewLogCheck()
	if _, err := h.Verify(h.Ctx, audit.VerifyConfig{}, check); err != nil || check.Signatures.Checked != 1 {
		t.Errorf("verifying gives %+v, %v", check.Signatures, err)
	}

	call(b, webauthn.SetUserVerified, webauthn.SetUserVerifiedParams{AuthenticatorID: phone, IsUserVerified: true})
	b.press("Devices")
	b.do(chromedp.Click(b.control("Add another passkey")))
	b.wantText("already has one of your passkeys")
	b.press("Remove")
	b.wantText("Make a passkey")
}

// The browser's own subscribing would reach its maker's service, so that one call is replaced.
func TestTheInstalledInboxShowsANotification(t *testing.T) {
	t.Parallel()
	service := pushsim.New(t)
	h := newHost(t, servertest.WithoutBot(), func(c *server.Config) { c.PushServices = []string{service.URL} })
	b := signIn(t, h, "developer")
	b.press("Devices")
	if found := call(b, page.GetInstallabilityErrors, cdp.Empty{}).InstallabilityErrors; len(found) > 0 {
		t.Errorf("the pages cannot be installed: %+v", found[0])
	}

	phone := service.Subscribe(run(b, chromedp.Evaluate[string](`document.querySelector("[data-push-key]").dataset.pushKey`)))
	subscription, err := json.Marshal(phone.Subscription)
	b.must(err)
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`void (PushManager.prototype.subscribe = async () => (%s))`, subscription)))
	call(b, browser.SetPermission, browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: "notifications"}, Setting: browser.PermissionSettingGranted})
	b.press("Notify me here")
	b.checkShown("devices-notified", "Stop")

	id := h.AskToPush("invoices")
	message, err := phone.Next(h.Ctx)
	b.must(err)
	registered := run(b, chromedp.WaitEvent(serviceworker.WorkerRegistrationUpdated,
		func(e serviceworker.EventWorkerRegistrationUpdated) bool { return len(e.Registrations) > 0 },
		func(ctx context.Context, _ *chromedp.Target) (chromedp.Void, error) {
			_, err := chromedp.Call(ctx, serviceworker.Enable, cdp.Empty{})
			return chromedp.Void{}, err
		}))
	shown := chromedp.PollFunction[bool](`async (tag) => (await (await navigator.serviceWorker.ready).getNotifications())
		.some((n) => n.body === "The agent wants to push •••." && n.tag === tag)`,
		chromedp.WithPollingArgs(approval.InboxCardPath+id), chromedp.WithPollingInterval(200*time.Millisecond), chromedp.WithPollingTimeout(3*time.Second))
	// Chromium does not acknowledge a delivery, and now and then lists no notification after one. A push service would retry too.
	for range 10 {
		call(b, serviceworker.DeliverPushMessage, serviceworker.DeliverPushMessageParams{Origin: h.URL, RegistrationID: registered.Registrations[0].RegistrationID, Data: string(message)})
		if _, err = chromedp.Run(b.ctx, shown); err == nil {
			return
		}
	}
	t.Errorf("no notification was shown: %v", err)
}
