package edge

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
)

// A requestInfo is what may be logged about a request. None of it is text that the sender chose.
type requestInfo struct {
	id     string
	sender netip.Addr
	route  string
	// turnedAway is set for a request past a limit on connections. Those are logged at a bounded rate instead.
	turnedAway bool
}

type requestInfoKey struct{}

func requestInfoOf(ctx context.Context) *requestInfo {
	v, _ := ctx.Value(requestInfoKey{}).(*requestInfo)
	return v
}

// Handler gives each request an id, which its reply carries, and a sender. When a request ends it
// writes a line to log, unless that is nil.
func Handler(next http.Handler, proxies Proxies, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &requestInfo{id: rand.Text(), sender: proxies.sender(r)}
		w.Header().Set(echo.HeaderXRequestID, v.id)
		r = r.WithContext(context.WithValue(r.Context(), requestInfoKey{}, v))
		if log != nil {
			reply := &statusRecorder{ResponseWriter: w, status: http.StatusOK}
			defer v.log(log, r, reply, time.Now())
			w = reply
		}
		next.ServeHTTP(w, r)
	})
}

// NameRoute logs a request under its route pattern. The URL is never logged, since it can contain a token.
func NameRoute(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if v := requestInfoOf(c.Request().Context()); v != nil {
			v.route = cmp.Or(c.Path(), "unknown")
		}
		return next(c)
	}
}

func (v *requestInfo) log(log *slog.Logger, r *http.Request, reply *statusRecorder, began time.Time) {
	if v.turnedAway || strings.HasPrefix(v.route, "/health/") && reply.status == http.StatusOK {
		return
	}
	method := r.Method
	if !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodPost}, method) {
		method = "other"
	}
	log.LogAttrs(r.Context(), slog.LevelInfo, "request",
		slog.String("method", method), slog.String("route", cmp.Or(v.route, r.Pattern, "unknown")), slog.Int("status", reply.status),
		slog.Float64("duration_ms", float64(time.Since(began).Microseconds())/1000), slog.String("address", v.sender.String()))
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets [http.ResponseController] reach the connection.
func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// WithRequestIDs returns a logger that adds the id of the request whose context it is given.
func WithRequestIDs(log *slog.Logger) *slog.Logger { return slog.New(requestIDHandler{log.Handler()}) }

type requestIDHandler struct{ slog.Handler }

func (h requestIDHandler) Handle(ctx context.Context, line slog.Record) error {
	if v := requestInfoOf(ctx); v != nil {
		line = line.Clone()
		line.AddAttrs(slog.String("request_id", v.id))
	}
	return h.Handler.Handle(ctx, line)
}

func (h requestIDHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return requestIDHandler{h.Handler.WithAttrs(attrs)}
}

func (h requestIDHandler) WithGroup(name string) slog.Handler {
	return requestIDHandler{h.Handler.WithGroup(name)}
}
