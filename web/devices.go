package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"assent/approval/identity"
	"assent/approval/passkey"
	"assent/approval/rules"
	"assent/internal/visible"
)

const (
	devicesPath = "/web/devices"
	// NoPasskeyCookie keeps a browser from being offered a passkey again.
	NoPasskeyCookie = "assent-no-passkey"
)

// A Notifier sends notifications to browsers.
type Notifier interface {
	// PublicKey is what a browser subscribes with, or empty if none can.
	PublicKey() string
	// Check refuses a subscription, in words for the subscriber.
	Check(identity.Subscription) error
}

type devicesPage struct {
	Passkeys, Subscriptions []identity.Device
	PushKey                 string
	SignsIn                 bool
	FirstWithin             time.Duration
}

func (s *site) showDevices(c echo.Context, v viewer) (err error) {
	ctx, p := c.Request().Context(), devicesPage{PushKey: s.Notifier.PublicKey(), SignsIn: s.passkeysSignIn(), FirstWithin: identity.FirstPasskeyWithin}
	if p.Passkeys, err = s.Identities.Devices(ctx, v.Person, rules.Passkey); err != nil {
		return err
	}
	if p.Subscriptions, err = s.Identities.Devices(ctx, v.Person, rules.Push); err != nil {
		return err
	}
	return s.render(c, http.StatusOK, "devices.html", v, p)
}

func sendOptions(c echo.Context, o passkey.Options, err error) error {
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, o)
}

// backToDevices ends a form that has succeeded if err is nil.
func backToDevices(c echo.Context, err error) error {
	if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, devicesPath)
}

func deviceName(c echo.Context) string {
	return cmp.Or(fmt.Sprintf("%.64s", visible.String(strings.Join(strings.Fields(c.FormValue("name")), " "))), "Unnamed")
}

// deviceID returns nothing that Postgres would refuse as text.
func deviceID(c echo.Context) string { return visible.String(c.FormValue("id")) }

func (s *site) addPasskeyOptions(c echo.Context, v viewer) error {
	o, err := s.Identities.CreationOptions(c.Request().Context(), v.Session, v.Name)
	return sendOptions(c, o, err)
}

func (s *site) addPasskey(c echo.Context, v viewer) error {
	return backToDevices(c, s.Approvals.People.AddPasskey(c.Request().Context(), v.Session, deviceName(c), c.FormValue("created"), c.FormValue("assertion")))
}

func (s *site) removePasskeyOptions(c echo.Context, v viewer) error {
	o, err := s.Identities.ProofOptions(c.Request().Context(), v.Session, identity.ToRemove(deviceID(c)))
	return sendOptions(c, o, err)
}

func (s *site) removePasskey(c echo.Context, v viewer) error {
	return backToDevices(c, s.Approvals.People.RemovePasskey(c.Request().Context(), v.Session, deviceID(c), c.FormValue("assertion")))
}

func (s *site) declinePasskey(c echo.Context, _ viewer) error {
	s.setCookie(c, NoPasskeyCookie, "1", 365*24*time.Hour)
	return c.Redirect(http.StatusSeeOther, localPage(referringPage(c.Request())))
}

func (s *site) subscribe(c echo.Context, v viewer) error {
	var sub identity.Subscription
	_ = json.Unmarshal([]byte(c.FormValue("subscription")), &sub) // Check refuses what that leaves empty
	if err := s.Notifier.Check(sub); err != nil {
		return refuse(http.StatusBadRequest, "This browser cannot be notified", "Nothing was saved: "+visible.String(err.Error())+".")
	}
	return backToDevices(c, s.Identities.Subscribe(c.Request().Context(), v.Session, deviceName(c), sub))
}

func (s *site) unsubscribe(c echo.Context, v viewer) error {
	return backToDevices(c, s.Identities.Unsubscribe(c.Request().Context(), v.Person, deviceID(c), identity.Removed))
}
