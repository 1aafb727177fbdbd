package api

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"assent/approval/client"
	"assent/internal/qr"
)

func (a *api) create(c echo.Context) error {
	caller, err := a.bearer(c)
	if err != nil {
		return err
	}
	// The limit is per credential, so that a token of a revoked one cannot use up the client's allowance.
	if delay := a.creates.take(caller.ID); delay > 0 {
		seconds := retryAfter(c, delay)
		return refuse("rate_limited", fmt.Sprintf("This client may create %d transactions a minute. Try again in %d s.", a.creates.perMinute, seconds))
	}
	request, err := readRequest(c)
	if err != nil {
		return err
	}
	ctx, cancel := storeContext(c)
	defer cancel()
	confirmation, err := a.Approvals.Clients.Create(ctx, caller, request)
	if err != nil {
		return err
	}
	if request.QR == nil || *request.QR {
		if err := addPictures(&confirmation); err != nil {
			return err
		}
	}
	return reply(c, http.StatusCreated, confirmation)
}

func readRequest(c echo.Context) (client.Request, error) {
	r, err := readJSON[client.Request](c)
	if err != nil {
		return r, err
	}
	header := c.Request().Header.Get("Idempotency-Key")
	r.IdempotencyKey = cmp.Or(r.IdempotencyKey, header)
	if header != "" && header != r.IdempotencyKey {
		return r, refuse("invalid_idempotency_key", "idempotency_key and the Idempotency-Key header differ. Send only one of them.")
	}
	return r, nil
}

func addPictures(confirmation *client.Confirmation) error {
	entries := []*client.ChannelEntry{&confirmation.ChannelEntry}
	for i := range confirmation.ChannelEntries {
		entries = append(entries, &confirmation.ChannelEntries[i])
	}
	for _, entry := range entries {
		picture, err := qr.PNG(entry.URL)
		if err != nil {
			return err
		}
		entry.QR = "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture)
	}
	return nil
}
