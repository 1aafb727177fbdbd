package web

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
)

const jsonLines = "application/jsonl"

func (s *site) export(c echo.Context, v viewer) error {
	f, err := s.filter(c.Request().Context(), readSearch(c), v)
	if err != nil {
		return err
	}
	name := "assent-" + time.Now().UTC().Format(time.DateOnly)
	if strings.HasSuffix(c.Path(), ".csv") {
		return s.Audit.ExportCSV(c.Request().Context(), download(c, name+".csv", "text/csv; charset=utf-8"), f)
	}
	return s.Audit.ExportJSONL(c.Request().Context(), download(c, name+".jsonl", jsonLines), f)
}

// downloadLimit keeps downloads, each of which occupies a database connection, from starving approvals.
type downloadLimit chan struct{}

func newDownloadLimit() downloadLimit { return make(downloadLimit, 2) }

func (t downloadLimit) wrap(h func(echo.Context, viewer) error) func(echo.Context, viewer) error {
	return func(c echo.Context, v viewer) error {
		select {
		case t <- struct{}{}:
			defer func() { <-t }()
			return h(c, v)
		case <-time.After(5 * time.Second):
			return refuse(http.StatusTooManyRequests, "Other exports are running", "Try again when they have finished.")
		}
	}
}

func download(c echo.Context, name, contentType string) io.Writer {
	c.Response().Header().Set(echo.HeaderContentType, contentType)
	c.Response().Header().Set(echo.HeaderContentDisposition, fmt.Sprintf("attachment; filename=%q", name))
	return deadlineWriter{c.Response()}
}

// deadlineWriter gives up on a browser that has stopped reading.
type deadlineWriter struct{ w http.ResponseWriter }

func (d deadlineWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(d.w).SetWriteDeadline(time.Now().Add(30 * time.Second))
	return d.w.Write(p)
}
