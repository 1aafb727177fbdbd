package api

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"assent/approval"
	"assent/approval/client"
	"assent/approval/identity"
	"assent/internal/edge"
	"assent/internal/qr"
)

const maxWaitSeconds = 60

func (a *api) result(c echo.Context) error {
	caller, err := a.bearer(c)
	if err != nil {
		return err
	}
	wait, err := readWait(c)
	if err != nil {
		return err
	}
	if wait.For > 0 {
		stop, ok := edge.StartWaiting(c.Request(), caller.Client)
		if !ok {
			return a.resultWithoutWaiting(c, caller, wait.After)
		}
		defer stop()
	}
	result, err := a.Approvals.Clients.Result(c.Request().Context(), caller.ID, c.Param("id"), wait)
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, result)
}

// resultWithoutWaiting answers a long poll for which there is no place. It gives news that is already there, since a
// caller who was only ever refused would miss its approval.
func (a *api) resultWithoutWaiting(c echo.Context, caller identity.Credential, after *int) error {
	edge.TurnAway(c.Response(), c.Request())
	result, err := a.Approvals.Clients.Result(c.Request().Context(), caller.ID, c.Param("id"), approval.Wait{})
	switch {
	case err != nil:
		return err
	case result.Outcome == client.Pending && (after == nil || result.Revision <= *after):
		return refuse("host_busy", "Too many callers are waiting: in all, of this client or from this address. The transaction is still pending. Ask again shortly.")
	}
	return reply(c, http.StatusOK, result)
}

func readWait(c echo.Context) (wait approval.Wait, err error) {
	seconds, err := queryNumber(c, "wait")
	if err != nil {
		return wait, err
	}
	if seconds != nil {
		wait.For = time.Duration(min(*seconds, maxWaitSeconds)) * time.Second
	}
	wait.After, err = queryNumber(c, "after")
	return wait, err
}

// queryNumber returns nil if the parameter is absent.
func queryNumber(c echo.Context, name string) (*int, error) {
	text := c.QueryParam(name)
	if text == "" {
		return nil, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return nil, malformed(fmt.Sprintf("%s must be a whole number, 0 or more, with no unit.", name))
	}
	return &n, nil
}

func (a *api) picture(c echo.Context, caller identity.Credential) error {
	result, err := a.Approvals.Clients.Result(c.Request().Context(), caller.ID, c.Param("id"), approval.Wait{})
	switch {
	case err != nil:
		return err
	case result.Step == nil:
		return refuse("not_pending", fmt.Sprintf("The transaction is %s, so it has no link any more. Read its result.", result.Outcome))
	case result.Step.URL == "":
		return refuse("channel_display_failed", "The host is no longer connected to this transaction's channels. Its operator can see why at /health/channels.")
	}
	picture, err := qr.PNG(result.Step.URL)
	if err != nil {
		return err
	}
	return c.Blob(http.StatusOK, "image/png", picture)
}

// cancel replies with the final result, so that a caller whose cancellation came too late sees it.
func (a *api) cancel(c echo.Context, caller identity.Credential) error {
	ctx, cancel := storeContext(c)
	defer cancel()
	if err := a.Approvals.Clients.Cancel(ctx, caller, c.Param("id")); err != nil {
		return err
	}
	result, err := a.Approvals.Clients.Result(c.Request().Context(), caller.ID, c.Param("id"), approval.Wait{})
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, result)
}

func (a *api) consume(c echo.Context, caller identity.Credential) error {
	use, err := readJSON[client.Use](c)
	if err != nil {
		return err
	}
	ctx, cancel := storeContext(c)
	defer cancel()
	if err := a.Approvals.Clients.Consume(ctx, caller, c.Param("id"), use); err != nil {
		return err
	}
	return reply(c, http.StatusOK, client.Consumption{Consumed: true})
}
