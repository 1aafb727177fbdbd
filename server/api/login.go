package api

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"assent/approval/client"
	"assent/approval/identity"
	"assent/internal/edge"
)

const (
	loginPath     = "/api/login"
	loginPollPath = "/api/login/poll"
)

func (a *api) startLogin(c echo.Context) error {
	form, err := readForm(c)
	if err != nil {
		return err
	}
	ctx, cancel := storeContext(c)
	defer cancel()
	// A revoked credential is the usual reason to log in again. It just replaces nothing.
	current, err := a.Identities.Authenticate(ctx, form.Get("client_id"), form.Get("client_secret"))
	if err != nil && !errors.Is(err, identity.ErrUnauthorized) {
		return err
	}
	attempt, err := a.Approvals.Clients.StartLogin(ctx, form.Get("machine"), current)
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, attempt)
}

func (a *api) pollLogin(c echo.Context) error {
	form, err := readForm(c)
	if err != nil {
		return err
	}
	if form.Get("device_code") == "" {
		return malformed("device_code is required. Send the one that " + loginPath + " gave.")
	}
	ctx, cancel := storeContext(c)
	defer cancel()
	login, err := edge.Try(ctx, a.logins, c.Request(), func() (client.Login, error) {
		return a.Identities.CollectLogin(ctx, form.Get("device_code"))
	})
	switch {
	case err == nil:
		return reply(c, http.StatusOK, login)
	case errors.Is(err, identity.ErrLoginPending):
		return refuse("authorization_pending", "Nobody has confirmed the login yet. Ask again after the interval.")
	case errors.Is(err, identity.ErrLoginRefused):
		return refuse("access_denied", "The login was refused in the messenger. If that was a mistake, run assent login again.")
	case errors.Is(err, identity.ErrNoChallenge):
		return refuse("expired_token", "The login has expired or was already used. Run assent login again.")
	default:
		return err
	}
}
