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
	f, err := readSearch(c).filter(v)
	if err != nil {
		return err
	}
	name := "assent-" + time.Now().UTC().Format(time.DateOnly)
	if strings.HasSuffix(c.Path(), ".csv") {
		return s.audit.ExportCSV(c.Request().Context(), download(c, name+".csv", "text/csv; charset=utf-8"), f)
	}
	return s.audit.ExportJSONL(c.Request().Context(), download(c, name+".jsonl", jsonLines), f)
}

// turns keeps downloads, each of which holds a connection to the database, from starving approvals.
type turns chan struct{}

func newTurns() turns { return make(turns, 2) }

func (t turns) take(h func(echo.Context, viewer) error) func(echo.Context, viewer) error {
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
	return impatient{c.Response()}
}

// impatient gives up on a browser that has stopped reading.
type impatient struct{ w http.ResponseWriter }

func (i impatient) Write(p []byte) (int, error) {
	_ = http.NewResponseController(i.w).SetWriteDeadline(time.Now().Add(30 * time.Second))
	return i.w.Write(p)
}
