// Package api is Assent's HTTP API: tokens, logins, transactions and health. It turns requests into
// calls of package approval, and decides nothing itself.
package api

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"assent/approval"
	"assent/approval/identity"
	"assent/audit"
	"assent/internal/edge"
)

const (
	tokenPath = "/connect/token"
	jwksPath  = "/.well-known/jwks"

	// storeTimeout turns a database that hangs into a 503, before callers give up.
	storeTimeout = 7 * time.Second
)

//go:embed openapi.yaml
var openAPI []byte

// Config is what the API needs.
type Config struct {
	Approvals  *approval.Service
	Identities *identity.Store
	Keys       *identity.Keys
	Audit      *audit.Log
	// PublicURL is the issuer of tokens: the address that callers use, with no trailing slash.
	PublicURL string
	// MaxCreatesPerMinute limits each client on this replica. Zero means no limit.
	MaxCreatesPerMinute int
	// Log receives the failures that are not the caller's. It defaults to [slog.Default].
	Log *slog.Logger
}

type api struct {
	Config
	verified verifiedTokens
	creates  *limiter
	secrets  *edge.Guesses
	logins   *edge.Guesses
}

// New returns the API's handler. A long poll delays its reply for up to a minute, which the
// [http.Server] around it must allow.
func New(cfg Config) http.Handler {
	cfg.Log = cmp.Or(cfg.Log, slog.Default())
	a := &api{
		Config: cfg, creates: newLimiter(cfg.MaxCreatesPerMinute),
		secrets: edge.NewGuesses(identity.ErrUnauthorized), logins: edge.NewGuesses(identity.ErrNoChallenge),
	}
	e := echo.New()
	e.HTTPErrorHandler = a.fail
	e.Use(edge.NameRoute, commonHeaders, middleware.RecoverWithConfig(middleware.RecoverConfig{DisableStackAll: true, LogErrorFunc: panicked}))
	read := []string{http.MethodGet, http.MethodHead}

	e.POST(tokenPath, a.token)
	e.Match(read, "/.well-known/openid-configuration", a.discovery)
	e.Match(read, jwksPath, a.jwks)

	e.POST("/api/transaction/confirmation", a.create)
	e.Match(read, "/api/transaction/:id/result", a.result)
	e.Match(read, "/api/transaction/:id/qr.png", a.authorized(a.picture))
	e.POST("/api/transaction/:id/cancel", a.authorized(a.cancel))
	e.POST("/api/transaction/:id/consume", a.authorized(a.consume))

	e.POST(loginPath, a.startLogin, limitUnauthenticated(20, 200))
	e.POST(loginPollPath, a.pollLogin)
	e.Match(read, "/api/gate/rules", a.authorized(a.gateRules))
	e.Match(read, "/api/gate/status", a.authorized(a.gateStatus))
	e.Match(read, "/api/gate/spend", a.authorized(a.gateSpend))
	e.POST("/api/gate/spend", a.authorized(a.reportSpend))

	e.Match(read, "/api/audit/checkpoint", a.checkpoint)
	e.Match(read, "/api/audit/consistency", a.authorized(a.consistency))

	e.Match(read, "/health/live", live)
	e.Match(read, "/health/ready", a.ready)
	e.Match(read, "/health/channels", a.channels)
	e.Match(read, "/health/policy", a.policy)
	e.Match(read, "/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", openAPI) })
	return e
}

func commonHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
		return next(c)
	}
}

func panicked(_ echo.Context, err error, stack []byte) error {
	return fmt.Errorf("panic: %s\n%s", err.Error(), stack)
}

// storeContext bounds a request's use of the database. Call it once the body has been read.
func storeContext(c echo.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(c.Request().Context(), storeTimeout)
}

// writeJSON, unlike echo's, leaves audit entries byte for byte as they are stored.
func writeJSON(c echo.Context, status int, contentType string, value any) error {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("encode reply: %w", err)
	}
	return c.Blob(status, contentType, body.Bytes())
}

func reply(c echo.Context, status int, value any) error {
	return writeJSON(c, status, echo.MIMEApplicationJSON, value)
}
