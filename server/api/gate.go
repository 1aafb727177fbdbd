package api

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"assent/approval/client"
	"assent/approval/identity"
)

func (a *api) gateRules(c echo.Context, caller identity.Credential) error {
	ctx, cancel := storeContext(c)
	defer cancel()
	rules, err := a.Approvals.Clients.GateRules(ctx, caller)
	if err != nil {
		return err
	}
	body, err := json.Marshal(rules)
	if err != nil {
		return fmt.Errorf("encode rules: %w", err)
	}
	sum := sha256.Sum256(body)
	etag := fmt.Sprintf(`"%x"`, sum[:16])
	c.Response().Header().Set("ETag", etag)
	if strings.Contains(c.Request().Header.Get("If-None-Match"), etag) { // in a list, or made weak by a proxy
		return c.NoContent(http.StatusNotModified)
	}
	return c.JSONBlob(http.StatusOK, body)
}

func (a *api) gateStatus(c echo.Context, caller identity.Credential) error {
	ctx, cancel := storeContext(c)
	defer cancel()
	status, err := a.Approvals.Clients.GateStatus(ctx, caller)
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, status)
}

func (a *api) gateSpend(c echo.Context, caller identity.Credential) error {
	ctx, cancel := storeContext(c)
	defer cancel()
	spend, err := a.Approvals.Clients.Spend(ctx, caller, c.QueryParam("conversation"))
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, spend)
}

func (a *api) reportSpend(c echo.Context, caller identity.Credential) error {
	report, err := readJSON[client.SpendReport](c)
	if err != nil {
		return err
	}
	ctx, cancel := storeContext(c)
	defer cancel()
	total, err := a.Approvals.Clients.ReportSpend(ctx, caller, report)
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, total)
}
