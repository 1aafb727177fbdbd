package api

import (
	"net/http"

	"github.com/labstack/echo/v4"
)

// checkpoint needs no token, so that anyone can monitor the log. It reveals only the log's size.
func (a *api) checkpoint(c echo.Context) error {
	ctx, cancel := storeContext(c)
	defer cancel()
	newest, err := a.audit.Checkpoint(ctx)
	if err != nil {
		return err
	}
	return c.Blob(http.StatusOK, echo.MIMETextPlainCharsetUTF8, newest.Note)
}
